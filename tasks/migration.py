"""The tasks that fill and judge a migration's generation."""

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.migration import filling, next_generation
from docmill.pipeline.migration.filling import MigrationRun
from docmill.pipeline.migration.results import GateScore
from docmill.pipeline.run import Job
from docmill.tasks.stages import StageTask

backfill = StageTask(
    filling.backfill,
    lambda run, job: (str(job.claim.id), job.claim.version, run.generation.id),
    lambda run, jobs: False,  # a group is made of what the generation lacks
)


@task(task_run_name="score both generations", cache_policy=NO_CACHE, persist_result=False)
def score(run: MigrationRun, questions: str) -> tuple[GateScore, GateScore]:
    from docmill.pipeline.migration import (
        gate,  # an ingest imports this module, and needs no search
    )

    return gate.scores(run, questions)


_prepare: Task[..., None] = task(
    task_run_name="prepare the next generation", cache_policy=NO_CACHE, persist_result=False
)(next_generation.prepare)


def prepare_next(run: IngestRun, jobs: list[Job]) -> None:
    """A task only while a migration is under way."""
    if jobs and (generation := run.following()):
        _prepare(quote(run), quote(generation), quote(jobs))
