"""What the keyword index holds for a document.

Beside its words, each block is listed under its type, and the first under the document's name and
opening words. None of that is embedded, so a rename costs no vector. A derived block is listed
under its type alone, as its words would be counted twice.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from docmill.blocks import Block
from docmill.search.terms import terms

# No term holds a colon.
NAME, OPENING, TYPE = "name:", "opening:", "type:"
OPENING_TERMS = 300
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


class BlockTerms(NamedTuple):
    words: list[str]
    labels: set[str]
    """They lead to the block, but do not count towards its length."""


def block_terms(name: str, blocks: Sequence[Block]) -> Iterator[BlockTerms]:
    for at, block in enumerate(blocks):
        labels = {TYPE + block.type}
        if at == 0:
            labels |= {NAME + term for term in _name_terms(name)}
            labels |= {OPENING + term for term in islice(_opening(blocks), OPENING_TERMS)}
        own = [] if block.type == "derived" else [*block.heading_path, block.text]
        own.append(block.payload.get("translation", ""))
        yield BlockTerms(terms("\n".join(own)), labels)


def _name_terms(name: str) -> list[str]:
    stem = re.sub(r"[_/]", " ", unquote(name).rpartition(".")[0] or name)
    return terms(f"{stem} {_INNER_CAPITAL.sub(' ', stem)}")


def _opening(blocks: Sequence[Block]) -> Iterator[str]:
    yield from terms(blocks[0].payload.get("title", ""))
    seen: set[str] = set()
    for block in takewhile(lambda block: block.type != "derived", blocks):
        new = [heading for heading in block.heading_path if heading not in seen]
        seen.update(new)
        yield from chain.from_iterable(map(terms, [*new, block.text]))
