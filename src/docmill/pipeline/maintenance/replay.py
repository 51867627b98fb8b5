"""Replaying dead letters, and other failed documents."""

from collections.abc import Sequence
from uuid import UUID

from docmill.db import generations, replay, reports
from docmill.pipeline.run import refusal_key
from docmill.results import IngestReport, Problem, RunOutcome
from docmill.runtime import Runtime

# Roots are a flow's parameters, and every claim compares each row with each of them.
MOST_ROOTS = 100


def dead_letters(runtime: Runtime, tenant: str) -> list[UUID]:
    with runtime.database.connection() as connection:
        return replay.dead_letters(connection, tenant)


def retry(runtime: Runtime, tenant: str, documents: Sequence[UUID] = ()) -> list[str]:
    """Makes these failed documents due, or else all dead letters. Returns roots for `ingest`."""
    documents = documents or dead_letters(runtime, tenant)
    with runtime.database.transaction() as connection:
        if not (generation := generations.active(connection, tenant)):
            return []
        generations.lock_tenant(connection, generation.tenant_id)
        due = replay.make_due(connection, tenant, documents)
        runtime.store.delete(*{refusal_key(ir_key) for _, ir_key in due if ir_key})
    roots = {uri for uri, _ in due}
    while len(roots) > MOST_ROOTS and (folders := set(map(_folder_of, roots))) != roots:
        roots = folders
    return sorted(roots)


def report(
    runtime: Runtime, tenant: str, documents: Sequence[UUID], outcome: RunOutcome
) -> IngestReport:
    with runtime.database.connection() as connection:
        ended = reports.documents(connection, tenant, runtime.recipe, documents)
    failures = [
        Problem(document=d.document, cause=d.error or "") for d in ended if d.status == "FAILED"
    ]
    indexed = sum(document.status == "PROCESSED" for document in ended)
    return IngestReport(
        seen=len(ended),
        indexed=indexed,
        failed=len(failures),
        failures=failures,
        waiting=len(ended) - indexed - len(failures),
        run_url=outcome.url,
        **outcome.model_dump(exclude={"url"}),
    )


def _folder_of(uri: str) -> str:
    parent = uri.rstrip("/").rpartition("/")[0] + "/"
    return parent if parent.count("/") >= 3 else uri  # never above `scheme://host/`
