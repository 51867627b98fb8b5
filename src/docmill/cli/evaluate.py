"""The `eval` command."""

from __future__ import annotations

from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from docmill.api import DEFAULT_TENANT, Docmill
from docmill.cli.options import SOME_FAILED, CallerRoles, Json, Tenant, print_json
from docmill.cli.terminal import say, tell
from docmill.errors import UsageError
from docmill.search.request import Mode

if TYPE_CHECKING:
    from docmill.evaluate.results import Comparison, Evaluation, Outcome, Scores

MOST_LISTED = 10
SIGNIFICANT = 0.05


def evaluate(
    questions: Annotated[Path, Argument(help="Labelled questions, one JSON object a line.")],
    k: Annotated[int, Option("-k", help="How many hits count.")] = 8,
    tenant: Tenant = DEFAULT_TENANT,
    roles: CallerRoles = None,
    mode: Annotated[Mode, Option(help="Which lists are used.")] = "hybrid",
    against: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE", help="Compare with another mode, ef_search, reranker or tenant."
        ),
    ] = None,
    fail_below: Annotated[float, Option(help="Exit with 1 if hit@k is lower.")] = 0,
    calibrate: Annotated[
        bool, Option("--calibrate", help="Choose and store the threshold below which ask declines.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score search on labelled questions."""
    if not 0 <= fail_below <= 1:
        raise UsageError("--fail-below is a share, from 0 to 1.")
    changes = _changes(against or [])
    with Docmill() as mill:
        result = mill.eval(
            questions,
            tenant=tenant,
            roles=roles or (),
            k=k,
            mode=mode,
            against=changes,
            calibrate=calibrate,
        )
    if as_json:
        print_json(result)
    else:
        _show(result)
    if calibrate and mill.settings.answer_threshold is not None:
        tell("The answer_threshold setting overrides the stored threshold. Unset it.")
    if result.hit_rate < fail_below:
        tell(f"hit@{k} is {result.hit_rate:.4g}, below {fail_below:g}.")
        raise Exit(SOME_FAILED)


def _changes(pairs: list[str]) -> dict[str, str]:
    changes = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals or key in changes:
            raise UsageError("--against takes KEY=VALUE, each key once; for example mode=keyword.")
        changes[key] = value.strip()
    return changes


def _show(result: Evaluation) -> None:
    unanswerable = len(result.outcomes) - result.questions
    others = f", and {unanswerable:,} with no answer" if unanswerable else ""
    say(f"{result.questions:,} questions{others}.\n{_figures(result)}")
    if result.comparison:
        _show_comparison(result.comparison)
    if missing := result.missing_documents:
        say(f"\nLabelled documents not in this caller's index, counted as misses ({len(missing)}):")
        for name in missing[:MOST_LISTED]:
            say(f"  {name}")
    if result.misses:
        say(f"\nWorst misses (of {len(result.misses):,}):")
        for miss in result.misses[:MOST_LISTED]:
            say(f"  line {miss.line}: {shorten(miss.question, 160)}\n    {_why(miss)}")
    if chosen := result.calibration:
        say(
            f"\nStored the answer threshold {chosen.threshold:.3f}. Of these questions, it answers "
            f"{chosen.answered:.0%} of those whose passage was found, and declines "
            f"{chosen.declined:.0%} of those with no answer."
        )
    say(f"\nThis run in Prefect: {result.run_url}")


def _figures(scores: Scores) -> str:
    return (
        f"hit@{scores.k} {scores.hit_rate:.3f}   MRR {scores.mrr:.3f}   "
        f"p50 {scores.p50_ms:.0f} ms   p95 {scores.p95_ms:.0f} ms"
    )


def _show_comparison(other: Comparison) -> None:
    changes = ", ".join(f"{key}={value}" for key, value in other.changes.items())
    say(f"\nWith {changes}:\n{_figures(other.scores)}")
    for name, by in (f"hit@{other.scores.k}", other.hit_rate), ("MRR", other.mrr):
        say(f"  {name} {by.mean:+.3f} (95% interval {by.low:+.3f} to {by.high:+.3f})")
    verdict = "better" if other.gained > other.lost else "worse"
    verdict = verdict if other.p_value < SIGNIFICANT else "within chance"
    say(f"  {other.gained} gained, {other.lost} lost: {verdict} (p = {other.p_value:.2g}).")


def _why(miss: Outcome) -> str:
    if miss.document_rank:
        return f"{miss.document} is hit {miss.document_rank}, but not the labelled passage"
    return f"wanted {miss.document}, got {miss.first_document or 'nothing'}"
