"""What becomes of a group once its task has run out of retries."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from docmill.errors import DocmillError, DocumentFault, PassingFault
from docmill.pipeline import embedding, stages
from docmill.pipeline.run import Job, Run, Verdicts

R = TypeVar("R", bound=Run)
Stage: TypeAlias = Callable[[R, Sequence[Job]], Verdicts]


def drop_culprits(run: R, stage: Stage[R], jobs: Sequence[Job], fault: DocmillError) -> list[Job]:
    """Ends the jobs that are at fault, and returns those that can go on."""
    faults = fault.faults if isinstance(fault, stages.FileFaults) else _alone(run, stage, jobs)
    for job in jobs:
        if own := faults.get(job.ir_key):
            job.verdict["error"] = str(own)
            run.fail([job], own)
    return [job for job in jobs if job.ir_key not in faults]


def _alone(run: R, stage: Stage[R], jobs: Sequence[Job]) -> dict[str, DocmillError]:
    faults: dict[str, DocmillError] = {}
    for job in jobs:
        try:
            stage(run, [job])
        except (PassingFault, DocumentFault) as fault:
            if stage is stages.embed:
                embedding.probe(job.target.sender)
            faults[job.ir_key] = fault
    return faults
