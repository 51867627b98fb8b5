"""From a queue to the ledger."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from uuid import UUID, uuid4

from docmill.errors import SystemFault, UsageError
from docmill.events.crew import Crew, cause_of
from docmill.events.messages import parse_message
from docmill.events.queues import Delivery, Queue
from docmill.events.results import WatchReport
from docmill.observe.logs import step
from docmill.pipeline import intake
from docmill.runtime import Runtime
from docmill.settings import SourceSettings
from docmill.storage.base import split

log = logging.getLogger("docmill")

# A poll cannot be interrupted, so this is also how long stopping may take.
POLL_SECONDS = 2


def record(
    runtime: Runtime, sources: Sequence[SourceSettings], body: str | bytes, correlation: UUID
) -> set[str]:
    """Puts one message in the ledger, and returns the tenants that have work due."""
    message = parse_message(body)
    if isinstance(message, intake.ClaimCheck):
        intake.claim_check(runtime, sources, message, correlation)
        return set(intake.due_tenants(runtime, [f"s3://{message.s3_bucket}/{message.s3_raw_key}"]))
    buckets = {split(s.uri)[0] for s in sources if s.uri.startswith("s3://")}
    if unknown := sorted({hint.bucket for hint in message} - buckets):
        raise UsageError(f"The bucket {unknown[0][:63]!r} is not among the sources.")
    return intake.look(
        runtime, sources, [f"s3://{bucket}/{key}" for bucket, key in message], correlation
    )


class Consumer:
    def __init__(
        self,
        queue: Queue,
        record: Callable[[str | bytes, UUID], set[str]],
        on_due: Callable[[Iterable[str]], None],
        crew: Crew,
        report: WatchReport,
    ) -> None:
        self._queue, self._record, self._on_due = queue, record, on_due
        self._crew, self._report = crew, report
        self.activity = f"Reading the queue {queue.name}"

    def follow(self) -> None:
        with closing(self._queue):
            while not self._crew.stopping.is_set():
                if (batch := self._queue.receive(POLL_SECONDS)) and self._take(batch) == batch:
                    self._crew.stopping.wait(0.1)  # a queue may hand them straight back

    def drain(self) -> None:
        """Ends when the queue is empty, or offers only what it offered before and was refused."""
        refused: set[Delivery] = set()
        with closing(self._queue):
            while not self._crew.stopping.is_set():
                batch = self._queue.receive(POLL_SECONDS)
                if all(delivery._replace(receipt=None) in refused for delivery in batch):
                    return
                refused.update(d._replace(receipt=None) for d in self._take(batch))

    def _take(self, batch: list[Delivery]) -> list[Delivery]:
        """Returns those refused. Through an outage it holds the batch and asks for no more, as
        each receipt brings a message closer to the dead-letter queue."""
        accepted, refused = [], []
        for delivery in batch:
            correlation = uuid4()
            step("event", correlation=correlation, queue=self._queue.name, delivery=delivery.id)
            attempt = partial(self._record, delivery.body, correlation)
            try:
                tenants = self._crew.persist(self.activity, attempt, through=SystemFault)
            except Exception as error:
                name, cause = self._queue.name, cause_of(error)
                log.warning("Refused message %s of the queue %s. %s", delivery.id, name, cause)
                refused.append(delivery)
                continue
            if tenants is None:
                break
            accepted.append(delivery)
            self._on_due(tenants)
        self._queue.settle(accepted, refused)
        self._report.count(acknowledged=len(accepted), refused=len(refused))
        return refused
