"""What the keyword index says of a query, before anything is embedded."""

import numpy as np

from docmill.db.reader import Reader
from docmill.search import postings
from docmill.search.fields import TYPE
from docmill.search.lists import Lists, Recent
from docmill.search.request import Query
from docmill.search.subject import find_subject, wanted_terms
from docmill.search.terms import content_terms
from docmill.search.view import Mask, Scores, View

NAMING_WORD = 0.1
"""What a word that names the document still counts for within it."""


class Study:
    def __init__(self, reader: Reader, view: View, query: Query, recent: Recent) -> None:
        self.view, self.text = view, query.text
        # A question that holds a figure, such as a year, is often answered by a table.
        tables = ["table"] if any(character.isdigit() for character in query.text) else []
        wanted = {TYPE + kind for kind in [*query.types, *tables]}
        ranked = query.mode != "vector"
        wanted |= wanted_terms(query.text) if ranked else set()
        self.lists = Lists(reader, view, wanted, recent)
        self.allowed = self._allowed(reader, query)
        if not ranked:
            return
        subject = find_subject(query.text, view, self.lists)
        self.text, self.document_points = subject.rest, subject.points
        weights = dict.fromkeys(content_terms(query.text), NAMING_WORD)
        self.terms = [term for term in content_terms(self.text) if term in weights]
        self._weights = weights | dict.fromkeys(self.terms, 1.0)
        self.wanted_tables = self.lists.positions(TYPE + "table") if tables else np.empty(0, int)

    def keywords(self) -> Scores:
        """BM25 at each allowed position."""
        scores = self.lists.bm25(self._weights)
        if self.allowed is not self.view.visible:
            scores *= self.allowed
        return scores

    def _allowed(self, reader: Reader, query: Query) -> Mask:
        allowed = self.view.visible
        if query.documents or query.path:
            named = postings.mask(reader.placements_named(query.documents, query.path))
            allowed = allowed & np.pad(named, (0, len(allowed) - len(named)))
        # Derived blocks are found through their sources, whatever the type of those.
        types = [kind for kind in query.types if kind != "derived"]
        return allowed & self._of_types(types) if types else allowed

    def _of_types(self, types: list[str]) -> Mask:
        mask = np.zeros_like(self.view.visible)
        for kind in types:
            mask[self.lists.positions(TYPE + kind)] = True
        return mask
