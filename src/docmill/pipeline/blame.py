"""What becomes of a group once its task has run out of retries."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeGuard, TypeVar

from docmill.errors import DocmillError, DocumentFault, PassingFault
from docmill.pipeline import embedding, stages
from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.run import Job, Run, Verdicts
from docmill.pipeline.spreading import FileFaults

R = TypeVar("R", bound=Run)
Stage: TypeAlias = Callable[[R, Sequence[Job]], Verdicts]


def holds_up_others(run: Run, jobs: Sequence[Job], fault: object) -> TypeGuard[IngestRun]:
    """Whether retrying the whole group would keep sound files waiting for known suspects."""
    mixed = len({job.ir_key for job in jobs}) > 1
    return mixed and isinstance(fault, FileFaults) and isinstance(run, IngestRun)


def drop_culprits(run: R, stage: Stage[R], jobs: Sequence[Job], fault: DocmillError) -> list[Job]:
    """Ends or sets aside the jobs that are at fault, and returns those that can go on."""
    faults = fault.faults if isinstance(fault, FileFaults) else _alone(run, stage, jobs)
    suspects = [job for job in jobs if job.ir_key in faults]
    if holds_up_others(run, jobs, fault):
        for job in suspects:
            run.note([job], "retrying", str(faults[job.ir_key]))
        run.set_aside(suspects)
    else:
        for job in suspects:
            job.verdict["error"] = str(faults[job.ir_key])
            run.fail([job], faults[job.ir_key])
    return [job for job in jobs if job.ir_key not in faults]


def _alone(run: R, stage: Stage[R], jobs: Sequence[Job]) -> dict[str, DocmillError]:
    faults: dict[str, DocmillError] = {}
    for job in jobs:
        if not _fault_of(run, stage, job):
            continue
        # Once more, as an outage may have ended just before the probe, or a worker been killed.
        if fault := _fault_of(run, stage, job):
            faults[job.ir_key] = fault
    return faults


def _fault_of(run: R, stage: Stage[R], job: Job) -> DocmillError | None:
    try:
        stage(run, [job])
    except (PassingFault, DocumentFault) as fault:
        if stage is stages.embed:
            embedding.probe(job.target.sender)
        return fault
    return None
