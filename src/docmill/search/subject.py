"""Which document a question means, as a soft signal: a wrong guess costs rank, never a hit."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from docmill.search.fields import NAME, OPENING
from docmill.search.lists import Lists, rarity
from docmill.search.terms import content_terms, terms
from docmill.search.view import Scores, View

# Points, on the scale of ranking.py.
IN_NAME = 1.7
PROPER_IN_NAME = 2.5
PROPER_IN_TEXT = 1.2
IN_OPENING = 0.5
LARGEST_LIFT = 4.0
NAMING_LIFT = 1.0
"""Below this, no name stands out enough to take its words out of the question."""

_PROPER = re.compile(r"(?<![.?;!] )(?<!^)\b\w*[A-Z]\w*")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Subject:
    points: Scores
    """For each document."""
    rest: str
    """The question without the words that only name its document. Left in, they would favour
    the cover page over the answer."""


def wanted_terms(question: str) -> set[str]:
    own = set(content_terms(question))
    named = own | _joined(question)
    return named | {NAME + term for term in named} | {OPENING + term for term in own}


def find_subject(question: str, view: View, lists: Lists) -> Subject:
    count = len(view.sizes)
    points, lifts = np.zeros(count, np.float32), np.zeros(count, np.float32)
    own = set(content_terms(question))
    proper = {term for word in _PROPER.findall(question) for term in terms(word)}
    names = {term: lists.documents(NAME + term) for term in sorted(own | _joined(question))}
    for term, named in names.items():
        if term not in own and not len(named):
            continue
        uses = lists.uses(term)
        if len(named):
            # A word names documents as far as it gathers in them: a company's does, "report" not.
            share = (uses[named].sum() + 1) / (uses.sum() + 1)
            lift = np.clip(np.log(share * view.blocks / view.sizes[named].sum()), 0, LARGEST_LIFT)
            lifts[named] += lift
            points[named] += lift * (IN_NAME + PROPER_IN_NAME * (term in proper))
        if term in own:
            holders = uses > 0
            weight = rarity(int(holders.sum() + (~holders[named]).sum()), count)
            points[lists.documents(OPENING + term)] += IN_OPENING * weight
            if term in proper:
                points[holders] += PROPER_IN_TEXT * weight
    meant = int(points.argmax())
    if lifts[meant] <= NAMING_LIFT:
        return Subject(points, question)
    return Subject(points, _without(question, {t for t, named in names.items() if meant in named}))


def _joined(question: str) -> set[str]:
    """File names often run words together."""
    pairs = (a + b for a, b in pairwise(_WORD.findall(question)))
    return {term for pair in pairs if pair.isalpha() for term in terms(pair)[:1]}


def _without(question: str, name: set[str]) -> str:
    words = question.split()
    naming = {at for at, word in enumerate(words) if name.intersection(terms(word))}
    for at, pair in enumerate(pairwise(words)):
        if name & _joined(" ".join(pair)):
            naming |= {at, at + 1}
    rest = " ".join(word for at, word in enumerate(words) if at not in naming)
    return rest if set(terms(rest)) & set(content_terms(question)) else question
