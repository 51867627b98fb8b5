"""The entrance to migrations. Importing it does not import Prefect."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from docmill.errors import UsageError
from docmill.flows.session import result_of, session
from docmill.pipeline.migration import decisions
from docmill.pipeline.migration.results import MigrationAction, MigrationReport, TenantMigration
from docmill.results import Progress
from docmill.runtime import Runtime

WITHOUT_A_FLOW: dict[MigrationAction, Callable[[Runtime, str], TenantMigration]] = {
    "drop": decisions.drop,
    "cancel": decisions.cancel,
    "status": lambda _, tenant: TenantMigration(tenant=tenant),
}


def migrate(
    runtime: Runtime,
    action: MigrationAction,
    tenant: str | None,
    wishes: Mapping[str, Any],
    questions: str | Path | None,
    on_progress: Callable[[Progress], None],
) -> MigrationReport:
    if action not in get_args(MigrationAction):
        raise UsageError(f"The action must be one of {', '.join(get_args(MigrationAction))}.")
    wishes = decisions.checked_wishes(runtime, wishes)
    if action != "run" and (wishes or questions):
        raise UsageError(f"A {action} takes no embedder, chunking or question set.")
    tenants = decisions.tenants(runtime, tenant)
    if act := WITHOUT_A_FLOW.get(action):
        results = [decisions.describe(runtime, act(runtime, name)) for name in tenants]
        return MigrationReport(tenants=results)
    path = _checked_questions(Path(questions)) if questions else None
    with session(runtime, on_progress):
        from docmill.flows.migrate import migrate as flow

        state = flow(tenant, wishes, path, action == "rollback", return_state=True)
        result = result_of(state)
    if isinstance(result, BaseException):
        raise result
    return MigrationReport.model_validate(result)


def _checked_questions(path: Path) -> str:
    """A fault in the file is told before anything is paid for."""
    from docmill.evaluate.questions import read_questions

    read_questions(path)
    return str(path.resolve())
