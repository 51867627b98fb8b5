"""Starting the worker processes early, so that they load while Prefect does."""

from docmill.quality import checker
from docmill.runtime import Runtime
from docmill.workers import import_only


def warm_up(runtime: Runtime, files: int) -> None:
    if files:
        runtime.checker.start(1, checker.load)
        runtime.pool.start(files, import_only, "docmill.pipeline.work")
