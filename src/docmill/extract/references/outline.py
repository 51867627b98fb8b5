"""The numbered headings, clauses and attachments of a document, and the blocks they open."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from docmill.blocks import Block
from docmill.extract.references.grammar import (
    ATTACHMENT,
    ATTACHMENTS,
    BEFORE_NAME,
    CLAUSES,
    GAP,
    ITEM,
    NAME,
    NUMBER,
    kind_of,
    label,
)

LONGEST_TITLE = 120
OPENING_LINES = 3

# One step of a path such as "Schedule 1.Part 2.14.(1)", or all of "Exhibit A".
_STEP = re.compile(
    r"(?:[A-Z]{4,12}(?: \w{1,6})?\.)??"
    rf"(?P<word>{ATTACHMENT}|(?i:part|chapter|app))(?:{BEFORE_NAME}|(?=\d))"
    r"(?P<name>[A-Z]-?\d{1,2}|\d{1,3}[A-Z]?|[IVX]{2,6}|[A-Z])(?!\w)[\"”'’]?(?P<on>\.(?=\S))?"
)
_CLAUSE = re.compile(
    rf"(?:(?P<word>(?i:{'|'.join(CLAUSES)})|§){BEFORE_NAME}(?P<name>{NAME})"
    rf"|(?P<number>(?>{NUMBER})(?![\w%,/-])|[IVX]{{1,6}}(?=\.\s)))(?P<stop>[.):])?"
    rf"(?P<item> ?{ITEM})?"
)
_ITEM = re.compile(r"\(?(\w{1,4})\)|([a-z])\.\s")
_RUNS_ON = re.compile(rf",|(?:{ITEM})*{GAP}(?:\([^()]{{1,90}}\){GAP})?[a-z]")
_INTRODUCES = re.compile(rf"(?i)(?:follow|attach|enclos|includ|{ATTACHMENT})[^.:]*:$")
_PAGE_NUMBER = re.compile(r"(?:\.{3}|…|\t) ?\d{1,4}$")


class Line(NamedTuple):
    block: int
    start: int
    """In the block's text; -1 for a heading above it."""
    text: str


class Place(NamedTuple):
    block: int
    prominent: bool
    """A heading, or a line that spells out "Section", outranks a bare number."""


class Outline:
    """Labels are kept by scope: the attachment that they stand in, or "" for the body."""

    def __init__(self, title: str, blocks: Sequence[Block]) -> None:
        self.places: dict[tuple[str, str], list[Place]] = {}
        self.openings: set[tuple[int, int]] = set()
        """Where a label stands, which is no reference to itself."""
        self.scopes: list[tuple[int, int, str]] = [(-1, 0, "")]
        self.name = _attachment(title)
        """The attachment that the whole document says it is."""
        self._scope = self._clause = ""
        lines = list(_lines(blocks))
        for at, line in enumerate(lines):
            if len(line.text) > LONGEST_TITLE or not _PAGE_NUMBER.search(line.text):
                self._read(lines, at)

    def find(self, scope: str, name: str) -> int | None:
        """Its block. A bare "3" that opens several lists is none of them."""
        places = self.places.get((scope, name), [])
        places = [place for place in places if place.prominent] or places
        unique = len(places) == 1 or "." in name or "(" in name or name.startswith(ATTACHMENTS)
        return places[0].block if places and unique else None

    def _read(self, lines: list[Line], at: int) -> None:
        line, end = lines[at], 0
        while step := _STEP.match(line.text, end):
            kind, end = kind_of(step["word"]), step.end()
            name = label(kind, step["name"])
            if not step["on"] and line.start >= 0 and _RUNS_ON.match(line.text, end):
                return
            if kind not in ATTACHMENTS:
                self._add(name, line, True, again=not step["on"])
            elif line.start < 0 or step["on"] or _stands_alone(lines, at):
                self._enter(name, line, at)
            else:
                return
            if line.start >= 0:
                self.openings.add((line.block, line.start + step.start("word")))
            if not step["on"]:
                return
        if clause := _CLAUSE.match(line.text, end):
            self._read_clause(line, clause)
        elif self._clause and (item := _ITEM.match(line.text)):
            self._add(f"{self._clause}({(item[1] or item[2]).lower()})", line, False, again=False)

    def _read_clause(self, line: Line, clause: re.Match[str]) -> None:
        name = label("clause", clause["name"] or clause["number"])
        prominent = line.start < 0 or bool(clause["word"] or clause.start())
        if line.start >= 0:
            runs_on = not clause["stop"] and _RUNS_ON.match(line.text, clause.end())
            # "30 days", "2.5 million" and "Section 4 applies" open sentences, not clauses.
            if runs_on and not clause.start() and (clause["word"] or name.count(".") < 2):
                return
            if not (prominent or clause["stop"] or "." in name or len(line.text) < LONGEST_TITLE):
                return
        self.openings.add(line[:2])
        if name != self._clause:
            self._add(name, line, prominent, again=True)
        self._clause = name
        if clause["item"]:
            self._add(name + clause["item"].strip().lower(), line, False, again=False)

    def _enter(self, name: str, line: Line, at: int) -> None:
        if at < OPENING_LINES and not (self.name or self.places):
            self.name = name
        elif name not in (self._scope, self.name):
            self._scope, self._clause = name, ""
            self.scopes.append((line.block, line.start, name))
            self.places.setdefault(("", name), []).append(Place(line.block, line.start < 0))

    def _add(self, name: str, line: Line, prominent: bool, again: bool) -> None:
        places = self.places.setdefault((self._scope, name), [])
        if again or not places:
            places.append(Place(line.block, prominent))


def _lines(blocks: Sequence[Block]) -> Iterator[Line]:
    above: list[str] = []
    for at, block in enumerate(blocks):
        if (path := block.heading_path) != above:
            new = (text for depth, text in enumerate(path, 1) if path[:depth] != above[:depth])
            yield from (Line(at, -1, heading) for heading in new)
            above = path
        if block.type == "table":  # of which only the line that leads in can be a label
            yield Line(at, 0, block.text.partition("\n")[0] if block.text[:1].isalpha() else "")
            yield Line(at, 1, "")
            continue
        start = 0
        for text in block.text.split("\n"):
            yield Line(at, start, text)
            start += len(text) + 1


def _attachment(text: str) -> str | None:
    step = _STEP.match(text)
    kind = kind_of(step["word"]) if step else ""
    return label(kind, step["name"]) if step and kind in ATTACHMENTS else None


def _stands_alone(lines: list[Line], at: int) -> bool:
    """Whether it is a title with something under it, and not one of a list of enclosures."""
    text = lines[at].text
    if len(text) > LONGEST_TITLE or text.endswith((".", ";", ",")) or at + 1 == len(lines):
        return False
    before = lines[at - 1].text if at else ""
    introduced = _INTRODUCES.search(before[-LONGEST_TITLE:]) and not text.isupper()
    neighbours = {_attachment(before), _attachment(lines[at + 1].text)}
    return not introduced and neighbours <= {None, _attachment(text)}
