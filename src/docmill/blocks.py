"""Blocks: the pieces of a document that are embedded, indexed and returned by search."""

from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter

from docmill.ir import Box

BlockType = Literal["prose", "table", "list", "figure", "derived"]
DERIVED_VERSION = 1
"""Raised when a change gives other derived blocks."""


class Block(BaseModel):
    type: BlockType
    text: str
    embedded_text: str
    """What the model reads: the nearest headings, then the text without a table's figures."""
    heading_path: list[str]
    section: int
    """Counts the document's sections; blocks under one heading share it."""
    boxes: list[Box]
    payload: dict[str, Any] = Field(default_factory=dict)

    @property
    def page_start(self) -> int | None:
        return min((box.page for box in self.boxes), default=None)

    @property
    def page_end(self) -> int | None:
        return max((box.page for box in self.boxes), default=None)


class Anchor(NamedTuple):
    """A run of a document's blocks that others in its bundle can refer to."""

    label: str
    start: int
    stop: int
    clauses: dict[str, int]


class Want(NamedTuple):
    """What a document refers to and does not hold. An anchor with any of the labels meets it."""

    name: str
    labels: list[str]


class Links(NamedTuple):
    anchors: list[Anchor]
    wants: list[Want]


BLOCK_LIST = TypeAdapter(list[Block])
