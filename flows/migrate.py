"""The migrate flow: a new generation for each tenant in turn, and the cutover to it."""

from contextlib import closing
from functools import partial
from typing import Any

from prefect import flow
from prefect.client.schemas import State
from prefect.runtime import flow_run

from docmill.db import succession
from docmill.errors import SystemFault
from docmill.flows.lanes import in_lanes
from docmill.flows.session import caller
from docmill.flows.summary import conclude_migration
from docmill.pipeline.migration import decisions, gate
from docmill.pipeline.migration.filling import MigrationRun
from docmill.pipeline.migration.results import MigrationReport, Outcome, TenantMigration
from docmill.tasks.deriving import derive, summarize
from docmill.tasks.describing import describe, translate
from docmill.tasks.limits import embedding_gate
from docmill.tasks.migration import backfill, score
from docmill.tasks.stages import embed, extract
from docmill.tasks.upkeep import tidy


@flow(name="migrate", persist_result=False)
def migrate(
    tenant: str | None = None,
    wishes: dict[str, Any] | None = None,
    questions: str | None = None,
    rollback: bool = False,
) -> State[MigrationReport]:
    runtime, on_progress = caller.get().runtime, caller.get().on_progress
    gates = partial(embedding_gate, runtime=runtime)
    wishes = decisions.checked_wishes(runtime, wishes or {})
    results = []
    for name in decisions.tenants(runtime, tenant):
        result = TenantMigration(tenant=name)
        with closing(MigrationRun(runtime, name, gates, flow_run.id, on_progress)) as run:
            try:
                with succession.exclusively(runtime.database, decisions.active(runtime, name)):
                    result.outcome = _move(run, wishes, questions, rollback, result)
            except SystemFault as fault:
                result.outcome, result.detail = "paused", str(fault)
        result.indexed, result.embedded = run.progress.indexed, run.progress.embedded
        result.failures = run.failures
        results.append(decisions.describe(runtime, result))
    return conclude_migration(results, flow_run.id)


def _move(
    run: MigrationRun,
    wishes: dict[str, Any],
    questions: str | None,
    rollback: bool,
    result: TenantMigration,
) -> Outcome:
    active = decisions.active(run.runtime, run.tenant)
    design = decisions.destination(run.runtime, active, wishes, rollback)
    if design is None:
        result.detail = f"There is no migration to {'roll back' if rollback else 'resume'}."
        return "unchanged"
    if design == active.design:
        return decisions.cancel(run.runtime, run.tenant).outcome
    run.begin(active, design, questions)
    if not _fill(run):
        return "incomplete"
    tidy(run, run.generation)
    if run.questions and not rollback:
        result.before, result.after = score(run, run.questions)
        if objection := gate.objection(result.before, result.after):
            result.detail = objection
            run.abandon()
            return "rejected"
    while not run.cut_over(final=rollback):
        if not _fill(run):
            return "incomplete"
    return "rolled_back" if rollback else "migrated"


def _fill(run: MigrationRun) -> bool:
    """One pass over what is lacking. False if a document cannot be placed."""
    if run.start_pass():
        in_lanes(run, _lane)
    return not run.failures


def _lane(run: MigrationRun) -> None:
    while not run.stopping.is_set() and (group := run.next_group()) is not None:
        group = extract(run, group)
        group = translate(run, describe(run, group))
        group = embed(run, group)
        group = summarize(run, derive(run, group))
        backfill(run, group)
