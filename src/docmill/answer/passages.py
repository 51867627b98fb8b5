"""Hits as passages: each with the neighbours that finish its thought."""

import re
from collections.abc import Sequence

from docmill.results import Hit

Passage = Sequence[Hit]
"""Blocks that follow each other in one section."""

_FINISHED = re.compile(r"[.!?。！？][\"'”’)\]]*$")
_RUNNING_TEXT = ("prose", "list")


def gather(hits: Sequence[Hit]) -> list[Passage]:
    """In the order of the hits, with no block twice."""
    passages: list[Passage] = []
    taken: set[str] = set()
    for hit in structural(hits):
        if hit.id in taken:
            continue
        before = [block for block in hit.before[-1:] if _runs_on(block, hit)]
        after = [block for block in hit.after[:1] if _runs_on(hit, block)]
        passages.append([block for block in (*before, hit, *after) if block.id not in taken])
        taken.update(block.id for block in passages[-1])
    return passages


def structural(hits: Sequence[Hit]) -> list[Hit]:
    """With its sources in the place of each derived block, whose own text proves nothing."""
    found = {hit.id: hit for hit in hits}
    blocks = (b for hit in hits for b in (hit.source_blocks if hit.type == "derived" else [hit]))
    return list({block.id: found.get(block.id, block) for block in blocks}.values())


def setting(block: Hit) -> str:
    """What a reader knows on reaching the block: the document's name and the headings above."""
    return "\n".join([block.document.replace("_", " "), *block.heading_path])


def _runs_on(first: Hit, second: Hit) -> bool:
    if first.section != second.section or first.type not in _RUNNING_TEXT:
        return False
    return not _FINISHED.search(first.text.rstrip())
