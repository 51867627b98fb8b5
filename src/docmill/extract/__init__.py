"""From the IR to blocks. The listing imports this package, so it loads nothing yet."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING

from docmill.embed.condense import condense

if TYPE_CHECKING:
    from collections.abc import Sequence

    from docmill.blocks import Block
    from docmill.embed.base import Vectors
    from docmill.extract.budget import Budget
    from docmill.ir import Document

EXTRACT_VERSION = 2
"""Part of the blocks' cache key: raise it whenever the same IR would give other blocks."""

DEFAULT_CHUNKING = "structural"
DEFAULT_BLOCK_TOKENS = 400

METHODS = {
    "structural": "docmill.extract.structural:extract",
    "recursive": "docmill.extract.windows:recursive",
    "fixed_size": "docmill.extract.windows:fixed_size",
    "semantic": "docmill.extract.semantic:extract",
}


def extract_blocks(
    document: Document,
    method: str,
    budget: Budget,
    vectors: Vectors | Sequence[Vectors] | None = None,
) -> list[Block]:
    """The semantic method needs `vectors`: one for each of `semantic.passages`."""
    from docmill.extract.references.marking import mark

    arguments = (document, budget, vectors) if method == "semantic" else (document, budget)
    blocks: list[Block] = pkgutil.resolve_name(METHODS[method])(*arguments)
    if blocks and document.title:
        blocks[0].payload["title"] = document.title
    if blocks:
        mark(document.title, blocks)
    if budget.condensed:
        for block in blocks:
            block.embedded_text = condense(block.embedded_text)
    return blocks
