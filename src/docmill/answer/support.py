"""Whether a passage says what a sentence claims, judged by their words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from docmill.answer import words
from docmill.answer.passages import Passage, setting
from docmill.answer.sentences import spans
from docmill.results import Hit

# The shares of a claim's content words that its passage, and the one sentence quoted, must hold.
IN_PASSAGE = 0.75
IN_SENTENCE = 0.5
NEGATION_REACH = 4

_CLAUSE_BREAK = re.compile(r";|\b(?:and|but|while|whereas)\b")
_NEGATION = re.compile(
    r"(?:\b(?:no(?!\.\s?\d)|not(?! only| limited)|never|neither|nor|none|nothing|nobody|cannot"
    r"|without(?! limit)|prohibited|forbidden)|n['’]t)\b(?=([^,;:.()]{0,200}))|[不没未無无禁]()",
    re.I,
)
_LINK = re.compile(r"(?:\w{1,20}:)?//[^\s)>\]]*[^\s)>\].,;]|\]\([^)]*\)|<\w[^>]*>")
# One such word turns a sentence round, while nearly all its words still match.
_RIVALS = [
    [set(re.findall(r"\w+", side)) for side in group.split("/")]
    for group in (
        "increase increased increases rose grew higher / decrease decreased decreases fell lower",
        "more above over least minimum / less fewer below under most maximum",
        "before / after",
        "include includes included / exclude excludes excluded",
        "profit gain / loss",
        "must shall required / may optional",
        "thousand thousands / million millions / billion billions",
        "hour hours / day days / week weeks / month months / year years",
    )
]


@dataclass(frozen=True)
class Quote:
    block: Hit
    text: str


def find(claim: str, passage: Passage) -> list[Quote]:
    """The sentences or rows that say what the claim does; none unless all of it is there."""
    whole = "\n".join([setting(passage[0]), *(block.text for block in passage)])
    known, claimed = words.content(whole), words.without_figures(claim)
    if (
        not words.names(claim) <= known
        or len(claimed & known) < IN_PASSAGE * len(claimed)
        or any(link not in whole for link in _LINK.findall(claim))
    ):
        return []
    if quote := _source(claim, passage):
        return [quote]
    clauses = [clause for clause in _CLAUSE_BREAK.split(claim) if words.content(clause)]
    quotes = [quote for clause in clauses if (quote := _source(clause, passage))]
    return quotes if len(quotes) == len(clauses) else []


def _source(claim: str, passage: Passage) -> Quote | None:
    """Only the sentence closest in words may vouch, so a figure cannot be lent by the next."""
    claimed, stated = words.without_figures(claim), words.figures(claim)
    if not claimed and not stated:
        return None
    candidates = [
        (len(claimed & words.content(f"{frame}\n{quote.text}")), quote, frame, lead_in)
        for quote, frame, lead_in in _statements(passage)
    ]
    closest = max((shared for shared, *_ in candidates), default=0)
    if closest < IN_SENTENCE * len(claimed):
        return None
    for shared, quote, frame, lead_in in candidates:
        if (
            shared == closest
            and (claimed & words.content(quote.text) or stated & words.figures(quote.text))
            and stated <= words.figures(f"{frame}\n{_meant(quote, stated)}")
            and not _contradicts(claim, quote.text, lead_in)
        ):
            return quote
    return None


def _statements(passage: Passage) -> Iterator[tuple[Quote, str, str]]:
    """Each sentence or row, with what it is read under: a table's header, or a list's lead-in."""
    lead_in = ""
    for block in passage:
        if block.type == "table":
            header = block.payload.get("caption", ""), *block.payload.get("columns", ())
            frame = "\n".join([setting(block), *header])
            yield from ((Quote(block, row), frame, "") for row in block.text.splitlines())
            continue
        for start, stop in spans(block.text):
            sentence = block.text[start:stop].strip()
            yield Quote(block, sentence), f"{setting(block)}\n{lead_in}", lead_in
            if sentence.endswith(":"):
                lead_in = sentence


def _meant(quote: Quote, stated: set[str]) -> str:
    """A row without the columns of other years than the claim's. Any other quote is whole."""
    headed = [words.figures(name) for name in quote.block.payload.get("columns", ())]
    cells = quote.text.split(" | ")
    named = max((len(stated & years) for years in headed), default=0)
    if len(cells) != len(headed):
        return quote.text
    pairs = zip(cells, headed, strict=True)
    return " | ".join(cell for cell, years in pairs if not years or len(stated & years) == named)


def _contradicts(claim: str, sentence: str, lead_in: str) -> bool:
    said, read = (set(re.findall(r"\w+", text.lower())) for text in (claim, sentence))
    for sides in _RIVALS:
        ours, theirs = ({n for n, side in enumerate(sides) if side & has} for has in (said, read))
        if ours and theirs and not ours <= theirs:
            return True
    claimed, denied = words.content(claim), _denials(claim)
    # A long sentence may deny something that the claim does not speak of.
    bearing = [scope for scope in _denials(sentence) if not scope or scope & claimed]
    # "Visitors shall not:" denies whatever follows it.
    bearing += [set() for scope in _denials(lead_in) if not scope]
    return not (_echoed(denied, bearing) and _echoed(bearing, denied))


def _echoed(denials: list[set[str]], others: list[set[str]]) -> bool:
    return all(any(a & b or not (a and b) for b in others) for a in denials)


def _denials(text: str) -> list[set[str]]:
    """For each negation, the content words just after it."""
    scopes = ((match[1] or "").split()[:NEGATION_REACH] for match in _NEGATION.finditer(text))
    return [words.content(" ".join(scope)) for scope in scopes]
