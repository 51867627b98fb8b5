"""What the keyword index holds for a document's blocks."""

from collections.abc import Iterator, Sequence

from docmill.blocks import Block
from docmill.search.terms import terms


def block_terms(name: str, blocks: Sequence[Block]) -> Iterator[list[str]]:
    return (terms("\n".join([*block.heading_path, block.text])) for block in blocks)
