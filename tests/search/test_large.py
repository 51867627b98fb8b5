from types import SimpleNamespace

import numpy as np
import pytest

from docmill.search import lists
from docmill.search.lists import Lists, Recent
from docmill.search.nearest import breadth, nearest
from docmill.search.postings import ENTRY
from docmill.search.view import View, best_where


class Index:
    """Every block holds every plain term, and the lower its position the nearer it is."""

    revision = 1

    def __init__(self, *placements, blocks=20_000):
        self._placements, self.blocks = [(*pair, pair[1]) for pair in placements], blocks
        self.read, self.scanned = [], 0

    def placements(self):
        return self._placements

    def vector_count(self):
        return self.blocks

    def postings(self, terms):
        plain = [term for term in terms if ":" not in term]
        self.read += plain
        entries = np.ones(self.blocks, ENTRY)
        entries["position"] = np.arange(self.blocks)
        return dict.fromkeys(plain, entries.tobytes())

    def nearest(self, vector, vectors, ef_search):
        return [(at, -at) for at in range(vectors)]

    def nearest_among(self, vector, positions, count):
        self.scanned += len(positions)
        return [(at, -at) for at in positions[:count]]


def test_a_kept_list_serves_only_the_view_that_it_was_read_for():
    recent, whole, part = Recent(), Index((0, 8_000), (8_000, 12_000)), Index((8_000, 12_000))
    views = {whole: View.of(whole), part: View.of(part)}
    for _ in range(2):
        for index, uses in (whole, [8_000, 12_000]), (part, [12_000]):
            assert Lists(index, views[index], {"heron"}, recent).uses("heron").tolist() == uses
    assert whole.read == part.read == ["heron"]


def test_the_list_unused_for_longest_makes_room(monkeypatch):
    monkeypatch.setattr(lists, "KEPT_BYTES", 500_000)  # two lists
    recent, index = Recent(), Index((0, 20_000))
    view = View.of(index)
    for term in "abacab":
        Lists(index, view, {term}, recent)
    assert "".join(index.read) == "abcb"


def test_positions_find_their_document_across_gaps_and_empty_documents():
    view = View.of(Index((2, 3), (2, 0), (9, 0), (9, 2)))
    assert view.owner[view.visible].tolist() == [0, 0, 0, 3, 3]
    assert view.by_position(np.array([5, 6, 7, 8]))[view.visible].tolist() == [5, 5, 5, 8, 8]


@pytest.mark.parametrize("share", [1, 0.1, 0.001, 0.0001])
def test_the_bar_from_a_sample_loses_none_of_the_best(share):
    chance = np.random.default_rng(0)
    scores, among = chance.permutation(200_000).astype(np.float32), chance.random(200_000) < share
    assert sorted(scores[best_where(scores, among, 100)]) == sorted(scores[among])[-100:]


@pytest.mark.parametrize(("first", "scanned"), [(0, 0), (10_000, 0), (50_000, 100_000)])
def test_a_wide_filter_is_scanned_only_when_the_graph_yields_too_few(first, scanned):
    index = Index((first, 100_000), blocks=200_000)
    view = View.of(index)
    assert list(nearest(index, view, "", view.visible, 50, 80)) == list(range(first, first + 50))
    assert index.scanned == scanned


def test_a_larger_graph_is_searched_more_widely():
    small, large, huge = (breadth(SimpleNamespace(vectors=10**n)) for n in (5, 6, 8))
    assert small == 80 and 600 <= large < huge == 1_000
