"""Searching for every question, and summing up."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from docmill.answer.evidence import strength
from docmill.db.generations import Generation
from docmill.errors import Outage, UsageError
from docmill.evaluate.judging import is_named, rank_of_answer
from docmill.evaluate.questions import Question
from docmill.evaluate.results import Outcome, Scores
from docmill.runtime import Runtime
from docmill.search.query import search
from docmill.search.request import Query


def score(
    runtime: Runtime,
    questions: Sequence[Question],
    template: Query,
    generation: Generation | None = None,
) -> Scores:
    """Raises an `Outage` if any search could not run as it was configured."""
    if not any(question.document for question in questions):
        raise UsageError("No question names its document, so none can be scored.")
    _try(runtime, questions[0], template, generation)  # loading models is no question's latency
    outcomes = [_try(runtime, question, template, generation) for question in questions]
    answerable = [outcome for outcome in outcomes if outcome.document]
    p50, p95 = np.percentile([outcome.milliseconds for outcome in outcomes], [50, 95])
    return Scores(
        k=template.k,
        questions=len(answerable),
        hit_rate=fmean(outcome.rank is not None for outcome in answerable),
        mrr=fmean(outcome.reciprocal_rank for outcome in answerable),
        p50_ms=p50,
        p95_ms=p95,
        outcomes=outcomes,
    )


def _try(
    runtime: Runtime, question: Question, template: Query, generation: Generation | None
) -> Outcome:
    query = replace(template, text=" ".join(question.question.split()))
    started = time.perf_counter()
    result = search(runtime, query, generation)
    seconds = time.perf_counter() - started
    if result.warning:
        raise Outage(f"Scoring stopped at the question on line {question.line}. {result.warning}")
    label, found = question.document, [hit.document for hit in result.hits]
    ranks = (rank for rank, name in enumerate(found, 1) if label and is_named(name, label))
    return Outcome(
        line=question.line,
        question=question.question,
        document=label,
        rank=rank_of_answer(question, result.hits, template.k),
        document_rank=next(ranks, None),
        first_document=found[0] if found else None,
        strength=strength(result),
        milliseconds=1_000 * seconds,
    )
