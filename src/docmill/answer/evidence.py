"""Whether what a search found is enough to answer from."""

import re
from pathlib import PurePosixPath

from docmill.answer import words
from docmill.answer.passages import setting, structural
from docmill.results import Hit, SearchResult
from docmill.search.terms import fold

# What each sign adds to the best cosine.
WORDS_HELD = 0.25
PINPOINTED = 0.35
NAME_MISSING = -0.1
OWNER_MISSING = -0.7
"""A question about Acme's contract is not answered by another firm's, however alike."""
BREVITY = 0.3
"""Few words make low cosines, with the right passage as with any other."""

LONG_QUESTION = 10
"""In content words."""
LEADING_HITS = 3
NAMING_SHARE = 0.25
WORDS_ALONE = 0.4
"""The share of a question's words that one hit must hold when cosines cannot be judged."""

_CODE = re.compile(r"\b(?:[a-z]+-?\d{3}|[a-z]+_)\w*")
_OWNER = re.compile(r"\b(\w+)['’]s\b")
_PART = re.compile(r"[^\W_]+")


def strength(result: SearchResult) -> float:
    """Comparable between questions put to one embedding model."""
    result = _resolved(result)
    if not result.hits:
        return 0
    return (
        max(hit.similarity or 0 for hit in result.hits)
        + WORDS_HELD * _coverage(result)
        + PINPOINTED * _pinpoints(result)
        + _doubt(result)
        + BREVITY * max(0, 1 - len(words.content(result.query)) / LONG_QUESTION)
    )


def suffices(result: SearchResult, threshold: float | None) -> bool:
    """With no threshold or no cosines, the question's words alone decide."""
    if not _PART.search(result.query):
        return False
    result = _resolved(result)
    if threshold is None or all(hit.similarity is None for hit in result.hits):
        return max(_coverage(result), _pinpoints(result)) + _doubt(result) >= WORDS_ALONE
    return strength(result) >= threshold


def _resolved(result: SearchResult) -> SearchResult:
    return result.model_copy(update={"hits": structural(result.hits)})


def _held(hit: Hit) -> set[str]:
    return words.content(f"{setting(hit)}\n{hit.text}")


def _coverage(result: SearchResult) -> float:
    """The largest share of the question's content words that one hit holds."""
    wanted = words.content(result.query)
    return max((len(wanted & _held(hit)) for hit in result.hits), default=0) / max(1, len(wanted))


def _pinpoints(result: SearchResult) -> bool:
    """Whether the question names a code or a document that was found. Cosines miss both."""
    codes = set(_CODE.findall(fold(result.query)))
    found = (_CODE.findall(fold(hit.text)) for hit in result.hits[:LEADING_HITS])
    return any(map(codes.intersection, found)) or _names_a_document(result)


def _names_a_document(result: SearchResult) -> bool:
    asked = _PART.findall(result.query)
    # File names often run words together. A first word's capital says nothing.
    runs = {
        fold("".join(asked[at : at + size]))
        for at, word in enumerate(asked)
        for size in (1, 2, 3)
        if words.content(word) and any(map(str.isupper, word[at == 0 :]))
    }
    for hit in result.hits[:LEADING_HITS]:
        parts = [part for part in _name_parts(hit) if not part.isdigit()]
        if sum(len(part) for part in parts if part in runs) > NAMING_SHARE * len("".join(parts)):
            return True
    return False


def _doubt(result: SearchResult) -> float:
    """What it costs that the question names someone or something that no hit mentions."""
    unseen = words.names(result.query).difference(*map(_held, result.hits))
    documents = " ".join("".join(_name_parts(hit)) for hit in result.hits)
    missing = {
        name for name in unseen if len(name) > 2 and name.isalpha() and name not in documents
    }
    if missing & words.content(" ".join(_OWNER.findall(result.query))):
        return OWNER_MISSING
    return NAME_MISSING if missing else 0


def _name_parts(hit: Hit) -> list[str]:
    return _PART.findall(fold(PurePosixPath(hit.document).stem))
