"""What becomes of a group once its task has run out of retries."""

from collections.abc import Callable, Sequence

from docmill.errors import DocmillError, DocumentFault, PassingFault
from docmill.pipeline import stages
from docmill.pipeline.run import MOST_ATTEMPTS, Job, Run, Verdicts
from docmill.pipeline.work import Changed

Stage = Callable[[Run, Sequence[Job]], Verdicts]


def drop_culprits(run: Run, stage: Stage, jobs: Sequence[Job], fault: DocmillError) -> list[Job]:
    """Ends the jobs that are at fault, and returns those that can go on."""
    faults = fault.faults if isinstance(fault, stages.FileFaults) else _alone(run, stage, jobs)
    for job in jobs:
        own = faults.get(job.ir_key)
        if isinstance(own, Changed) and job.claim.attempts + 1 < MOST_ATTEMPTS:
            run.leases.requeue(job.claim)
        elif own:
            job.verdict["error"] = str(own)
            run.fail([job], dead_letter=isinstance(own, PassingFault))
    return [job for job in jobs if job.ir_key not in faults]


def _alone(run: Run, stage: Stage, jobs: Sequence[Job]) -> dict[str, DocmillError]:
    faults: dict[str, DocmillError] = {}
    for job in jobs:
        try:
            stage(run, [job])
        except (PassingFault, DocumentFault) as fault:
            if stage is stages.embed:
                stages.probe_embedder(run)
            faults[job.ir_key] = fault
    return faults
