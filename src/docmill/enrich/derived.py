"""Derived blocks: they follow a document's own, and point to those that they are made from."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from docmill.blocks import Block
from docmill.digest import digest

LONGEST_TEXT = 1_000
LONGEST_HEADING = 60
# Rough, as it only proposes where a quote starts, and runs over much of a document.
_SENTENCE_END = re.compile(r"[.!?] (?=[A-Z])|[。\n]")


def derived_block(
    blocks: Sequence[Block],
    sources: Sequence[int],
    kind: Literal["topic", "summary"],
    text: str,
    embedded_text: str,
) -> Block:
    """The next block after `blocks`. Its `sources` count from the document's first block."""
    levels = zip(*(blocks[at].heading_path for at in sources), strict=False)
    return Block(
        type="derived",
        text=text,
        embedded_text=embedded_text,
        heading_path=[level[0] for level in takewhile(lambda same: len(set(same)) == 1, levels)],
        section=blocks[-1].section + 1,
        boxes=[box for at in sources for box in blocks[at].boxes],
        payload={"kind": kind, "sources": list(sources), "written": False},
    )


def quoted_topic(blocks: Sequence[Block], sources: Sequence[int]) -> Block:
    """No model reads its `embedded_text`, which only names the centroid of its sources."""
    quoted = [blocks[at] for at in sources]
    uses = Counter(word for block in quoted for word in set(block.text.lower().split()))
    common = {word for word, count in uses.items() if count > 1 and len(word) > 3}
    lines = []
    for block in quoted:
        heading = "".join(f"{clip(name, LONGEST_HEADING)}: " for name in block.heading_path[-1:])
        room = LONGEST_TEXT // len(quoted) - len(heading) - len("“”\n")
        lines.append(f"{heading}“{_excerpt(block.text, common, room)}”")
    name = f"centroid {digest([block.embedded_text for block in quoted])}"
    return derived_block(blocks, sources, "topic", "\n".join(lines), name)


def clip(text: str, room: int) -> str:
    text = " ".join(text[: 2 * room].split())
    return text if len(text) <= room else f"{text[: room - 1].rsplit(' ', 1)[0]}…"


def _excerpt(text: str, common: set[str], room: int) -> str:
    """All of a short text; of a long one, from the sentence most like the other sources."""
    if len(text) <= room:
        return clip(text, room)

    def shared(start: int) -> int:
        return len(common.intersection(text[start : start + room].lower().split()))

    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    return clip(text[max(starts, key=shared) :], room)
