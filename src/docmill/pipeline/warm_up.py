"""Starting the worker processes early, so that they load while Prefect does."""

from importlib import import_module

from docmill.quality import checker
from docmill.runtime import Runtime


def warm_up(runtime: Runtime, files: int) -> None:
    if files:
        runtime.checker.start(1, checker.load)
        runtime.pool.start(files, _load_stages)


def _load_stages() -> None:
    import_module("docmill.pipeline.work")
