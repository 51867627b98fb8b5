"""Where derived blocks stand among the hits.

They take no part in ranking, which is therefore the same without them. One joins the hits when a
question is about its topic as a whole, for it takes the place of a block that might answer.
"""

import numpy as np

from docmill.db.reader import Reader
from docmill.search.request import Query
from docmill.search.study import Study
from docmill.search.terms import content_terms, terms

Ranked = list[tuple[int, float]]

LEADING = 8
"""The hits that can speak for a derived block."""
BEST = 3
"""One of its sources must be among so many."""
BROAD_TERMS = 6
"""A question with more content words asks for something particular."""
CLEAR_LEAD = 3.0
"""In points: with this lead of two sources, the hit that must make room is unlikely to answer."""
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
        summary = block.kind == "summary"
        closest = block.written and (block.similarity or 0) > nearest
        if closest or (summary and asked & ASKS_FOR_SUMMARY):
            place = own
        elif not summary and _speak_for_a_topic(held, ranked, len(asked) <= BROAD_TERMS):
            place = held[1]
        elif alone and (held or summary):
            place = held[0] if held else len(ranked) - 1
        else:
            continue
        joining.append((place, not summary, -(block.similarity or 0), block.position))
        if block.similarity is not None:
            cosines[block.position] = block.similarity
    chosen = sorted(joining)[: None if alone else MOST_JOINING]
    # It takes the score of the hit that it goes before, and the sort is stable.
    added = [(position, ranked[place][1]) for place, *_, position in chosen]
    return added if alone else sorted(added + ranked, key=lambda pair: -pair[1])


def _speak_for_a_topic(held: list[int], ranked: Ranked, broad: bool) -> bool:
    """Whether sources at these places among the hits do."""
    if len(held) < 2 or held[0] >= BEST:
        return False
    if broad or len(ranked) < LEADING:
        return True
    return ranked[held[1]][1] - ranked[LEADING - 1][1] >= CLEAR_LEAD
