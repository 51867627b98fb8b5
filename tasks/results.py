"""Keeps Prefect's cached results in docmill's store."""

import threading
from functools import cache
from pathlib import Path
from typing import Any, cast

from prefect.filesystems import WritableFileSystem
from prefect.settings import get_current_settings

from docmill.digest import digest
from docmill.storage import folder, objects
from docmill.storage.store import Store

_saving = threading.Lock()


class DocmillResults(WritableFileSystem):
    """Holds an address alone: each worker brings its own credentials."""

    uri: str

    # For a task that is not async, Prefect calls these with `_sync` and does not await them.
    def read_path(self, path: str, _sync: bool = True) -> Any:
        return Store(self.uri).read(path)

    def write_path(self, path: str, content: bytes, _sync: bool = True) -> Any:
        Store(self.uri).write(path, content)


def storage(store: Store, prefix: str) -> Path | WritableFileSystem:
    uri = store.uri_of(f"{prefix}/results/")
    if objects.is_local(uri):
        return folder.path_of(uri)
    with _saving:
        return _saved(get_current_settings().api.url, uri)


@cache
def _saved(_server: str | None, uri: str) -> DocmillResults:
    """Prefect accepts only a block that its server knows."""
    block = DocmillResults(uri=uri)
    cast(Any, block).save(f"docmill-{digest(uri)}", overwrite=True, _sync=True)
    return block
