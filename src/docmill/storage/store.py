"""The object store for uploads, the IR, blocks and cached task results."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import IO, NamedTuple
from urllib.parse import quote

from docmill.errors import DocumentFault, Outage
from docmill.storage import folder, objects


class Stored(NamedTuple):
    key: str
    age: float
    """In seconds."""


@dataclass(frozen=True)
class Store:
    uri: str

    def uri_of(self, key: str) -> str:
        return self.uri + (quote(key) if objects.is_local(self.uri) else key)

    def exists(self, key: str) -> bool:
        # After a power cut, a file that had been renamed into place can be empty.
        if self._folder:
            return folder.size_of(self._folder + key) > 0
        with self._available():
            entry = objects.head(self.uri_of(key))
        return entry is not None and entry.size > 0

    def read(self, key: str) -> bytes:
        if self._folder:
            return folder.read_own(self._folder + key)
        with self._available(), objects.backend(self.uri).opened(self.uri_of(key)) as (_, chunks):
            return b"".join(chunks)

    def write(self, key: str, data: bytes) -> None:
        """For what can be made again, and so need not wait for the disk as `put_file` does."""
        if self._folder:
            folder.write_own(self._folder + key, BytesIO(data), durable=False)
        else:
            self.put_file(key, BytesIO(data))

    def put_file(self, key: str, file: IO[bytes]) -> None:
        objects.backend(self.uri).put(self.uri_of(key), file)

    def delete(self, *keys: str) -> None:
        objects.backend(self.uri).delete([self.uri_of(key) for key in keys])

    def list(self, prefix: str = "") -> Iterator[Stored]:
        """Everything below a prefix, which is taken to end at a slash."""
        now = time.time()
        for uri, entry in objects.backend(self.uri).scan(objects.prefix_of(self.uri_of(prefix))):
            yield Stored(objects.name_below(self.uri, uri), now - entry.modified)

    @cached_property
    def _folder(self) -> str | None:
        """A folder's objects are reached by path: the care due to a source costs more than they."""
        return f"{folder.path_of(self.uri)}/" if objects.is_local(self.uri) else None

    @contextmanager
    def _available(self) -> Iterator[None]:
        try:
            yield
        except DocumentFault as fault:
            raise Outage(f"The store at {self.uri} failed. {fault}") from None
