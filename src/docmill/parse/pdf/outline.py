"""Gives headings their levels: by bookmarks, else by numbering, else by looks and the contents."""

import re
from itertools import pairwise
from typing import NamedTuple

from docmill.parse.pdf import contents, marks
from docmill.parse.pdf.model import Block, PageLayout, Style, same_size

PAGE_TOP = 0.2
CENTRED_WITHIN = 0.035
"""As a share of the page's width."""
CENTRED_INSET = 0.2
"""A centred line starts at least this share of the width in; a full line is not centred."""

_DIVISIONS = {"part": 0, "chapter": 1, "appendix": 1, "annex": 1, "item": 2, "article": 3}
_DIVISIONS |= {"exhibit": 0, "section": 5, "note": 5}
_TOP, _ITEM, _NOTES, _ROMAN, _DECIMAL = 0, 2, 4, 6, 7
TITLE_WORDS = 16
_DIVISION = re.compile(rf"(?i:({'|'.join(_DIVISIONS)}))\s+(?:\d+[A-Z]?(?:\.\d+)*|[IVXL]+|[A-Z])\b")
_SECTION = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[A-Z](?:\.\d{1,2})+)\.?\s+(?=[^\W\da-z])")
_ROMAN_SECTION = re.compile(r"[IVX]{1,5}\.\s")
# Financial reports have these parts, which are seldom set in a way that shows their rank.
_NOTES_TITLE = re.compile(r"notes to (?:\w+\s+){0,4}financial\s+statements", re.IGNORECASE)
_REPORT = re.compile(
    r"report of (?:independent|management)|independent auditor|management.s report", re.IGNORECASE
)
_SIGNATURES = re.compile(r"signatures?", re.IGNORECASE)
_PART = re.compile(r"part\s+([IVX]+|\d+)\b", re.IGNORECASE)
_CODE = re.compile(r"[A-Z]+-?\d\S*")
"""A name such as "COVID-19" is in capitals at any rank."""


class _Heading(NamedTuple):
    block: Block
    bookmark: int
    """The level of its bookmark, or 0."""
    rank: int | None
    emphasis: tuple[bool, ...]
    page: int
    place: contents.Place


def numbering(text: str) -> int | None:
    """The rank of a heading's kind of number: "Part I" is above "Item 2", "3." and "3.1"."""
    if division := _DIVISION.match(text):
        return _DIVISIONS[division[1].casefold()]
    if section := _SECTION.match(text):
        return _DECIMAL + section[1].count(".")
    return _ROMAN if _ROMAN_SECTION.match(text) else None


def names_division(text: str) -> bool:
    """As "Item 4. Controls" does, and "Note 4 explains this" or "Part II ... 17" does not."""
    division = _DIVISION.match(text)
    if not division:
        return False
    title = text[division.end() :].lstrip(" .:-–—")
    return not title or (title[0].isupper() and not title[-1].isdigit())


def is_whole_title(text: str) -> bool:
    """As "Item 4. Mine Safety Disclosures." is, and a numbered clause's first sentence is not."""
    words = text.split()
    return 2 < len(words) <= TITLE_WORDS and is_title_case(text)


def is_title_case(text: str) -> bool:
    return not any(word[0].islower() for word in text.split() if len(word) > len("with"))


def assign_levels(pages: list[PageLayout], body: Style) -> None:
    headings = [(p.number, block) for p in pages for block in p.blocks if block.kind == "heading"]
    places = _places_in_contents(pages, headings)
    untitled = _untitled_first_part(headings)
    path: list[_Heading] = []
    for page in pages:
        for before, block in pairwise([None, *page.blocks]):
            if block is None or block.kind != "heading":
                continue
            rank, emphasis = _rank(block, page, path), _emphasis(block, page, body)
            place = places.get(id(block), contents.Place())
            heading = _Heading(block, block.level, rank, emphasis, page.number, place)
            if heading.rank == _NOTES and not block.level and _holds(path[:-1], _NOTES):
                block.kind = "furniture"  # It is repeated over a note that goes on.
                continue
            if (closed := _closed_report(heading, path)) is not None:
                del path[closed:]
            elif rank == _ITEM and id(block) in untitled and _opens_with_cover(path, heading):
                del path[1:]  # The title stands in for the part, so that all items are level.
            elif not (path and path[-1].block is before and _is_subtitle(heading, path[-1])):
                del path[_depth(heading, path) :]
            del path[_left_group(heading, path) :]
            path.append(heading)
            block.level = len(path)


def _untitled_first_part(headings: contents.Headings) -> set[int]:
    """The ids of the headings before "Part II", if no "Part I" is printed."""
    for at, (_, block) in enumerate(headings):
        if part := _PART.match(block.text):
            return {id(b) for _, b in headings[:at]} if part[1].upper() in ("II", "2") else set()
    return set()


def _places_in_contents(
    pages: list[PageLayout], headings: contents.Headings
) -> dict[int, contents.Place]:
    """Bookmarks and numbers say more than indents, so the contents only place other headings."""
    if any(block.level for _, block in headings):
        return {}
    plain = [(page, block) for page, block in headings if numbering(block.text) is None]
    return contents.places(pages, plain)


def _left_group(heading: _Heading, path: list[_Heading]) -> int:
    """A heading closes those that the contents list in another group, however small it is."""
    if entry := heading.place.entry:
        for at, above in enumerate(path):
            if above.place.entry and entry.is_outside_group_of(above.place.entry):
                return at
    return len(path)


def _opens_with_cover(path: list[_Heading], heading: _Heading) -> bool:
    if heading.bookmark or not path or _holds_no_sections(path[0].block.text):
        return False
    return path[0].page == 1 and path[0].rank is None


def _holds(path: list[_Heading], rank: int) -> bool:
    return any(heading.rank == rank for heading in path)


def _rank(block: Block, page: PageLayout, path: list[_Heading]) -> int | None:
    if block.text.casefold().startswith("exhibit") and block.y0 > PAGE_TOP * page.height:
        return None  # An attachment opens a page; elsewhere the word names a table or a chart.
    if _NOTES_TITLE.match(block.text):
        return _NOTES
    if _SIGNATURES.fullmatch(block.text) and _holds(path, _ITEM):
        return _TOP
    return numbering(block.text)


def _closed_report(heading: _Heading, path: list[_Heading]) -> int | None:
    """The auditor's report, each statement and the notes follow one another as equals."""
    text = heading.block.text
    is_statement = marks.STATEMENT.match(text) and not _holds(path, _DIVISIONS["note"])
    if heading.bookmark or not (is_statement or heading.rank == _NOTES or _REPORT.match(text)):
        return None
    for at, above in enumerate(path):
        if (
            above.rank == _NOTES
            or _REPORT.match(above.block.text)
            or marks.STATEMENT.match(above.block.text)
        ):
            if any(inner.bookmark for inner in path[at + 1 :]):
                return None
            # The company's name over a statement is not over the notes as well.
            holder = path[max(at - 1, 0)]
            named = at and holder.page == above.page and holder.rank is None and not holder.bookmark
            return at - 1 if named and heading.rank == _NOTES else at
    return None


def _is_subtitle(heading: _Heading, above: _Heading) -> bool:
    """A heading right below its like must not close it, or no text would carry the first."""
    if heading.bookmark or heading.rank is not None:
        return False
    bare_number = _DIVISION.fullmatch(above.block.text.rstrip(".:"))
    if bare_number or _is_larger(above, heading):
        return True
    return not _is_larger(heading, above) and heading.emphasis <= above.emphasis


def _emphasis(block: Block, page: PageLayout, body: Style) -> tuple[bool, ...]:
    centred = (
        abs(block.x0 + block.x1 - page.width) < 2 * CENTRED_WITHIN * page.width
        and block.x0 > CENTRED_INSET * page.width
    )
    capitals = block.text.isupper() and not _CODE.fullmatch(block.text)
    large = block.style.size > body.size and not same_size(block.style, body)
    return (
        capitals and (centred or large),
        block.style.bold,
        capitals,
        centred,
        not block.style.italic,
    )


def _depth(heading: _Heading, path: list[_Heading]) -> int:
    """How many of the open headings stay open above this one."""
    if heading.bookmark:
        parents = [i for i, above in enumerate(path) if 0 < above.bookmark < heading.bookmark]
        return parents[-1] + 1 if parents else 0
    depth = len(path)
    if marks.CONTENTS.fullmatch(heading.block.text):
        return sum(above.page == heading.page or _is_division(above) for above in path[:1])
    if heading.rank is not None:
        for at, above in enumerate(path):
            if above.rank == heading.rank and (
                _is_division(above) or not _is_larger(above, heading)
            ):
                return at
        # "Item 8" closes a note, whatever plain headings are open within that.
        lower = (at for at, above in enumerate(path) if (above.rank or 0) > heading.rank)
        depth = next(lower, depth) if _is_division(heading) else depth
    while depth and not _outranks(path[depth - 1], heading):
        depth -= 1
    return depth


def _is_larger(a: _Heading, b: _Heading) -> bool:
    return a.block.style.size > b.block.style.size and not same_size(a.block.style, b.block.style)


def _outranks(above: _Heading, heading: _Heading) -> bool:
    if above.rank is not None and heading.rank is not None and above.rank != heading.rank:
        return above.rank < heading.rank
    if heading.rank in (_TOP, _ITEM) and above.page < heading.page and not above.bookmark:
        return False  # The lines of a cover hold no parts.
    if above.page < heading.page and _holds_no_sections(above.block.text):
        return False
    if above.rank in (_TOP, _ITEM) and heading.rank is None:
        return True
    if _is_larger(heading, above):
        return False
    if above.bookmark or _is_larger(above, heading):
        return True
    # "Item 7" holds the plain headings after it, whereas "References" is a peer of "5 Results".
    if _is_division(above) != _is_division(heading):
        return _is_division(above)
    upper, lower = above.place.tier, heading.place.tier
    if above.emphasis == heading.emphasis and upper is not None and lower is not None:
        return upper < lower
    return above.emphasis > heading.emphasis


def _holds_no_sections(title: str) -> bool:
    return bool(_SIGNATURES.fullmatch(title) or marks.CONTENTS.fullmatch(title))


def _is_division(heading: _Heading) -> bool:
    return heading.rank is not None and heading.rank < _ROMAN
