"""What a run leaves in the Prefect UI: its name, its artifacts and its final state."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas import State
from prefect.events import emit_event
from prefect.states import Completed, Failed

from docmill.db import figures
from docmill.errors import SystemFault
from docmill.flows.session import caller
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.migration.results import MigrationReport, TenantMigration
from docmill.results import RunOutcome
from docmill.runtime import Runtime
from docmill.storage.objects import display_name

MOST_ROWS = 200
DEAD_LETTERS_TOLERATED = 5


def run_name() -> str:
    from prefect.runtime import flow_run

    first, *others = flow_run.parameters["sources"]
    more = f" and {len(others)} more" if others else ""
    name = display_name(first.rstrip("/"))
    return f"{name}{more} for {flow_run.parameters['tenant']}"


def report_dead_letters(runtime: Runtime) -> None:
    with suppress(SystemFault), runtime.database.connection() as connection:
        if (count := figures.dead_letters(connection)) > DEAD_LETTERS_TOLERATED:
            resource = {"prefect.resource.id": "docmill.dead-letters"}
            emit_event("docmill.dead-letters.waiting", resource, payload={"count": count})


def conclude(run: IngestRun, paused: str | None) -> State[Any]:
    """A run with failed documents ends Failed, so that it stands out in the list."""
    progress = run.progress
    counts = progress.model_dump(exclude={"due"})
    summary = [_table(list(counts), [list(counts.values())])]
    if paused:
        summary.append(f"**Paused.** {_escaped(paused)}")
    if run.failures:
        failures = ([problem.document, problem.cause] for problem in run.failures[:MOST_ROWS])
        summary.append(_table(["failed document", "cause"], failures))
    create_markdown_artifact("\n\n".join(summary), "ingest-summary", "Summary")
    if names := dict.fromkeys(name for name, _ in run.checks):
        results = ([name, run.checks[name, True], run.checks[name, False]] for name in names)
        table = _table(["expectation", "documents passed", "documents failed"], results)
        create_markdown_artifact(table, "quality-checks", "Quality checks")

    url = _url(run.flow_run)
    outcome = RunOutcome(**progress.model_dump(), paused=paused, url=url)
    message = f"{progress.indexed} indexed, {progress.failed} failed."
    if paused:
        return Failed(name="Interrupted", message=f"{message} {paused}", data=outcome)
    if run.failures:
        return Failed(name="DocumentsFailed", message=message, data=outcome)
    return Completed(message=message, data=outcome)


def conclude_migration(results: list[TenantMigration], flow_run: str | None) -> State[Any]:
    report = MigrationReport(tenants=results, run_url=_url(flow_run))
    header = ["tenant", "outcome", "indexed", "embedded", "failed", "detail"]
    rows = (
        [r.tenant, r.outcome, r.indexed, r.embedded, len(r.failures), r.detail or ""]
        for r in results[:MOST_ROWS]
    )
    create_markdown_artifact(_table(header, rows), "migration-summary", "Summary")
    if held := report.held_back:
        message = f"{len(held)} of {len(results)} tenants did not cut over."
        return Failed(name="HeldBack", message=message, data=report)
    return Completed(data=report)


def _url(flow_run: str | None) -> str:
    return f"{caller.get().ui_url}/runs/flow-run/{flow_run}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_escaped(str(c)) for c in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escaped(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))
