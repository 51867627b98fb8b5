"""Tidying the index after a load, as a task."""

from prefect import task
from prefect.cache_policies import NO_CACHE

from docmill.db.generations import Generation
from docmill.pipeline import upkeep
from docmill.pipeline.run import Run


@task(task_run_name="tidy the index", cache_policy=NO_CACHE, persist_result=False)
def tidy(run: Run, generation: Generation) -> None:
    upkeep.tidy(run.runtime, generation, run.progress.embedded)
