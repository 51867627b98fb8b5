"""Getting a vendor's answer into the store, and paying for it once.

A ticket beside the answer's key holds a token from before the submission, and then the job's id.
"""

import json
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from docmill.errors import DocumentFault, Outage, PassingFault, Refused, Throttled
from docmill.parse.vendors.base import Answer, Forgotten, Upload, Vendor
from docmill.parse.vendors.routes import Route
from docmill.storage.store import Store

T = TypeVar("T")
log = logging.getLogger("docmill")

TICKET = ".ticket"
RETRIES = 3
LONGEST_THROTTLING_SECONDS = 600
LONGEST_JOB_HOURS = 6
LONGEST_PAUSE = 10
"""In units of `retry_seconds`."""


class Withdrawn(DocumentFault):
    """Its ticket has gone: the file was purged, or another worker gave the job up."""


@dataclass
class Errand:
    store: Store
    key: str
    route: Route
    upload: Callable[[str], Upload]
    on_sent: Callable[[], None]
    stopping: threading.Event
    retry_seconds: float

    def run(self) -> None:
        """A `SystemFault` leaves the ticket, so that the next run takes the job up."""
        vendor = self.route.vendor()
        try:
            for tries in range(RETRIES + 1):
                if self.store.exists(self.key):
                    break
                try:
                    self._fetch(vendor)
                except PassingFault as fault:
                    if tries == RETRIES:
                        raise
                    if isinstance(fault, Forgotten):
                        close_tickets(self.store, [self._ticket_key])
                    self._pause(self.retry_seconds * 2**tries)
        except (DocumentFault, PassingFault):
            close_tickets(self.store, [self._ticket_key])
            raise
        with suppress(Outage):  # the ticket then stays, for a purge to close
            close_tickets(self.store, [self._ticket_key])

    @property
    def _ticket_key(self) -> str:
        return self.key + TICKET

    def _fetch(self, vendor: Vendor) -> None:
        vendor.check()
        ticket = {"vendor": self.route.name, "token": secrets.token_hex(16)}
        if self.store.exists(self._ticket_key):
            ticket = json.loads(self.store.read(self._ticket_key))
        reply: str | Answer = ticket.get("job", "")
        if not reply:
            ticket["staging"] = self.route.options.get("staging", "")
            self.store.write(self._ticket_key, json.dumps(ticket).encode())
            reply = self._ask(vendor, partial(vendor.submit, self.upload(ticket["token"])))
            self.on_sent()
            if isinstance(reply, str) and self._is_wanted():
                self.store.write(self._ticket_key, json.dumps(ticket | {"job": reply}).encode())
        answer = self._await(vendor, reply) if isinstance(reply, str) else reply
        if answer is not None and self._is_wanted():
            self.store.write(self.key, json.dumps(answer).encode())

    def _is_wanted(self) -> bool:
        """False if another worker has finished the job. Nothing is kept of a purged file."""
        if self.store.exists(self._ticket_key):
            return True
        if self.store.exists(self.key):
            return False
        raise Withdrawn("The job was withdrawn while it ran.")

    def _await(self, vendor: Vendor, job: str) -> Answer | None:
        deadline, pause = time.monotonic() + LONGEST_JOB_HOURS * 3600, self.retry_seconds
        unanswered = 0  # in a row: a long job is not given up for faults that were far apart
        while self._is_wanted():
            try:
                if (answer := self._ask(vendor, partial(vendor.poll, job))) is not None:
                    return answer
                unanswered = 0
            except PassingFault as fault:
                if isinstance(fault, Forgotten) or (unanswered := unanswered + 1) > RETRIES:
                    raise
            if time.monotonic() > deadline:
                raise DocumentFault(f"{vendor.title} did not finish in {LONGEST_JOB_HOURS} hours.")
            pause = self._pause(pause)
        return None

    def _ask(self, vendor: Vendor, request: Callable[[], T]) -> T:
        deadline, pause = time.monotonic() + LONGEST_THROTTLING_SECONDS, self.retry_seconds
        while True:
            try:
                return request()
            except Throttled as fault:
                if time.monotonic() + (fault.retry_after or 0) > deadline:
                    raise
                pause = self._pause(max(pause, fault.retry_after or 0))
            except (LookupError, TypeError, ValueError):
                raise PassingFault(f"{vendor.title} sent a reply of an unknown form.") from None

    def _pause(self, seconds: float) -> float:
        """Returns the next, longer pause."""
        if self.stopping.wait(seconds):
            raise Outage("The run was stopped.")
        return min(seconds * 1.5, self.retry_seconds * LONGEST_PAUSE)


def close_tickets(store: Store, keys: Iterable[str]) -> None:
    """Removes the tickets among these keys, and the files that were staged for their jobs."""
    for key in keys:
        if key.endswith(TICKET) and store.exists(key):
            ticket = json.loads(store.read(key))
            if staging := ticket["staging"]:
                try:
                    Route(ticket["vendor"], {"staging": staging}).vendor().release(ticket["token"])
                except Refused as fault:  # which must not keep a purge from erasing the rest
                    log.warning("%s may be left in %s. %s", ticket["token"], staging, fault)
            store.delete(key)
