"""Whether a new generation finds the answers to a question set as well as the active one."""

from docmill.db import succession
from docmill.evaluate.questions import read_questions
from docmill.evaluate.scoring import score
from docmill.pipeline.migration.filling import MigrationRun
from docmill.pipeline.migration.results import GateScore
from docmill.search.request import Query


def scores(run: MigrationRun, path: str) -> tuple[GateScore, GateScore]:
    """Before and after, for a caller with every role."""
    questions = read_questions(path)
    with run.database.connection() as connection:
        roles = succession.all_roles(connection, run.generation.tenant_id)
    template = Query("", tenant=run.tenant, roles=roles)
    scored = (score(run.runtime, questions, template, generation) for generation in run.both())
    before, after = (GateScore(hit_rate=each.hit_rate, mrr=each.mrr) for each in scored)
    return before, after


def objection(before: GateScore, after: GateScore) -> str | None:
    if not before.hit_rate and not after.hit_rate:
        return "Neither generation finds any answer, so these questions cannot compare them."
    # Rounded, since the same ranks summed in another order can differ in the last bit.
    if after.hit_rate < before.hit_rate or round(after.mrr - before.mrr, 9) < 0:
        return "The new generation scores worse."
    return None
