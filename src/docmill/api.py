"""The Python interface. The command line is a thin layer over it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from docmill.db import generations, ledger, reports
from docmill.db.reader import reading
from docmill.errors import UsageError
from docmill.flows.session import named_server, session
from docmill.local import prefect_server, services
from docmill.names import checked, checked_roles
from docmill.pipeline import mirror
from docmill.results import (
    DocumentDetail,
    DocumentStatus,
    Finding,
    IngestReport,
    Progress,
    RunOutcome,
    SearchResult,
    Status,
)
from docmill.runtime import Runtime
from docmill.search.request import Mode, Query
from docmill.settings import Settings, load_settings
from docmill.storage import folder

if TYPE_CHECKING:
    from docmill.answer.results import Answer
    from docmill.evaluate.results import Evaluation
    from docmill.ir import Document
    from docmill.pipeline.migration_results import MigrationAction, MigrationReport

DEFAULT_TENANT = "default"


class Docmill:
    """Safe to share between threads. Keyword arguments override the environment's settings."""

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = load_settings(**(dict(settings or {}) | overrides))
        self._runtime = Runtime(self.settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker processes and connections. The embedded services stay up."""
        self._runtime.close()

    def ingest(
        self,
        *sources: str | Path,
        tenant: str = DEFAULT_TENANT,
        roles: Iterable[str] | None = None,
        allow_empty: bool = False,
        restore: bool = False,
        refresh: bool = False,
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> IngestReport:
        """Mirrors files and folders into the index.

        `roles` replaces the sources' roles: None keeps them, and an empty list opens the sources
        to the whole tenant. A failed document is in the report, and raises nothing.
        """
        if not sources:
            raise UsageError("Name a file or a folder to ingest.")
        runtime = self._runtime
        request = mirror.Request(
            checked("tenant", tenant),
            sorted({folder.resolve_source(source, runtime.own_folders) for source in sources}),
            None if roles is None else checked_roles(roles),
            allow_empty,
            restore,
            refresh,
        )
        plan = mirror.mirror(runtime, request)
        outcome = RunOutcome()
        if plan.due or plan.needs_graph:
            with ThreadPoolExecutor(1) as background:
                loading = background.submit(runtime.embedder, plan.generation.design)
                with session(runtime, on_progress):
                    from docmill.flows.ingest import ingest

                    loading.result()
                    state = ingest(tenant, list(request.roots), return_state=True)
                    outcome = RunOutcome.of(state.result(raise_on_failure=False))
        return mirror.report(runtime, request, plan, outcome)

    def search(
        self,
        query: str,
        k: int = 8,
        *,
        tenant: str = DEFAULT_TENANT,
        roles: Sequence[str] = (),
        mode: Mode = "hybrid",
        documents: Sequence[str] = (),
        path: str | None = None,
        types: Sequence[str] = (),
        neighbours: int = 0,
        ef_search: int | None = None,
    ) -> SearchResult:
        """The best `k` blocks that a caller with these roles may read. See `Query` for the rest."""
        from docmill.search.query import search

        options = mode, documents, path, types, neighbours, ef_search
        return search(self._runtime, Query(query, k, tenant, roles, *options))

    def ask(
        self,
        question: str,
        *,
        tenant: str = DEFAULT_TENANT,
        roles: Sequence[str] = (),
        documents: Sequence[str] = (),
        path: str | None = None,
        on_text: Callable[[str], None] = lambda _: None,
    ) -> Answer:
        """An answer with citations. `on_text` is given its text piece by piece, as it is made."""
        from docmill.answer.ask import ask

        query = Query(question, tenant=tenant, roles=roles, documents=documents, path=path)
        return ask(self._runtime, query, on_text)

    def eval(
        self,
        questions: str | Path,
        *,
        tenant: str = DEFAULT_TENANT,
        roles: Sequence[str] = (),
        k: int = 8,
        mode: Mode = "hybrid",
        against: Mapping[str, str] | None = None,
        calibrate: bool = False,
    ) -> Evaluation:
        """Scores search on labelled questions. `against` is how a second configuration differs."""
        with session(self._runtime):
            from docmill.flows.evaluate import run_evaluation

            return run_evaluation(questions, Query("", k, tenant, roles, mode), against, calibrate)

    def migrate(
        self,
        to: str | None = None,
        *,
        dimensions: int | None = None,
        chunking: str | None = None,
        block_tokens: int | None = None,
        tenant: str | None = None,
        questions: str | Path | None = None,
        action: MigrationAction = "run",
        on_progress: Callable[[Progress], None] = lambda _: None,
    ) -> MigrationReport:
        """Builds a new generation and cuts over to it, for one tenant or else for each in turn."""
        from docmill.flows.migrating import migrate

        wishes = {"dimensions": dimensions, "chunking": chunking, "block_tokens": block_tokens}
        return migrate(
            self._runtime, action, tenant, wishes | {"embedder": to}, questions, on_progress
        )

    def parse(self, path: str | Path) -> Document:
        """One file's IR, with no database or Prefect. A bad file raises a `DocumentFault`."""
        from docmill.pipeline import work

        uri, options = folder.resolve_source(path), self.settings.parse_options
        return self._runtime.pool.run(self.settings.parse_seconds, work.parse_file, uri, options)

    def status(self, *, tenant: str = DEFAULT_TENANT) -> Status:
        """The operator's view: every document of the tenant, whatever its roles."""
        with self._runtime.database.connection() as connection:
            generation = generations.active(connection, checked("tenant", tenant))
            documents = reports.documents(connection, tenant, self._runtime.recipe)
        server = named_server(self.settings) or prefect_server.running(self.settings.home)
        return Status(
            tenant=tenant,
            embedder=generation.design.embedder if generation else None,
            prefect_url=server.ui_url if server else None,
            documents=documents,
        )

    def show(
        self, document: str, *, tenant: str = DEFAULT_TENANT, roles: Iterable[str] = ()
    ) -> DocumentDetail:
        """A document's history, and its blocks if these roles may read them."""
        [found] = self._find([document], tenant)
        with self._runtime.database.connection() as connection:
            versions = reports.versions(connection, found.id)
        with reading(self._runtime.database, tenant, checked_roles(roles)) as reader:
            blocks = reader.blocks_of(found.id) if reader else []
        return DocumentDetail(document=found, versions=versions, blocks=blocks)

    def rm(self, *documents: str, tenant: str = DEFAULT_TENANT) -> list[DocumentStatus]:
        """Takes documents out of search, until an ingest with `restore`. The files stay."""
        found = self._find(documents, tenant)
        with self._runtime.database.transaction() as connection:
            if generation := generations.active(connection, tenant):
                generations.lock_tenant(connection, generation.tenant_id)
                ledger.remove(connection, [document.id for document in found], "tombstone")
        return found

    def doctor(self) -> list[Finding]:
        """Tries each service that the settings name, starting the embedded ones."""
        from docmill.doctor import examine

        return examine(self._runtime)

    def down(self) -> list[str]:
        """Stops the embedded services, and returns the names of those that were running."""
        self.close()
        if handlers := sys.modules.get("prefect.logging.handlers"):
            handlers.APILogHandler.flush()  # while there is a server to take the last logs
        return services.stop(self.settings.home)

    def _find(self, names: Sequence[str], tenant: str) -> list[DocumentStatus]:
        scope = checked("tenant", tenant), self._runtime.recipe
        with self._runtime.database.connection() as connection:
            return [reports.find(connection, *scope, n, folder.uri_of(Path(n))) for n in names]
