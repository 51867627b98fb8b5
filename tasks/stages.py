"""The stages as retried, cached Prefect tasks.

A cache key holds the tenant, the stage, the files' hashes and the stage's version and settings.
A hit counts only while what it stands for is still in the store or the database.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

from prefect import Task, task
from prefect.client.schemas import State, TaskRun
from prefect.utilities.annotations import quote

from docmill.db import index as index_tables
from docmill.digest import digest
from docmill.errors import DocumentFault, Outage, PassingFault
from docmill.pipeline import stages
from docmill.pipeline.blame import R, Stage, drop_culprits, holds_up_others
from docmill.pipeline.run import Job, Run, Verdicts, refusal_key
from docmill.pipeline.spreading import FileFaults
from docmill.pipeline.work import Changed
from docmill.tasks.results import storage

RETRIES = 3
Group = Sequence[Job]


@dataclass(frozen=True)
class StageTask(Generic[R]):
    stage: Stage[R]
    depends_on: Callable[[R, Job], object]
    exists: Callable[[R, Group], bool]
    wanted: Callable[[R, Group], bool] = lambda run, jobs: True
    """A stage that has nothing to do costs no task run."""
    noted: bool = True
    """Whether it leaves a step in the documents' timelines."""

    def __call__(self, run: R, jobs: list[Job]) -> list[Job]:
        """Returns the jobs that passed. The others have been failed, each with its own cause."""
        if jobs and not self.wanted(run, jobs):
            return jobs
        while jobs:
            if run.stopping.is_set():
                raise Outage("The run was stopped.")
            met: list[object] = []
            try:
                # Quoted, or Prefect would search the arguments for futures, copying as it goes.
                verdicts: Verdicts = self._task_for(run, jobs, met)(quote(run), quote(jobs))
            except (PassingFault, DocumentFault) as fault:
                # Retries that went on an outage were not the documents' own.
                if not any(isinstance(earlier, Outage) for earlier in met):
                    jobs = drop_culprits(run, self.stage, jobs, fault)
            else:
                passed = run.sift(jobs, verdicts)
                run.note(passed if self.noted else [], self.stage.__name__)
                return passed
        return []

    @cached_property
    def _task(self) -> Task[..., Verdicts]:
        return task(
            retries=RETRIES,
            persist_result=True,
            result_serializer="json",
            cache_result_in_memory=False,
        )(self.stage)

    def _task_for(self, run: R, jobs: Group, met: list[object]) -> Task[..., Verdicts]:
        """The faults that it meets are added to `met`."""
        name = self._task.name
        key = f"{name}-{digest(run.prefix, sorted(digest(self.depends_on(run, j)) for j in jobs))}"
        others = f" and {len(jobs) - 1} more" if len(jobs) > 1 else ""
        title = f"{name} {jobs[0].claim.name}{others}"

        def worth_retrying(_task: Task[..., Any], _run: TaskRun, state: State[Any]) -> bool:
            met.append(state.data)
            if run.stopping.is_set() or holds_up_others(run, jobs, state.data):
                return False
            return _may_pass(state.data)

        return self._task.with_options(
            task_run_name=lambda: title,  # a string would be read as a format
            cache_key_fn=lambda _context, _parameters: key,
            refresh_cache=not self.exists(run, jobs),
            result_storage=storage(run.store, run.prefix),
            retry_delay_seconds=[run.settings.retry_seconds * 2**n for n in range(RETRIES)],
            retry_condition_fn=worth_retrying,
        )


def _may_pass(error: object) -> bool:
    if isinstance(error, FileFaults):
        return not all(isinstance(fault, Changed) for fault in error.faults.values())
    return isinstance(error, PassingFault | Outage)


def _parsed(run: Run, jobs: Group) -> bool:
    return all(run.store.exists(j.ir_key) or run.store.exists(refusal_key(j.ir_key)) for j in jobs)


def _extracted(run: Run, jobs: Group) -> bool:
    return all(run.store.exists(job.blocks_key) for job in jobs)


def _version(job: Job) -> tuple[Any, int]:
    return job.claim.id, job.claim.version


def _live(run: Run, jobs: Group) -> bool:
    with run.database.connection() as connection:
        return index_tables.all_live(
            connection, jobs[0].target.generation, list(map(_version, jobs))
        )


parse = StageTask(stages.parse, lambda run, job: job.ir_key, _parsed)
extract = StageTask(stages.extract, lambda run, job: job.blocks_key, _extracted)
check = StageTask(stages.check, lambda run, job: (job.blocks_key, run.runtime.recipe), _extracted)
embed = StageTask(
    stages.embed,
    lambda run, job: (job.blocks_key, job.target.generation.space_id),
    lambda run, jobs: not stages.texts_without_vectors(run, jobs),
)
index = StageTask(
    stages.index,
    lambda run, job: (job.blocks_key, str(_version(job)), job.target.generation.id),
    _live,
    noted=False,
)
