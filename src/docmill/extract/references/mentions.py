"""References as they stand in a text, before anything is known of their targets."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from docmill.extract.references.grammar import (
    ATTACHMENT,
    ATTACHMENTS,
    BEFORE_NAME,
    CLAUSES,
    DIVISIONS,
    GAP,
    ITEM,
    NAME,
    WORD,
    kind_of,
    label,
)

LONGEST_RANGE = 12
LONGEST_LIST = 30
LOOK_BACK = 24

Owner = Literal["unsaid", "here", "main", "outside"]
"""Whose clause it is: "above" says here, "of the RFP" the main document's, "of the Act" outside."""

_STEMS = [word[:7].encode() for word in ATTACHMENTS + DIVISIONS + CLAUSES]
_MAIN = r"(?:(?i:agreement|contract|tender|solicitation|request\sfor\s\w+)|RF[PQI]|ITT)\b"
_LAW = r"(?:Act|Code|Law|Regulations?|Rules|Rulebook|Directive|Statutes?|Standard)\b"
_ONE = rf"(?P<name>{NAME})(?P<items>(?:\.? ?{ITEM}){{0,5}})[\"”'’]?"
_FIRST = re.compile(rf"(?<![^\W_])(?P<word>{WORD}){BEFORE_NAME}{_ONE}")
_JOINT = (
    rf"(?:,?{GAP}(?:and/or|and|or|&){GAP}|,{GAP}|(?P<range>{GAP}(?:to|through){GAP}|[ ]?–[ ]?))"
)
_ASIDE = rf"(?:{_JOINT.replace('?P<range>', '')}(?:{ITEM})+){{0,6}}(?:{GAP}\([^()\n]{{5,90}}\))?"
_NEXT = re.compile(rf"{_ASIDE}{_JOINT}(?:(?P<word>{WORD}){BEFORE_NAME})?[\"“]?{_ONE}")
_AFTER = re.compile(
    rf"""{_ASIDE}\.?,?{GAP}(?:
        (?i:of|to|in){GAP}(?:this{GAP})?(?P<word>{ATTACHMENT}){BEFORE_NAME}(?P<name>{NAME})
      | (?P<main>(?i:of|to|in){GAP}(?i:the|this){GAP}{_MAIN})
      | (?P<here>(?i:above|below|here(?:of|in|to)|(?:of|to|in){GAP}th(?:is|ese))\b)
      | (?P<outside>there(?:of|to)|(?i:of){GAP}|(?:to|under){GAP}(?:the{GAP}|that{GAP})?[A-Z]
            |in{GAP}(?:the{GAP})?(?:[A-Z]{{2}}|(?:(?:[A-Z]\w{{1,20}}|and){GAP}){{1,6}}{_LAW})
            |(?:(?:[–-]{GAP})?{WORD}{GAP}{NAME}(?:{ITEM})*,?{GAP}){{1,3}}
             of{GAP}(?!th(?:is|ese)|the{GAP}{_MAIN}|{ATTACHMENT})
            |[A-Z]{{3,6}}\b(?!{GAP}[A-Z]{{2}})))""",
    re.VERBOSE,
)
_BEFORE = re.compile(
    rf"""(?:\b(?P<word>{ATTACHMENT}){GAP}[\"“]?(?P<name>{NAME})[\"”]?,?|\b(?P<main>{_MAIN})
      | \b(?P<here>[Tt]his)
      | (?P<outside>\b(?:(?!SEE|AND|THIS)[A-Z]{{2,6}}|{_LAW}|(?:19|20)\d\d),?
            |(?:[A-Z]\.){{2}})){GAP}\Z""",
    re.VERBOSE,
)


class Mention(NamedTuple):
    start: int
    kind: str
    name: str
    items: str
    """Such as "(b)(ii)"."""
    owner: Owner
    within: tuple[str, str] | None
    """The kind and name of the attachment in "Section 3 of Attachment B"."""
    doubtful: bool
    """A number inside a range may never have existed, and "its Annex A" may be anyone's."""

    @property
    def label(self) -> str:
        return label(self.kind, self.name)

    @property
    def text(self) -> str:
        within = f" of {self.within[0].title()} {self.within[1]}" if self.within else ""
        return f"{self.kind.title()} {self.name}{self.items}{within}"


def mentions(text: str) -> Iterator[Mention]:
    end = 0
    for start in _starts(text):
        if start < end or not (first := _FIRST.match(text, start)):
            continue
        listed, end = _listed(first)
        after = _AFTER.match(text, end)
        before = _BEFORE.search(text, max(0, start - LOOK_BACK), start)
        said = after or before
        owner: Owner = "unsaid"
        within = None
        if said and said["word"] and listed[0][0] not in ATTACHMENTS:
            within = kind_of(said["word"]), said["name"]
            if said is after:
                end = said.end()
                said = _AFTER.match(text, end)
        if (said and said["outside"]) or (before and before["outside"]):
            owner = "outside"
        elif said and not said["word"]:
            owner = "main" if said["main"] else "here"
        for kind, name, items, implied in listed:
            # In lower case, "schedule 2 meetings" and "the part I like" are ordinary words.
            if first["word"][0].isupper() or kind in CLAUSES or said or _is_letter(name):
                doubtful = implied or text.endswith(" its ", 0, start)
                yield Mention(start, kind, name, items, owner, within, doubtful)


def _starts(text: str) -> list[int]:
    """Looking for each word in bytes is many times as fast as one pattern for them all."""
    folded = text.encode("ascii", "replace").lower()
    starts = [sign.start() for sign in re.finditer("§", text)] if "§" in text else []
    for stem in _STEMS:
        at = folded.find(stem)
        while at >= 0:
            starts.append(at - 3 if folded.endswith(b"sub", 0, at) else at)
            at = folded.find(stem, at + 1)
    return sorted(starts)


def _listed(first: re.Match[str]) -> tuple[list[tuple[str, str, str, bool]], int]:
    """The members of "Sections 2, 4 to 6 and Rule 9", and where the list ends."""
    word, last = first["word"], first
    listed = [(kind_of(word), first["name"], first["items"].strip(". "), False)]
    while len(listed) < LONGEST_LIST and (more := _NEXT.match(first.string, last.end())):
        kind, name = kind_of(more["word"] or word), more["name"]
        plural = word[-1] in "sS" or word == "§§"
        alike = name.isalpha() == last["name"].isalpha() and (plural or "." in name)
        if kind != listed[0][0] or not (more["word"] or alike):
            break
        if more["range"]:
            listed += [(kind, inner, "", kind in CLAUSES) for inner in _between(last["name"], name)]
        listed.append((kind, name, more["items"].strip(". "), False))
        last = more
    return listed, last.end()


def _between(first: str, last: str) -> list[str]:
    if _is_letter(first) and _is_letter(last):
        return list(map(chr, range(ord(first) + 1, ord(last))))[:LONGEST_RANGE]
    (stem, dot, low), (other, _, high) = first.rpartition("."), last.rpartition(".")
    if stem != other or not (low + high).isdecimal() or int(high) - int(low) > LONGEST_RANGE:
        return []
    return [f"{stem}{dot}{number}" for number in range(int(low) + 1, int(high))]


def _is_letter(name: str) -> bool:
    return len(name) == 1 and name.isalpha() and name not in "IVX"
