"""The answer threshold that best tells answerable questions from the others."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from docmill.errors import UsageError
from docmill.evaluate.results import Calibration, Outcome

FEWEST_OF_A_KIND = 5


def best_threshold(outcomes: Sequence[Outcome]) -> Calibration:
    """Both kinds weigh the same, however many there are of each.

    A question whose passage was not found is neither: declining it is no mistake.
    """
    found = sorted(outcome.strength for outcome in outcomes if outcome.rank)
    unanswerable = sorted(outcome.strength for outcome in outcomes if not outcome.document)
    if min(len(found), len(unanswerable)) < FEWEST_OF_A_KIND:
        raise UsageError(
            f"Calibrating needs {FEWEST_OF_A_KIND} questions whose passage is found, and as many "
            f'with no "document". There are {len(found)} and {len(unanswerable)}.'
        )
    candidates = [
        Calibration(
            threshold=(middle := (lower + upper) / 2),
            answered=1 - bisect_left(found, middle) / len(found),
            declined=bisect_left(unanswerable, middle) / len(unanswerable),
        )
        for lower, upper in pairwise(sorted({*found, *unanswerable}))
    ]
    best = max(candidates, key=_merit, default=None)
    if best is None or _merit(best)[0] <= 1:
        raise UsageError("No threshold tells these questions apart, so none was stored.")
    return best


def _merit(candidate: Calibration) -> tuple[float, float]:
    shares = candidate.answered, candidate.declined
    return round(sum(shares), 9), min(shares)
