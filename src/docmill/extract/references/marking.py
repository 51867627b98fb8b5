"""Writes references and labels into blocks' payloads. Both go by name and not by position,
since later stages may add blocks."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NotRequired, TypedDict

from docmill.blocks import Block
from docmill.extract.references.grammar import ATTACHMENTS, CLAUSES, label
from docmill.extract.references.mentions import Mention, mentions
from docmill.extract.references.outline import Outline
from docmill.ir import Flag

MOST_IN_A_BLOCK = 50
FAULT = "references_fault"
MAIN = "main"

# "Exhibit 10.1", "Exhibit 3(i)" and "Schedule 13D" are as often a public form as an enclosure.
_ENCLOSURE = re.compile(r"\w+ (?:[a-z]\d{0,2}|\d{1,2})")
_BARE_NUMBER = re.compile(r"\d(?<![\w.]\d)[\d.]*+")


class Mark(TypedDict):
    text: str
    scope: str
    """An attachment's label, "" for this document's body, or `MAIN` for the one it belongs to."""
    clause: str
    missing: NotRequired[str]
    """What to flag if no target turns up. Left out where that would be a guess."""


def mark(title: str, blocks: Sequence[Block]) -> None:
    """A fault here is noted on the first block, and becomes a flag."""
    try:
        _Marker(title, blocks).write()
    except Exception as error:
        blocks[0].payload[FAULT] = type(error).__name__


def flags(blocks: Sequence[Block]) -> list[Flag]:
    fault = blocks[0].payload.get(FAULT) if blocks else None
    detail = f"Its cross-references could not be read ({fault})."
    return [Flag(kind="unread_references", detail=detail)] if fault else []


class _Marker:
    def __init__(self, title: str, blocks: Sequence[Block]) -> None:
        self.blocks, self.outline = blocks, Outline(title, blocks)
        self.found = [
            (at, mention)
            for at, block in enumerate(blocks)
            for mention in mentions(block.text)
            if (at, mention.start) not in self.outline.openings
        ]
        self.depths = Counter(
            name.count(".")
            for _, name in self.outline.places
            if name[0].isdigit() and "(" not in name
        )
        self.outside = Counter(m.kind for _, m in self.found if m.owner == "outside")
        self.inside = Counter(
            m.kind
            for _, m in self.found
            if m.owner != "outside" and ("", m.label) in self.outline.places
        )
        self._numbers: Counter[str] | None = None

    def write(self) -> None:
        for scope, name in self.outline.places:
            if (at := self.outline.find(scope, name)) is not None:
                self.blocks[at].payload.setdefault("labels", []).append(f"{scope}/{name}")
        if self.outline.name:
            self.blocks[0].payload["attachment"] = self.outline.name
        scopes = self.outline.scopes
        for at, mention in self.found:
            scope = scopes[bisect_right(scopes, (at, mention.start, "~")) - 1][2]
            if mention.owner == "outside" or not (made := self._mark(mention, scope)):
                continue
            # A cell's "Schedule 2" may be anything.
            if mention.doubtful or self.blocks[at].type == "table":
                made.pop("missing", None)
            marks = self.blocks[at].payload.setdefault("references", [])
            if len(marks) < MOST_IN_A_BLOCK and made not in marks:
                marks.append(made)

    def _mark(self, mention: Mention, scope: str) -> Mark | None:
        if mention.kind in ATTACHMENTS:
            return self._attachment(mention, (mention.kind, mention.name), "")
        if mention.within:
            return self._attachment(mention, mention.within, mention.label)
        unsaid, plain = mention.owner == "unsaid", "." not in mention.name
        # Where "section" mostly means a statute's, a bare "section 5" does too.
        if unsaid and plain and self.outside[mention.kind] > self.inside[mention.kind]:
            return None
        scopes = [""] if mention.owner == "main" else list(dict.fromkeys([scope, ""]))
        held = [(s, name) for s in scopes if (name := self._held(mention, s))]
        if len(held) > 1 and unsaid and mention.kind != "paragraph":
            return None  # both the attachment and the body have one
        if mention.owner == "main":
            made = Mark(text=mention.text, scope=MAIN, clause=mention.label)
        else:
            made = Mark(text=mention.text, scope="", clause=mention.label)
        if held:
            made["clause"] = held[0][1]
            made["scope"] = made["scope"] or held[0][0]
            return made if self.outline.find(*held[0]) is not None else None
        if any((s, mention.label) in self.outline.places for s in scopes):
            return None
        if self._surely_absent(mention):
            made["missing"] = f"{mention.kind.title()} {mention.name}"
        return made

    def _attachment(self, mention: Mention, which: tuple[str, str], clause: str) -> Mark:
        scope, places = label(*which), self.outline.places
        whole, _, part = scope.partition(".")
        if part and ("", whole) in places:  # "Appendix 7.3" is a clause of Appendix 7
            number = scope.partition(" ")[2]
            held = (name for name in (number, f"a{number}", part) if (whole, name) in places)
            scope, clause = whole, next(held, "")
        made = Mark(text=mention.text, scope=scope, clause=clause)
        foreign = mention.owner == "unsaid" and self.outside[which[0]] > self.inside[which[0]]
        if _ENCLOSURE.fullmatch(scope + ("" if clause else mention.items)) and not foreign:
            made["missing"] = f"{which[0].title()} {which[1]}"
        return made

    def _held(self, mention: Mention, scope: str) -> str | None:
        """The label that the scope has for it: "7(b)" if that is marked, or else "7"."""
        places, name = self.outline.places, mention.label
        if mention.kind == "chapter" and (scope, name) not in places:
            name = name.partition(" ")[2]
            return name if (scope, f"{name}.1") in places else None
        if mention.kind == "paragraph" and "." not in name and (scope, f"{name}.1.1") in places:
            return None  # that is a whole chapter
        if self.outline.find(scope, name) is None:
            return None
        item = name + "".join(mention.items.lower().partition(")")[:2])
        return item if (scope, item) in places else name

    def _surely_absent(self, mention: Mention) -> bool:
        """The document numbers its clauses this way, and the number is nowhere but in references:
        not even inside a paragraph, where a poor conversion may have left the clause."""
        name, depth = mention.label, mention.label.count(".")
        if mention.kind not in CLAUSES or not name[0].isdigit() or self.depths[depth] < 2:
            return False
        outside, beside = self.outside[mention.kind], self._beside(name)
        if not beside and len(name.partition(".")[0]) > 2:
            return False  # "Section 409" of a memo with five
        own_word = depth and beside and self.inside[mention.kind] > 2 * outside
        if mention.owner == "unsaid" and not (own_word if outside else beside or depth):
            return False
        if self._numbers is None:
            texts = (text for block in self.blocks for text in (block.text, *block.heading_path))
            numbers = (n.rstrip(".") for text in texts for n in _BARE_NUMBER.findall(text))
            self._numbers = Counter(numbers)
            self._numbers.subtract(m.label for _, m in self.found)
            self._numbers.update(name.rpartition(".")[0] for _, name in self.outline.places)
        return self._numbers[name] <= 0

    def _beside(self, name: str) -> bool:
        """Whether the clause above it, or the one before it, exists."""
        parent, _, last = name.rpartition(".")
        near = parent or (str(int(last) - 1) if last.isdecimal() else "")
        return ("", near) in self.outline.places
