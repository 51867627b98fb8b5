"""Text as the terms that the keyword index holds. Documents and queries are read alike."""

import re
import threading
import unicodedata
from itertools import chain, filterfalse, pairwise

import Stemmer

from docmill.memo import WordMemo

LONGEST_TERM = 64

# Scripts that put no spaces between words are indexed as single characters and pairs.
_UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"
WORD = re.compile(rf"[{_UNSPACED}]+|{_LETTER}+(?:(?:[-_./']|(?<=\d),(?=\d{{3}})){_LETTER}+)*")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_PARTS = re.compile(r"\d+(?:\.\d+)*|[^\d\-_./']+")
# Latin, Greek and Cyrillic accents, and the vowel points of Hebrew and Arabic.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_LOOK_ALIKES = str.maketrans(
    {"’": "'", "‐": "-", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
)

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()  # a stemmer keeps state between calls


def terms(text: str) -> list[str]:
    return list(chain.from_iterable(map(_TERMS_OF.__getitem__, text.split())))


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_LOOK_ALIKES)


def _unbroken_terms(text: str) -> tuple[str, ...]:
    """Of a stretch between two spaces, as it is written."""
    text = fold(text)
    if text.isascii() and text.isalpha():
        with _stemming:
            return (_stemmer.stemWord(text[:LONGEST_TERM]),)
    return tuple(chain.from_iterable(map(_word_terms, WORD.findall(text))))


_TERMS_OF = WordMemo(_unbroken_terms)


def _word_terms(word: str) -> tuple[str, ...]:
    """A code such as `10-K` or `FY2018` is a term as a whole, and so is each of its parts."""
    if _IS_UNSPACED(word):
        return (*word, *(a + b for a, b in pairwise(word)))
    parts = _PARTS.findall(word.removesuffix("'s").replace(",", ""))
    whole = ["".join(parts)] if len(parts) > 1 else []
    with _stemming:
        return tuple(_stemmer.stemWords([term[:LONGEST_TERM] for term in whole + parts]))


# Only queries are spared these: the longest lists of the index, and the least telling.
STOP_WORDS = frozenset(
    terms(
        """a about an and are as at be been being by can could did do does for from had has have how
        i if in into is it its me my of on or our should so such than that the their then there
        these they this those to was we were what when where which who whom why with would you
        your"""
    )
)


def content_terms(text: str) -> list[str]:
    found = terms(text)
    return list(filterfalse(STOP_WORDS.__contains__, found)) or found
