"""What `ask` returns."""

from typing import Literal

from docmill.results import PageBox, Result


class Citation(Result):
    number: int
    """As it stands in the answer, in square brackets."""
    document: str
    uri: str
    version: int
    block_id: str
    heading_path: list[str]
    page_start: int | None
    page_end: int | None
    boxes: list[PageBox]
    cells: str | None
    """A spreadsheet's sheet and range."""
    quote: str
    """The block's own text, letter for letter."""
    written_by: str | None = None
    """The model, if the quote is its description of a picture and not the document's words."""

    @property
    def label(self) -> str:
        """On one line: the document, and the page, cells or section."""
        first, last = self.page_start, self.page_end
        pages = first and (f"page {first}" if first == last else f"pages {first}-{last}")
        place = self.cells or pages or " > ".join(self.heading_path)
        caution = self.written_by and "a model's description of a picture"
        return " ".join(", ".join(filter(None, [self.document, place, caution])).split())


class Answer(Result):
    answered: bool
    answer: str
    citations: list[Citation]
    kind: Literal["written", "quoted", "declined"]
    strength: float
    """Of the evidence, on the scale of `answer_threshold`."""
    dropped: int
    """Sentences of the chat model's that no passage supports, and that were left out."""
    warnings: list[str]
