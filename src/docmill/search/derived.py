"""Where derived blocks stand among the hits.

They take no part in ranking, which is therefore the same without them. One joins the hits when a
question is about its topic as a whole, for it takes the place of a block that might answer.
"""

import numpy as np

from docmill.db.reader import Derived, Reader
from docmill.search.request import Query
from docmill.search.study import Study
from docmill.search.terms import content_terms, terms

Ranked = list[tuple[int, float]]

LEADING = 8
"""The hits that can speak for a derived block."""
BROAD_TERMS = 6
"""A question with more content words asks for something particular."""
MOST_JOINING = 1
ASKS_FOR_SUMMARY = frozenset(terms("summary summarize summarise overview gist synopsis"))


def with_derived(
    reader: Reader,
    study: Study,
    query: Query,
    vector: str | None,
    ranked: Ranked,
    cosines: dict[int, float],
) -> Ranked:
    """Adds the cosines that it measures to `cosines`."""
    alone = set(query.types) == {"derived"}
    if query.types and "derived" not in query.types:
        return ranked
    places = {at: place for place, (at, _) in enumerate(ranked if alone else ranked[:LEADING])}
    view = study.view
    positions = view.derived[np.isin(view.owner[view.derived], view.owner[list(places)])].tolist()
    blocks = reader.derived(positions, vector) if positions else []
    nearest = max(cosines.values(), default=1.0)
    asked = set(content_terms(query.text))
    joining = []
    for block in blocks:
        held = sorted(places[source] for source in block.sources if source in places)
        owner = view.owner[block.position]
        own = next(place for at, place in places.items() if view.owner[at] == owner)
        if block.kind == "summary" and asked & ASKS_FOR_SUMMARY:
            place = own
        elif block.written and (block.similarity or 0) > nearest:
            place = own
        elif (agreed := _agreed_place(block, held, len(asked) <= BROAD_TERMS)) is not None:
            place = agreed
        elif alone and (held or block.kind == "summary"):
            place = held[0] if held else len(ranked) - 1
        else:
            continue
        joining.append((place, block.kind != "summary", -(block.similarity or 0), block.position))
        if block.similarity is not None:
            cosines[block.position] = block.similarity
    chosen = sorted(joining)[: None if alone else MOST_JOINING]
    # It takes the score of the hit that it goes before, and the sort is stable.
    added = [(position, ranked[place][1]) for place, *_, position in chosen]
    return added if alone else sorted(added + ranked, key=lambda pair: -pair[1])


def _agreed_place(block: Derived, held: list[int], broad: bool) -> int | None:
    """Given the places of its sources among the hits. The best hit keeps its own."""
    if block.kind != "topic" or len(held) < 2:
        return None
    if held[:3] == [0, 1, 2]:
        return 1
    if broad and held[0] <= 1:
        return held[1]
    return None
