"""Running failed documents again. Prefect is imported only if there are any."""

from collections.abc import Callable, Sequence

from docmill.errors import UsageError
from docmill.flows.session import result_of, session
from docmill.pipeline.maintenance import replay
from docmill.results import DocumentStatus, IngestReport, Progress, RunOutcome
from docmill.runtime import Runtime


def retry(
    runtime: Runtime,
    tenant: str,
    named: Sequence[DocumentStatus],
    on_progress: Callable[[Progress], None],
) -> IngestReport:
    for document in named:
        if document.removed or document.status != "FAILED":
            status = "removed" if document.removed else document.status
            raise UsageError(f"{document.document} is {status}: only a failed one can be retried.")
    documents = [document.id for document in named] or replay.dead_letters(runtime, tenant)
    if not documents:
        return IngestReport()
    outcome = RunOutcome()
    with session(runtime, on_progress):
        from docmill.flows.ingest import ingest

        if roots := replay.retry(runtime, tenant, documents):
            state = ingest(tenant, roots, return_state=True)
            outcome = RunOutcome.of(result_of(state))
    return replay.report(runtime, tenant, documents, outcome)
