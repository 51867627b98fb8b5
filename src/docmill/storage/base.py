"""What every kind of storage offers. Objects are named by URI; a prefix ends in a slash."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, NamedTuple, Protocol

CHUNK_BYTES = 2**20
OFFICE_LOCK = "~$"
HIDDEN_PREFIXES = (".", OFFICE_LOCK)
HIDDEN_NAMES = {"Thumbs.db", "desktop.ini", "__MACOSX"}


class Entry(NamedTuple):
    size: int
    fingerprint: str
    settled: bool
    """False while another write could still leave the fingerprint as it is."""
    modified: float
    metadata: Mapping[str, str] | None = None
    """With names in lower case. Only `head` gives it."""


@dataclass
class Listing:
    root: str
    files: dict[str, Entry] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)


class Backend(Protocol):
    """One object that is missing or forbidden is a `DocumentFault`; a failing service is a
    `SystemFault`."""

    def scan(self, prefix: str) -> Iterator[tuple[str, Entry]]: ...

    def head(self, uri: str) -> Entry | None:
        """None only if the object is known not to exist."""

    def opened(self, uri: str) -> AbstractContextManager[tuple[int, Iterable[bytes]]]:
        """Its size, and its bytes piece by piece."""

    def put(self, uri: str, file: IO[bytes]) -> None:
        """The object appears whole or not at all."""

    def delete(self, uris: Sequence[str]) -> None: ...


def is_hidden(name: str) -> bool:
    return name.startswith(HIDDEN_PREFIXES) or name in HIDDEN_NAMES


def split(uri: str) -> tuple[str, str]:
    """A bucket and a key. As in the vendors' own tools, the key is not percent-encoded."""
    bucket, _, key = uri.partition("://")[2].partition("/")
    return bucket, key
