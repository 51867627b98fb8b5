"""What an adapter for another parser implements, and the faults that it raises."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from docmill.errors import (
    DocmillError,
    DocumentFault,
    PassingFault,
    Refused,
    Throttled,
    TooLarge,
)
from docmill.ir import Document

CONNECT_SECONDS = 5
REQUEST_SECONDS = 120

Answer = dict[str, Any]
"""All that the vendor said of a file, as JSON. It is kept, so that it is paid for once."""


class Upload(NamedTuple):
    data: bytes
    suffix: str
    token: str
    """Letters and digits, the same if a crash repeats this submission. It serves as a file name."""


class Partial(DocumentFault):
    """Some pages were not read."""


class Forgotten(PassingFault):
    """The vendor no longer knows the job, so the file has to be sent again."""


class Vendor(ABC):
    """It neither waits nor retries, and is called from several threads.

    A job that failed is a `DocumentFault`, or a `PassingFault` if the vendor blames itself.
    Making one needs no credentials, network or SDK: those wait for the first request.
    """

    title: ClassVar[str]
    suffixes: ClassVar[frozenset[str]]
    defaults: ClassVar[Mapping[str, str]] = {}
    """Its options. All but `url` and `staging` are taken to change the answer."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self.options = {**self.defaults, **options}

    @abstractmethod
    def check(self) -> None:
        """Raises `Refused` if a credential, address or package is missing. It sends nothing."""

    @abstractmethod
    def submit(self, upload: Upload) -> str | Answer:
        """A job's id, which holds no secret; or the answer, from a server that has no jobs."""

    def poll(self, job: str) -> Answer | None:
        """None while the job runs; then the whole answer, every page of results joined."""
        raise NotImplementedError

    def release(self, token: str) -> None:
        """Removes what `submit` staged for the vendor to read, once the job has ended."""
        return

    @abstractmethod
    def convert(self, answer: Answer) -> Document:
        """Raises `Partial` if the answer admits to a failed page. It sends nothing.

        `pages` lists the pages that were read, from 1: the caller compares them with the file's.
        Where it has the file's pages it also scales boxes to them, so a page's size and its boxes
        need only share a unit.
        """


def fault_of(title: str, status: int, retry_after: str | None = None) -> DocmillError:
    """For an HTTP error. The body may quote the document, so it is never repeated."""
    answered = f"{title} answered {status}"
    if status in (429, 503):
        seconds = float(retry_after) if retry_after and retry_after.isdecimal() else None
        return Throttled(f"{answered}: it is busy.", seconds)
    if status == 408 or status >= 500:
        return PassingFault(f"{answered}.")
    if status == 413:
        return TooLarge(f"{answered}: the file is too large for it.")
    if status in (400, 415, 422):
        return DocumentFault(f"{answered}: it cannot read the file.")
    return Refused(f"{answered}. Check its address, the key and the account's quota.")
