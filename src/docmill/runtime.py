"""The services that one set of settings names, each started or opened on first use."""

from __future__ import annotations

import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docmill.db.connection import Database
from docmill.digest import digest
from docmill.embed import load_embedder
from docmill.extract import EXTRACT_VERSION
from docmill.local import home, postgres
from docmill.parse.formats import PARSER_VERSION
from docmill.quality import CHECK_VERSION
from docmill.storage.store import FolderStore
from docmill.workers import WorkerPool

if TYPE_CHECKING:
    from docmill.db.generations import Design
    from docmill.embed.base import Embedder
    from docmill.settings import Settings


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(lambda: settings.database_url or postgres.ensure(settings.home))
        self.store = FolderStore(Path(settings.store or settings.home / "store").resolve())
        self.pool = WorkerPool(settings.workers)
        self._embedders: dict[tuple[str, int | None], Embedder] = {}
        self.cache: dict[object, Any] = {}
        """For what search derives from the index or the settings."""
        self._loading = threading.Lock()

    @cached_property
    def recipe(self) -> str:
        """Everything beside the generation that decides what becomes of a file."""
        expectations = [expectation.model_dump() for expectation in self.settings.expectations]
        options = self.settings.parse_options.model_dump()
        return digest(PARSER_VERSION, options, EXTRACT_VERSION, CHECK_VERSION, expectations)

    @property
    def own_folders(self) -> list[Path]:
        return [self.settings.home, self.store.root]

    def embedder(self, design: Design) -> Embedder:
        key = design.embedder, design.dimensions
        with self._loading:
            if key not in self._embedders:
                home.prepare(self.settings.home)
                self._embedders[key] = load_embedder(*key, self.settings)
            return self._embedders[key]

    def close(self) -> None:
        self.pool.close()
        self.database.close()
