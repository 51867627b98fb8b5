"""The words of a text that carry its meaning: content words, names and figures."""

import re
import unicodedata
from decimal import Decimal

from docmill.search.terms import STOP_WORDS, WORD, terms

_FUNCTION_WORDS = STOP_WORDS | set(
    terms(
        """according also am any both but each either he her here his many may might much must no
        nor not please shall she some tell them us whether while whose will"""
    )
)
_NUMBER = re.compile(r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)*")
_SPELLED = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
    ninety"""
_VALUES = dict(zip(_SPELLED.split(), [*range(20), *range(20, 100, 10)], strict=True))
_SPELLED_NUMBER = re.compile(rf"\b({'|'.join(_VALUES)})(?:-({'|'.join(_VALUES)}))?\b")
_SENTENCE_START = re.compile(r"(?:^|[.!?;:\n])[^\w.!?;:\n]*(?=\w)")


def content(text: str) -> set[str]:
    return set(terms(text)) - _FUNCTION_WORDS


def names(text: str) -> set[str]:
    """The terms of codes, and of words whose capital is not that of a sentence's start."""
    starts = {start.end() for start in _SENTENCE_START.finditer(text)}
    found = (
        word[0]
        for word in WORD.finditer(text)
        if any(map(str.isupper, word[0][word.start() in starts :]))
        or (word[0][0].isalpha() and word[0].isascii() and any(map(str.isdigit, word[0])))
    )
    return content(" ".join(found))


def figures(text: str) -> set[str]:
    """Numbers in one spelling: `1,200.50` is `1200.5`, and `twenty-five` is `25`."""
    text = unicodedata.normalize("NFKC", text).lower()
    written = (number.replace(",", "") for number in _NUMBER.findall(text))
    spelled = (_VALUES[a] + _VALUES.get(b, 0) for a, b in _SPELLED_NUMBER.findall(text))
    plain = {n if n.count(".") > 1 else f"{Decimal(n).normalize():f}" for n in written}
    return plain | set(map(str, spelled))


def without_figures(text: str) -> set[str]:
    return {
        term for term in content(_SPELLED_NUMBER.sub(" ", text.lower())) if not term[0].isdigit()
    }
