"""A second configuration, and whether it really differs from the first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from docmill.errors import UsageError
from docmill.evaluate.results import Comparison, Difference, Scores
from docmill.search.request import Query
from docmill.settings import Settings

KEYS = ("mode", "ef_search", "reranker", "tenant")
RESAMPLES = 10_000


def varied(
    template: Query, settings: Settings, changes: Mapping[str, str]
) -> tuple[Query, Settings]:
    fields: dict[str, Any] = dict(changes)
    if unknown := sorted(set(fields) - set(KEYS)):
        raise UsageError(f"Cannot compare against {unknown[0]!r}. Use one of {', '.join(KEYS)}.")
    if "ef_search" in fields:
        try:
            fields["ef_search"] = int(fields["ef_search"])
        except ValueError:
            raise UsageError("ef_search must be a whole number.") from None
    if (name := fields.pop("reranker", None)) is not None:
        reranker = None if name.lower() in ("", "none") else name
        settings = settings.model_copy(update={"reranker": reranker})
    return replace(template, **fields), settings


def compare(first: Scores, second: Scores, changes: Mapping[str, str]) -> Comparison:
    """Question by question, since questions differ far more than configurations do."""
    pairs = [(a, b) for a, b in zip(first.outcomes, second.outcomes, strict=True) if a.document]
    hits = [bool(b.rank) - bool(a.rank) for a, b in pairs]
    gained, lost = hits.count(1), hits.count(-1)
    return Comparison(
        changes=dict(changes),
        scores=second,
        hit_rate=_bootstrap(hits),
        mrr=_bootstrap([b.reciprocal_rank - a.reciprocal_rank for a, b in pairs]),
        gained=gained,
        lost=lost,
        p_value=_sign_test(gained, lost),
    )


def _bootstrap(differences: Sequence[float]) -> Difference:
    # Drawing how often each distinct value comes up needs no array of resamples by questions.
    values, counts = np.unique(differences, return_counts=True)
    size = len(differences)
    draws = np.random.default_rng(0).multinomial(size, counts / size, RESAMPLES)
    low, high = np.percentile(draws @ values / size, [2.5, 97.5])
    return Difference(mean=sum(differences) / size, low=low, high=high)


def _sign_test(gained: int, lost: int) -> float:
    as_uneven = sum(comb(gained + lost, fewer) for fewer in range(min(gained, lost) + 1))
    return min(1.0, 2 * as_uneven / (1 << (gained + lost)))
