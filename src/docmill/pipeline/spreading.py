"""Spreading a stage's work on a group over the cores, and telling whose each fault is."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from docmill.errors import DocmillError, DocumentFault, Outage, PassingFault
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.workers import Arguments

T = TypeVar("T")


class FileFaults(PassingFault):
    """Passing faults whose files are known, by `Job.ir_key`."""

    def __init__(self, faults: dict[str, PassingFault]) -> None:
        super().__init__(f"{len(faults)} of the group failed: {next(iter(faults.values()))}")
        self.faults = faults


def each_content(run: Run, jobs: Sequence[Job], step: Callable[[Job], None]) -> Verdicts:
    """Runs a step on every core. One file's fault does not keep the others from their turn."""

    def attempt(job: Job) -> DocmillError | None:
        if run.stopping.is_set():
            raise Outage("The run was stopped.")
        try:
            step(job)
        except (DocumentFault, PassingFault) as fault:
            return fault
        return None

    contents = {job.ir_key: job for job in jobs}
    with ThreadPoolExecutor(run.pool.size) as threads:
        # A step may pass an embedder's gate, which finds its server in the caller's context.
        tried = {k: threads.submit(copy_context().run, attempt, j) for k, j in contents.items()}
        return judge({key: attempted.result() for key, attempted in tried.items()})


def in_workers(
    run: Run, seconds: float | None, function: Callable[..., T], calls: Mapping[str, Arguments]
) -> dict[str, T | DocmillError]:
    """Shares the calls out among the cores."""
    size = run.pool.size
    shares = [list(calls)[first::size] for first in range(min(size, len(calls)))]
    with ThreadPoolExecutor(size) as threads:
        done = threads.map(lambda s: run.pool.map(seconds, function, [calls[k] for k in s]), shares)
        return {
            key: outcome
            for share, outcomes in zip(shares, done, strict=True)
            for key, outcome in zip(share, outcomes, strict=False)
        }


def judge(outcomes: Mapping[str, object]) -> Verdicts:
    """A document's own fault is its verdict. The others are raised, the system's first."""
    faults = {key: fault for key, fault in outcomes.items() if isinstance(fault, DocmillError)}
    for fault in faults.values():
        if not isinstance(fault, DocumentFault | PassingFault):
            raise fault
    if passing := {key: f for key, f in faults.items() if isinstance(f, PassingFault)}:
        raise FileFaults(passing)
    return {key: Verdict(error=str(fault)) for key, fault in faults.items()}
