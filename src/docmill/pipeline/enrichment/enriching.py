"""What the stages that ask a model about a document's parts share."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from docmill.digest import digest
from docmill.errors import DocmillError
from docmill.pipeline.run import Job, Run, Verdict, Verdicts
from docmill.pipeline.spreading import each_content

T = TypeVar("T")
CALLS_AT_ONCE = 4
"""For each document."""


def enrich_each(
    run: Run, jobs: Sequence[Job], step: Callable[[Run, Job], Verdict], flag: str
) -> Verdicts:
    """Any fault ends as a flag of this kind, and the document goes on as it was."""
    verdicts: Verdicts = {}

    def attempt(job: Job) -> None:
        try:
            with run.turns.take([(flag, job.ir_key)]):
                verdicts[job.ir_key] = step(run, job)
        except DocmillError as fault:
            verdicts[job.ir_key] = {"flags": [{"kind": flag, "detail": str(fault)}]}

    each_content(run, jobs, attempt)
    return verdicts


def attempt_all(calls: Sequence[Callable[[], T]]) -> tuple[list[T], list[DocmillError]]:
    """The results of those that succeed, in order, and the faults of the others."""
    results, faults = [], []
    with ThreadPoolExecutor(CALLS_AT_ONCE) as threads:
        for future in [threads.submit(call) for call in calls]:
            try:
                results.append(future.result())
            except DocmillError as fault:
                faults.append(fault)
    return results, faults


def beside(ir_key: str, *recipe: object) -> str:
    """A key that lives and goes with this content, whatever its blocks."""
    return f"{ir_key.removesuffix('.ir.json')}.{digest(*recipe)[:12]}.model.json"
