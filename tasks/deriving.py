"""The tasks that add derived blocks."""

from collections.abc import Callable
from dataclasses import replace

from docmill.pipeline import deriving, stages
from docmill.pipeline.enrichment import summarizing
from docmill.pipeline.run import Job, Run
from docmill.tasks.stages import Group, StageTask


def _made(run: Run, jobs: Group, key: Callable[[Job], str]) -> bool:
    """Whether each has its blocks, and those still have their vectors."""
    if not all(run.store.exists(key(job)) for job in jobs):
        return False
    made = [replace(job, verdict={"blocks": key(job)}) for job in jobs]
    return not stages.texts_without_vectors(run, made)


def _summary_state(run: Run, job: Job) -> tuple[str, bool]:
    """So that the verdict of a failed try is not found once another group has made the blocks."""
    key = summarizing.summaries_key(run, job)
    return key, run.store.exists(key)


derive: StageTask[Run] = StageTask(
    deriving.derive,
    lambda run, job: deriving.topics_key(job),
    lambda run, jobs: _made(run, deriving.with_room_for_topics(run, jobs), deriving.topics_key),
    wanted=lambda run, jobs: bool(deriving.with_room_for_topics(run, jobs)),
    noted=False,
)
summarize: StageTask[Run] = StageTask(
    summarizing.summarize,
    _summary_state,
    lambda run, jobs: _made(run, jobs, lambda job: summarizing.summaries_key(run, job)),
    wanted=lambda run, jobs: bool(run.settings.summary_model),
)
