"""Tells which blocks are headings."""

import re
from collections import defaultdict
from itertools import pairwise

from docmill.ir import Flag
from docmill.parse import flags
from docmill.parse.pdf import contents, hints, marks, outline
from docmill.parse.pdf.model import Block, Bookmark, PageLayout, Style, main_style, same_size

LARGER = 1.14
"""Text this much larger than the body stands out by size alone."""
SMALLEST = 0.88
"""Bold text below this share of the body's size labels a chart or a table."""
MOST_LINES = 3
MOST_CHARACTERS = 200
SHORT_WORDS = 10
"""A heading with only a weak sign, or with a full stop, has at most this many words."""
LONGEST_STACK = 4
"""More lines than this in one style, with no text between, are a list of contents or names."""
DISPLAY = 1.4
"""Text this much larger than other text is a title to it, even on a picture."""
HEADER_BAND = 0.08
"""Within this share of the page's top, small light text is a header; likewise for footers."""
NUMBER_REACH = 2.0
"""In font sizes: how far a chapter's number may stand from its title."""

_SECTION_NAME = re.compile(
    r"abstract|introduction|background|summary|methods?|results|discussion|conclusions?"
    r"|references|bibliography|acknowledge?ments?|preface|foreword",
    re.IGNORECASE,
)
_BARE_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.?|[IVX]{1,5}\.?")
_WORD = re.compile(r"[^\W\d_]{2}")
_ASIDE_OR_AMOUNT = re.compile(r"[(\[].*[)\]]$|[$€£]", re.DOTALL)
_NOT_IN_A_TITLE = re.compile(r"=|@|☐|☒|://|\.(?: ?\.){3}|,$|;$")
"""Formulas, addresses, contents lines and clauses."""
_DATELINE = re.compile(
    r"(?:(?:for the |as of |at )?[\w\s-]{0,25}\bended\s|as of |at )?"
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d[\d\s,:]*(?:and .*)?",
    re.IGNORECASE,
)
"""The period that a statement covers is set like its title, but names no section."""


def label(pages: list[PageLayout], bookmarks: list[Bookmark], body: Style) -> None:
    by_page = defaultdict(list)
    # A flat list of bookmarks names headings, but says nothing of their levels.
    nested = any(bookmark.level > 1 for bookmark in bookmarks)
    for bookmark in bookmarks:
        by_page[bookmark.page].append(bookmark if nested else bookmark._replace(level=0))
    for page in pages:
        text = [b for b in page.blocks if b.kind in ("paragraph", "list_item") and not b.sideways]
        prose = _page_prose(text, body)
        found = [
            block
            for above, block, below in zip([None, *text], text, [*text[1:], None], strict=False)
            if _reads_as_title(block)
            and not _goes_on_list(above, block)
            and _is_heading(block, below, page, body, prose)
        ]
        for block in _without_stacks(_without_contents(found, page), text):
            block.kind = "heading"
        if found:
            _join_numbers(page)
        if page.number in by_page:
            _label_bookmarked(page, by_page[page.number])
    outline.assign_levels(pages, body)


def doubts(pages: list[PageLayout], body: Style) -> list[Flag]:
    found = [block for page in pages for block in page.blocks if block.kind == "heading"]
    guessed = sum(
        block.style.size < LARGER * body.size
        and block.style.bold <= body.bold
        and outline.numbering(block.text) is None
        for block in found
    )
    return flags.guessed_headings(guessed, len(found), "capitals, typeface or wording")


def _page_prose(text: list[Block], body: Style) -> Style:
    """An attachment may be set in larger type than the document, and then that says nothing."""
    style = main_style([block for block in text if len(block.text) > MOST_CHARACTERS])
    return style if style.size >= LARGER * body.size and not style.bold else body


def _reads_as_title(block: Block) -> bool:
    text = block.text
    return (
        len(text) <= MOST_CHARACTERS
        and block.line_count <= MOST_LINES
        and not block.is_region
        and not text[0].islower()
        and bool(_WORD.search(text))
        and text.count(")") <= text.count("(") + bool(marks.ENUMERATOR.match(text))
        and not (marks.BULLET.match(text) or marks.CAPTION.match(text))
        and not (_ASIDE_OR_AMOUNT.match(text) or _NOT_IN_A_TITLE.search(text))
        and not _DATELINE.fullmatch(text)
    )


def _goes_on_list(above: Block | None, block: Block) -> bool:
    if above is None or block.style.bold or block.style is not above.style:
        return False
    return above.kind == block.kind == "list_item"


def _is_heading(
    block: Block, below: Block | None, page: PageLayout, body: Style, prose: Style
) -> bool:
    if block.hint in hints.HEADINGS or marks.CONTENTS.fullmatch(block.text):
        return True
    size = block.style.size
    if (block.on_picture or block.hint in hints.NO_HEADINGS) and size < DISPLAY * body.size:
        return False
    if block.y1 < HEADER_BAND * page.height and size < body.size and not block.style.bold:
        return False
    if block.y0 > (1 - HEADER_BAND) * page.height and below is None and size < DISPLAY * body.size:
        return False
    if size < SMALLEST * body.size or _is_kicker(block, below, page):
        return False
    return _stands_out(block, below, prose)


def _is_kicker(block: Block, below: Block | None, page: PageLayout) -> bool:
    """A small line that opens the page just above a much larger title names its series or topic."""
    return (
        below is not None
        and below.style.size > DISPLAY * block.style.size
        and 0 < below.y0 - block.y0 < 3 * below.style.size
        and outline.numbering(block.text) is None
        and _reads_as_title(below)
        and all(other.y1 > block.y0 for other in page.blocks)
    )


def _stands_out(block: Block, below: Block | None, body: Style) -> bool:
    style, text = block.style, block.text
    short = len(text.split()) <= SHORT_WORDS
    numbered = outline.numbering(text) is not None
    if text.endswith(".") and not (short or (numbered and block.kind != "list_item")):
        return False
    if style.size >= LARGER * body.size:
        amid_peers = below and below.style == style and len(below.text) > MOST_CHARACTERS
        return not amid_peers and (style.bold or text[-1] != "." or outline.is_title_case(text))
    if not (block.uniform or (numbered and style.bold)):
        return False
    if style.bold and not body.bold:
        return True
    if outline.names_division(text) and (short or outline.is_whole_title(text)):
        return True
    if _SECTION_NAME.fullmatch(text) and below and below.line_count > 1:
        return True
    if marks.CLAUSE.match(text) and outline.is_whole_title(text) and text[-1].isalpha():
        return True
    # The other signs have other uses too, so text must follow such a line.
    if not short or block.line_count > 1 or marks.ends_sentence(text) or below is None:
        return False
    if numbered and block.kind != "list_item" and not text[-1].isdigit():
        return True
    if block.underlined and text.isupper():
        return True
    distinct = (
        text.isupper()
        or block.underlined
        or style.italic > body.italic
        or style.color != below.style.color
        or style.face not in (body.face, below.style.face)
        or (style.size > body.size and not same_size(body, style))
    )
    return distinct and (below.line_count > 1 or marks.ends_sentence(below.text))


def _without_contents(found: list[Block], page: PageLayout) -> list[Block]:
    """In a table of contents, the lines between the entries only name headings."""
    title = next((block for block in found if marks.CONTENTS.fullmatch(block.text)), None)
    if title is None:
        return found
    entries = [
        block
        for block in page.blocks
        if block.kind != "furniture" and (block.is_region or block.text[-1:].isdigit())
    ]
    end = max((block.y1 for block in entries), default=0)
    return [block for block in found if block is title or not title.y0 < block.y0 < end]


def _join_numbers(page: PageLayout) -> None:
    """A chapter's number may stand by itself, above its title or beside it."""
    for number, title in list(pairwise(page.blocks)):
        if title.kind != "heading" and number.kind != "heading":
            continue
        if number.kind == "heading":
            number, title = title, number
        size = number.style.size
        if (
            number.kind == "paragraph"
            and _BARE_NUMBER.fullmatch(number.text)
            and size >= SMALLEST * title.style.size
            and number.y0 < title.y1
            and number.x0 < title.x1
            and max(title.y0 - number.y1, title.x0 - number.x1) < NUMBER_REACH * size
            and number in page.blocks
        ):
            title.text = f"{number.text} {title.text}"
            title.cover(number)
            page.blocks.remove(number)


def _without_stacks(found: list[Block], text: list[Block]) -> list[Block]:
    places = {id(block): place for place, block in enumerate(text)}
    stacks: list[list[Block]] = []
    for block in found:
        last = stacks[-1][-1] if stacks else None
        if last and last.style == block.style and places[id(last)] + 1 == places[id(block)]:
            stacks[-1].append(block)
        else:
            stacks.append([block])
    return [block for stack in stacks if len(stack) <= LONGEST_STACK for block in stack]


def _label_bookmarked(page: PageLayout, bookmarks: list[Bookmark]) -> None:
    """A block that says what a bookmark to its page says is a heading, however it looks."""
    named = defaultdict(list)
    # Those that already look like headings get the first choice.
    for block in sorted(page.blocks, key=lambda block: block.kind != "heading"):
        if len(block.text) <= MOST_CHARACTERS and len(block.rows) <= 1 and block.table is None:
            named[contents.name(block.text)].append(block)
    for bookmark in bookmarks:
        if (name := contents.name(bookmark.title)) and named[name]:
            block = named[name].pop(0)
            block.kind, block.level, block.rows = "heading", bookmark.level, []
