"""Reads a printed table of contents, whose indents say how headings nest where looks do not."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import NamedTuple

from docmill.parse.pdf import marks
from docmill.parse.pdf.model import Block, PageLayout

INDENT = 0.6
"""In font sizes. Numbers that are aligned on the right shift an entry by a digit, which is less."""
WIDEST_INDENT = 12
"""In font sizes. An entry that starts further in than this stands in a second column."""
DEEPEST = 8
"""More indents than this are no outline, but lines set in a shape."""
FEWEST_ENTRIES = 3
"""This many entries must lead to their headings before the contents are believed."""
SHARED_START = 12
"""An entry may go on where its heading ends, or the reverse, after this many letters."""

_NUMBERING = re.compile(r"^(?:(?:item|note|part|chapter|section) )?[\divx]+[a-z]?\b[\d.]*")
_PAGE_NUMBER = re.compile(r"(?<=[\s.…])\d{1,3}$")
"""Four digits are more often the year that ends a line of a long entry."""

_Look = tuple[int, bool, bool, bool]
Headings = list[tuple[int, Block]]
"""Each with the number of its page."""


@dataclass(slots=True, eq=False)
class Entry:
    name: str
    x0: float
    parents: list["Entry"]
    listed_on: int
    page: int = 0
    """As printed."""
    heading: Block | None = None

    def tier(self, look: _Look) -> int:
        return sum(_look(above.heading) == look for above in self.parents if above.heading)

    def is_outside_group_of(self, other: "Entry") -> bool:
        """Margins differ from page to page, so only indents on one page are compared."""
        return self.listed_on == other.listed_on and any(
            parent not in self.parents for parent in other.parents
        )


class Place(NamedTuple):
    entry: Entry | None = None
    tier: int | None = None
    """The heading's depth among those set like it, if the contents nest such headings."""


def name(text: str) -> str:
    """Bookmarks and entries differ from their headings in case, punctuation and numbering."""
    text = " ".join(text.casefold().split())
    return "".join(filter(str.isalnum, _NUMBERING.sub("", text))) or text


def places(pages: list[PageLayout], headings: Headings) -> dict[int, Place]:
    """By the id of each heading's block."""
    entries = _entries(pages, headings)
    if not any(entry.parents for entry in entries):
        return {}
    offset = _page_offset(entries, headings)
    if offset is None:
        return {}
    listed = _link(entries, headings, offset)
    lowest: Counter[_Look] = Counter()
    for entry in entries:
        if entry.heading:
            look = _look(entry.heading)
            lowest[look] = max(lowest[look], entry.tier(look))
    reworded = {entry.page + offset: entry for entry in reversed(entries) if not entry.heading}
    numbers = [entry.page + offset for entry in entries]
    covered = range(min(numbers), max(numbers) + 1)
    found = {}
    for page, block in headings:
        own, look, tier = listed.get(id(block)), _look(block), None
        if lowest[look] and page in covered:
            # Contents leave out no main section: a heading that no entry leads to is a minor one.
            lead = own or reworded.pop(page, None)
            tier = lead.tier(look) if lead else lowest[look]
        found[id(block)] = Place(own, tier)
    return found


def _look(block: Block) -> _Look:
    return round(block.style.size), block.style.bold, block.style.italic, block.text.isupper()


def _entries(pages: list[PageLayout], headings: Headings) -> list[Entry]:
    """Those on the page with the first title of contents, and on the pages that go on with them."""
    start = next((page for page, block in headings if marks.CONTENTS.fullmatch(block.text)), None)
    if start is None:
        return []
    read = (_read(page) for page in pages if page.number >= start)
    return list(chain.from_iterable(takewhile(bool, read)))


def _read(page: PageLayout) -> list[Entry]:
    """Nothing, unless most of the page's lines are one column of entries."""
    blocks = [block for block in page.blocks if block.kind != "furniture" and not block.sideways]
    lines = [line for block in blocks for line in block.rows or [block]]
    entries: list[Entry] = []
    path: list[Entry] = []
    waiting: list[Entry] = []
    starts = []
    for line in lines:
        while path and line.x0 < path[-1].x0 + INDENT * line.style.size:
            path.pop()
        if len(path) > DEEPEST:
            return []
        entry = Entry(name(_PAGE_NUMBER.sub("", line.text)), line.x0, path[:], page.number)
        path.append(entry)
        # A group's title, or the start of a long entry, leads where the next number does.
        waiting.append(entry)
        if number := _PAGE_NUMBER.search(line.text):
            for entry in waiting:
                entry.page = int(number[0])
            entries += waiting
            waiting = []
            starts.append(line.x0)
    if 2 * len(starts) <= len(lines):
        return []
    return entries if max(starts) - min(starts) < WIDEST_INDENT * lines[-1].style.size else []


def _page_offset(entries: list[Entry], headings: Headings) -> int | None:
    """How far printed page numbers lag the true ones, by the titles that only one heading has."""
    pages = defaultdict(list)
    for page, block in headings:
        pages[name(block.text)].append(page)
    votes = Counter(pages[e.name][0] - e.page for e in entries if len(pages[e.name]) == 1)
    return next((lag for lag, count in votes.most_common(1) if count >= FEWEST_ENTRIES), None)


def _link(entries: list[Entry], headings: Headings, offset: int) -> dict[int, Entry]:
    """Gives each entry its heading, and returns the entries by the ids of those."""
    free = defaultdict(list)
    for page, block in headings:
        free[page - offset].append((name(block.text), block))
    listed = {}
    for agree in (str.__eq__, _starts_alike):
        for entry in entries:
            for title, block in free[entry.page]:
                if not entry.heading and id(block) not in listed and agree(entry.name, title):
                    entry.heading, listed[id(block)] = block, entry
    return listed


def _starts_alike(a: str, b: str) -> bool:
    return min(len(a), len(b)) >= SHARED_START and (a.startswith(b) or b.startswith(a))
