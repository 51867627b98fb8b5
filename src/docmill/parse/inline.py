"""Keeps apart, on one line of plain text, what only position or style kept apart on the page."""

import re

GAP = "\0"
"""Marks an edge that needs a space only if letters or digits meet across it."""

_WORDS_MEET = re.compile(rf"(?<=\w){GAP}+(?=\w)")
_OPENS_WITH_NUMBER = re.compile(r"[-−+]?\d|[-−+]$")
_SCRIPTS = {
    "sup": str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺"),
    "sub": str.maketrans("0123456789-−+", "₀₁₂₃₄₅₆₇₈₉₋₋₊"),
}


def close_gaps(text: str) -> str:
    return _WORDS_MEET.sub(" ", text).replace(GAP, "") if GAP in text else text


def shifted(before: str, text: str, script: str) -> str:
    """Raised ("sup") or lowered ("sub") text: 10³ is not 103. `before` is on the line itself."""
    if before[-1:].isdecimal() and _OPENS_WITH_NUMBER.match(text):
        return text.translate(_SCRIPTS[script])
    return text


def grouped(text: str) -> str:
    """One side of a fraction, or an exponent."""
    return text if len(text) == 1 or text.isdecimal() else f"({text})"
