"""The object store for the IR, blocks and cached task results."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from docmill.errors import Outage


@dataclass(frozen=True)
class FolderStore:
    root: Path

    def exists(self, key: str) -> bool:
        # After a power cut, a file that had been renamed into place can be empty.
        with self._available():
            path = self.root / key
            return path.exists() and path.stat().st_size > 0

    def read(self, key: str) -> bytes:
        with self._available():
            return (self.root / key).read_bytes()

    def write(self, key: str, data: bytes) -> None:
        path = self.root / key
        partial = path.with_name(f".{secrets.token_hex(8)}")
        with self._available():
            path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(data)
            partial.replace(path)

    @contextmanager
    def _available(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Outage(f"The store at {self.root} failed: {error.strerror}.") from None
