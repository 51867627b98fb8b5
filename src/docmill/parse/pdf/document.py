"""The steps that need every page: what repeats, what stands out, and what runs on."""

from collections.abc import Iterable

from docmill import ir
from docmill.parse import flags
from docmill.parse.pdf import (
    decorations,
    doubts,
    elements,
    figures,
    furniture,
    headings,
    hints,
    layout,
    margins,
    marks,
    tables,
)
from docmill.parse.pdf.model import Bookmark, PageContent, PageLayout, Style, main_style

NOTE_SIZE = 0.93
"""A footnote is at most this share of the size of the text above it."""


def build(contents: Iterable[PageContent], bookmarks: list[Bookmark], title: str) -> ir.Document:
    document = ir.Document(format="pdf", title=title)
    pages, unread = [], []
    for content in contents:
        pages.append(_arrange(content))
        document.pages.append(_page(content))
        if _shows_only_pictures(content):
            unread.append(content.number)
    body = _body_style(pages)
    furniture.label(pages, body)
    for page in pages:
        _label_footnotes(page, body)
        figures.caption_tables(page)
    headings.label(pages, bookmarks, body)
    if not bookmarks:
        document.flags += headings.doubts(pages, body)
    figures.place_uncaptioned(pages)
    document.elements = tables.join_continued(elements.build(pages))
    if unread:
        document.flags.append(_unread_flag(unread))
    return document


def _arrange(content: PageContent) -> PageLayout:
    line_numbers = margins.take_line_numbers(content)
    decorations.spell_signs(content)
    decorations.type_bullets(content)
    page = layout.arrange(content)
    if content.second_opinion and doubts.is_doubtful(page, content):
        content.second_opinion(content)
        page = layout.arrange(content)
    decorations.mark_underlined(page.blocks, content)
    if content.regions:
        hints.apply(page, content.regions)
    figures.find(page, content)
    page.blocks += line_numbers
    return page


def _page(content: PageContent) -> ir.Page:
    width, height = content.width, content.height
    if content.turns % 2:
        width, height = height, width
    return ir.Page(
        number=content.number,
        width=width,
        height=height,
        ocr_confidence=content.ocr_confidence,
        layout_model=content.regions is not None,
    )


def _shows_only_pictures(content: PageContent) -> bool:
    return not (content.runs or content.asides) and bool(content.images or content.curves)


def _unread_flag(numbers: list[int]) -> ir.Flag:
    named = flags.named(numbers)
    return ir.Flag(kind="no_text", detail=f"pages with pictures or drawings but no text: {named}")


def _body_style(pages: list[PageLayout]) -> Style:
    """The style of the prose, even where tables in smaller type hold more characters."""
    blocks = [block for page in pages for block in page.blocks]
    prose = [block for block in blocks if not block.is_region]
    return main_style(prose or blocks)


def _label_footnotes(page: PageLayout, body: Style) -> None:
    """Small text that starts with a mark and ends the page or a table, or has a raised mark."""
    small = NOTE_SIZE * body.size
    text = [block for block in page.blocks if block.kind != "furniture" and not block.sideways]
    large = [block for block in text if block.style.size > small]
    for before, block in zip([None, *text], text, strict=False):
        if block.style.size > small or block.is_region or not marks.NOTE_MARK.match(block.text):
            continue
        at_foot = block.y1 > page.height / 2 and not any(
            other.y0 > block.y0 and other.shares_column(block) for other in large
        )
        under_table = before is not None and before.kind in ("table", "footnote")
        if ((at_foot or under_table) and not block.style.bold) or block.text[
            0
        ] in marks.RAISED_DIGITS:
            block.kind = "footnote"
