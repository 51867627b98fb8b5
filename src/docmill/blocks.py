"""Blocks: the pieces of a document that are embedded, indexed and returned by search."""

from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from docmill.ir import Box

BlockType = Literal["prose", "table", "list", "figure", "derived"]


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


BLOCK_LIST = TypeAdapter(list[Block])
