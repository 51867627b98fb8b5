"""A file's job at another parser, as a cached Prefect task."""

from collections.abc import Sequence

from docmill.pipeline.ingest_run import IngestRun
from docmill.pipeline.run import Job, Verdicts
from docmill.pipeline.vendors.room import WaitingRoom
from docmill.tasks.stages import StageTask


def send(room: WaitingRoom, jobs: list[Job]) -> None:
    def vendor(run: IngestRun, jobs: Sequence[Job]) -> Verdicts:
        return {job.ir_key: room.read(job) for job in jobs}

    StageTask(
        vendor,
        lambda run, job: (job.ir_key, run.runtime.recipe),
        lambda run, jobs: all(map(room.has_ir, jobs)),
    )(room.run, jobs)
