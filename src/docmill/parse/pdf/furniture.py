"""Labels running headers, footers and page numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from math import inf

from docmill.parse.pdf import marks
from docmill.parse.pdf.model import SAME_SIZE, Block, PageLayout, Style

BAND = 0.14
"""Running text lies within this share of the page's height from its top or bottom."""
MARGIN = 0.08
"""Body text keeps out of this share, so a numbered line there needs no second page to confirm."""
OUTER_BLOCKS = 4
MOST_LINES = 3
REPEATS = 3
PAGE_STEP = 2
"""Left and right pages may have headers of their own."""
DRIFT = 1.5
"""In font sizes: how far a running line may move from page to page."""
SET_APART = 0.8
"""In font sizes: the least space between a page number and the text."""
LARGEST_FOOTER = 1.4
"""In sizes of the body's text."""

_PAGE_NUMBER = re.compile(
    r"[-–—\s]*(?:[Pp]age |PAGE )?(?:(?:[A-Z]-)?\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    r"(?: ?(?:of|/) ?\d{1,4})?[-–—\s]*"
)
_NUMBERED = re.compile(r"\d{1,4} \D.*|.*\D \d{1,3}")
_NUMBER = re.compile(r"(?<!\d)\d{1,5}(?!\d)")

Sighting = tuple[int, Block]


def label(pages: list[PageLayout], body: Style) -> None:
    sightings: defaultdict[str, list[Sighting]] = defaultdict(list)
    for page in pages:
        blocks = [block for block in page.blocks if not block.sideways]
        for block in _outer(blocks):
            if _is_page_number(block, blocks, page, body):
                block.kind = "furniture"
            elif _edge_share(block, page) < BAND and len(blocks) > 1:
                for key in _keys(block, page, body):
                    sightings[key].append((page.number, block))
            elif _ends_short_page(block, blocks, body):
                # A higher number is more likely an invoice's or a record's than the page's.
                for key in _counted_keys(block, page, highest=page.number):
                    sightings[key].append((page.number, block))
    for key, seen in sightings.items():
        for series in _series(seen, anywhere="\0" in key):
            if len({number for number, _ in series}) >= max(
                2, min(REPEATS, (len(pages) + 1) // PAGE_STEP)
            ):
                _label_series([block for _, block in series], body)
    for page in pages:
        _keep_inner_text(page)
        page.blocks.sort(key=partial(_place, page))


def _place(page: PageLayout, block: Block) -> int:
    """Headers come first and footers last, whenever they were drawn."""
    if block.sideways:
        return -1 if block.x1 < MARGIN * page.width else 0
    if block.kind != "furniture":
        return 0
    return -1 if block.y0 < page.height / 2 else 1


def _outer(blocks: list[Block]) -> list[Block]:
    down = sorted(blocks, key=lambda block: block.y0)
    del down[OUTER_BLOCKS:-OUTER_BLOCKS]
    return [
        block
        for block in down
        if block.line_count <= MOST_LINES and block.table is None and not block.picture
    ]


def _edge_share(block: Block, page: PageLayout) -> float:
    return min(block.y1, page.height - block.y0) / page.height


def _stands_out(block: Block, body: Style) -> bool:
    return block.style.size > body.size * (1 + SAME_SIZE)


def _is_page_number(block: Block, blocks: list[Block], page: PageLayout, body: Style) -> bool:
    """A bare number that ends the page or lies in its band, or a numbered line in the margin."""
    share = _edge_share(block, page)
    if _PAGE_NUMBER.fullmatch(block.text):
        if share > MARGIN and block.y0 < page.height / 2 and _stands_out(block, body):
            return False  # The number of a chapter.
        return (share < BAND and _is_outermost(block, blocks, page, 0)) or all(
            other.y1 < block.y0 for other in blocks if other is not block
        )
    return (
        share < MARGIN
        and bool(_NUMBERED.fullmatch(block.text))
        and not (_stands_out(block, body) or marks.ends_sentence(block.text))
        and (bool(block.rows) or not block.style.bold or block.y0 > page.height / 2)
        and _is_outermost(block, blocks, page, SET_APART * block.style.size)
    )


def _is_outermost(block: Block, blocks: list[Block], page: PageLayout, space: float) -> bool:
    others = [other for other in blocks if other is not block and other.shares_column(block)]
    if block.y0 < page.height / 2:
        return all(other.y0 > block.y1 + space for other in others)
    return all(other.y1 < block.y0 - space for other in others)


def _keys(block: Block, page: PageLayout, body: Style) -> Iterator[str]:
    """The text itself, and the text with each of its numbers counted from the page's."""
    yield block.text
    # "Chapter 1", "Chapter 2" and "Chapter 3" may well open pages 1, 2 and 3.
    opens_page = block.y0 < page.height / 2 and not block.rows
    heading_like = opens_page and (_stands_out(block, body) or block.style.bold)
    if not heading_like:
        yield from _counted_keys(block, page)


def _counted_keys(block: Block, page: PageLayout, highest: float = inf) -> Iterator[str]:
    text = block.text
    for number in () if marks.ends_sentence(text) else _NUMBER.finditer(text):
        if int(number[0]) <= highest:
            offset = int(number[0]) - page.number
            yield f"{text[: number.start()]}\0{offset}\0{text[number.end() :]}"


def _ends_short_page(block: Block, blocks: list[Block], body: Style) -> bool:
    """A page printed from HTML has its footer right under its text, wherever that ends."""
    above = [other.y1 for other in blocks if other is not block]
    return (
        block.line_count == 1
        and len(above) > 1
        and max(above) < block.y0 - SET_APART * block.style.size
        and block.style.size < LARGEST_FOOTER * body.size
    )


def _series(seen: list[Sighting], anywhere: bool) -> list[list[Sighting]]:
    """Sightings on pages that follow each other, at one height unless they count the pages."""
    series: list[list[Sighting]] = []
    for number, block in seen:
        for run in series[-2 * OUTER_BLOCKS :]:
            last_number, last = run[-1]
            near = anywhere or abs(last.y0 - block.y0) < DRIFT * block.style.size
            if near and number - last_number <= PAGE_STEP:
                run.append((number, block))
                break
        else:
            series.append([(number, block)])
    return series


def _label_series(blocks: list[Block], body: Style) -> None:
    # A large title that is repeated on the following pages is a heading the first time.
    for block in blocks[1:] if _stands_out(blocks[0], body) else blocks:
        block.kind = "furniture"


def _keep_inner_text(page: PageLayout) -> None:
    """What repeats between the page's own text, such as "(in millions)", is not furniture."""
    text = [block for block in page.blocks if block.kind != "furniture" and not block.sideways]
    top = min((block.y1 for block in text), default=page.height)
    bottom = max((block.y0 for block in text), default=0)
    for block in page.blocks:
        inside = block.kind == "furniture" and top < block.y0 and block.y1 < bottom
        inside = inside and not block.sideways
        if inside and not _PAGE_NUMBER.fullmatch(block.text) and _edge_share(block, page) > MARGIN:
            block.kind = "paragraph"
