"""The tasks that put pictures and other languages into English words."""

from collections.abc import Callable

from docmill.pipeline.blame import Stage
from docmill.pipeline.enrichment import describing, translating
from docmill.pipeline.run import Job, Run
from docmill.tasks.stages import StageTask


def _task(stage: Stage[Run], key: Callable[[Run, Job], str], setting: str) -> StageTask[Run]:
    def made(run: Run, job: Job) -> bool:
        return run.store.exists(key(run, job))

    return StageTask(
        stage,
        # With `made`, a failed try's verdict is not found after another group has succeeded.
        lambda run, job: (key(run, job), made(run, job)),
        lambda run, jobs: all(made(run, job) for job in jobs),
        wanted=lambda run, jobs: bool(getattr(run.settings, setting)),
    )


describe = _task(describing.describe, describing.described_key, "vision_model")
translate = _task(translating.translate, translating.translated_key, "translation_model")
