"""The evaluate flow: search scored on labelled questions. Prefect is told figures alone."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from prefect import flow
from prefect.artifacts import create_table_artifact
from prefect.runtime import flow_run

from docmill.answer import threshold
from docmill.errors import UsageError
from docmill.evaluate.calibration import best_threshold
from docmill.evaluate.comparing import compare, varied
from docmill.evaluate.diagnosis import missing_documents, worst_misses
from docmill.evaluate.questions import Question, read_questions
from docmill.evaluate.results import Evaluation, Scores
from docmill.evaluate.scoring import score
from docmill.flows.session import caller
from docmill.runtime import Runtime
from docmill.search.request import Mode, Query
from docmill.settings import Settings


def run_evaluation(
    questions_path: str | Path, template: Query, against: Mapping[str, str] | None, calibrate: bool
) -> Evaluation:
    return evaluate(
        str(Path(questions_path).expanduser().absolute()),
        template.tenant,
        list(template.roles),
        template.k,
        template.mode,
        {key: str(value) for key, value in (against or {}).items()},
        calibrate,
    )


@flow(name="evaluate", flow_run_name="questions for {tenant}", persist_result=False)
def evaluate(
    questions: str,
    tenant: str = "default",
    roles: list[str] | None = None,
    k: int = 8,
    mode: Mode = "hybrid",
    against: dict[str, str] | None = None,
    calibrate: bool = False,
) -> Evaluation:
    runtime = caller.get().runtime
    template = Query("", k, tenant, roles or (), mode)
    if calibrate and (k, mode) != (Query.k, Query.mode):
        raise UsageError("Calibrate with the default k and mode, since `ask` searches with those.")
    other = varied(template, runtime.settings, against or {})
    labelled = read_questions(questions)
    missing = missing_documents(runtime, labelled, template)

    scores = score(runtime, labelled, template)
    result = Evaluation(
        **dict(scores),
        misses=worst_misses(scores.outcomes, missing),
        missing_documents=missing,
        run_url=f"{caller.get().ui_url}/runs/flow-run/{flow_run.id}",
    )
    if against:
        result.comparison = compare(scores, _score_other(labelled, *other), against)
    if calibrate:
        result.calibration = best_threshold(scores.outcomes)
        threshold.save(runtime, tenant, result.calibration.threshold)
    _publish(result)
    return result


def _score_other(questions: Sequence[Question], template: Query, settings: Settings) -> Scores:
    with closing(Runtime(settings)) as runtime:
        missing_documents(runtime, questions, template)  # a mistyped tenant must not score zero
        return score(runtime, questions, template)


def _publish(result: Evaluation) -> None:
    figures = _figures(result) | {"documents missing": len(result.missing_documents)}
    if comparison := result.comparison:
        figures |= {f"against: {name}": n for name, n in _figures(comparison.scores).items()}
        figures["against: p"] = comparison.p_value
    if result.calibration:
        figures |= result.calibration.model_dump()
    rows = [{"figure": name, "value": round(value, 3)} for name, value in figures.items()]
    create_table_artifact(rows, "evaluation", "Evaluation")


def _figures(scores: Scores) -> dict[str, float]:
    return scores.model_dump(include=set(Scores.model_fields) - {"outcomes"})
