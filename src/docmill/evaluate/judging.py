"""Whether a page of hits answers a labelled question."""

import re
import unicodedata
from collections.abc import Sequence

from docmill.evaluate.questions import Question
from docmill.results import Hit

# A page of k hits is read this far for each of them, so that larger blocks buy no better score.
CHARACTERS_A_HIT = 1_250
USUAL_PAGE = 8
PHRASE_WORDS = 4
ENOUGH_PHRASES = 30
_WORD = re.compile(r"[^\W_]+")


def rank_of_answer(question: Question, hits: Sequence[Hit], k: int) -> int | None:
    room = CHARACTERS_A_HIT * max(k, USUAL_PAGE)
    for rank, hit in enumerate(hits[:k], 1):
        room -= len(hit.text)
        if room < 0:
            break
        if question.document and is_named(hit.document, question.document) and _fits(question, hit):
            return rank
    return None


def is_named(document: str, label: str) -> bool:
    return _composed(f"/{document}").endswith(_composed(f"/{label}"))


def _fits(question: Question, hit: Hit) -> bool:
    if question.pages and hit.page_start and hit.page_end:
        covered = range(hit.page_start, hit.page_end + 1)
        return len(covered) <= 2 and any(page in covered for page in question.pages)
    if question.evidence:
        return any(_quotes(hit.text, passage) for passage in question.evidence)
    return not question.pages


def _quotes(text: str, passage: str) -> bool:
    words = _words(passage)
    length = min(PHRASE_WORDS, len(words))
    wanted, offered = _phrases(words, length), set(_phrases(_words(text), length))
    shared = sum(phrase in offered for phrase in wanted)
    return shared >= ENOUGH_PHRASES or 2 * shared >= len(wanted)


def _phrases(words: list[str], length: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[skip:] for skip in range(length)), strict=False))


def _words(text: str) -> list[str]:
    return _WORD.findall(_composed(text).lower())


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
