"""Whether what a search found is enough to answer from."""

from docmill.answer import words
from docmill.answer.passages import setting
from docmill.results import SearchResult

# The share of a question's words that one hit must hold when cosines cannot be judged.
WORDS_ALONE = 0.4


def strength(result: SearchResult) -> float:
    """Up to 1, and comparable between questions put to one embedding model."""
    similarities = [hit.similarity for hit in result.hits if hit.similarity is not None]
    if not similarities:
        return coverage(result)
    return (max(similarities) + coverage(result)) / 2


def coverage(result: SearchResult) -> float:
    """The largest share of the question's content words that one hit holds."""
    wanted = words.content(result.query)
    held = (wanted & words.content(f"{setting(hit)}\n{hit.text}") for hit in result.hits)
    return max(map(len, held), default=0) / max(1, len(wanted))


def suffices(result: SearchResult, threshold: float | None) -> bool:
    if threshold is None or all(hit.similarity is None for hit in result.hits):
        return coverage(result) >= WORDS_ALONE
    return strength(result) >= threshold
