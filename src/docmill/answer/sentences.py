"""Sentences, of a finished text or of one still arriving, and the citation marks in them."""

import re
from collections.abc import Iterable, Iterator

_NUMBERS = r"\^?\d{1,9}(?:\s?[,;–-]\s?\d{1,9})*"
MARK = re.compile(rf"[\[［【]\s?({_NUMBERS})\s?[\]］】]")

_ABBREVIATIONS = "Mr Mrs Ms Dr St No Nos Inc Ltd Co Corp Art Sec Fig vs approx e.g i.e U.S U.K"
_FULL_STOP = "".join(rf"(?<!\b{re.escape(word)})" for word in _ABBREVIATIONS.split()) + r"\."
# Marks after the full stop belong to the sentence, so its end is sure only once the next begins.
_TRAIL = rf"[\"'”’)*]*+(?: ?{MARK.pattern})*+"
_END = re.compile(
    rf"(?:(?=\.){_FULL_STOP}|[!?]){_TRAIL}\s++(?=[^a-z\[［【])"
    rf"|[。！？]{_TRAIL}\s*+(?=[^\[［【])"
    r"|\n\s*+(?=[^\[［【])"
)


def spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence or line starts and stops."""
    stops = [*(end.end() for end in _END.finditer(text)), len(text)]
    return list(zip([0, *stops], stops, strict=False))


def arriving(pieces: Iterable[str]) -> Iterator[str]:
    """Each sentence once it is whole. If the pieces break off, the unfinished one never comes."""
    pending = ""
    for piece in pieces:
        pending += piece
        *whole, (rest, _) = spans(pending)
        yield from (pending[start:stop] for start, stop in whole)
        pending = pending[rest:]
    if pending:
        yield pending


def defused(text: str) -> str:
    """A document's own `[3]` as `(3)`, which cannot be taken for a citation."""
    return MARK.sub(r"(\1)", text)
