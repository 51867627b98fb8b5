"""An answer's text and citations: written by a chat model and checked, or else quoted."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing

from docmill.answer import prompt, sentences, support, words
from docmill.answer.passages import Passage
from docmill.answer.results import Citation
from docmill.answer.support import Quote
from docmill.chat.base import ChatModel

QUOTED_PASSAGES = 3
QUOTE_CHARACTERS = 1_200
# Far more than an answer takes, since a reasoning model spends them on thought too.
ANSWER_TOKENS = 4_000

_MARK = re.compile(rf" ?{sentences.MARK.pattern}")
# No passage can vouch for a bare verdict, and a list's numbers would be taken for figures.
_OPENING = re.compile(r"^(?:[-*•] |\d{1,2}[.)](?: |$)|(?:yes|no)(?:[,.!:] ?|$))+", re.I)
_LOWER_CASE_START = re.compile(r"^[a-z]+(?= )")


class Draft:
    """Only ever grows, since each piece is shown as soon as it is added."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self.text = ""
        self.citations: list[Citation] = []
        self.dropped = 0
        self.abstained = False
        self._on_text = on_text

    def add(self, text: str, quotes: Sequence[Quote] = (), gap: str = " ") -> None:
        marks = "".join(f"[{number}]" for number in dict.fromkeys(map(self._cite, quotes)))
        piece = f"{gap if self.text else ''}{sentences.defused(text)} {marks}".rstrip()
        self.text += piece
        self._on_text(piece)

    def _cite(self, quote: Quote) -> int:
        block = quote.block
        for citation in self.citations:
            if (citation.block_id, citation.quote) == (block.id, quote.text):
                return citation.number
        shared = {name: value for name, value in block if name in Citation.model_fields}
        shared["written_by"] = block.payload.get("written_by")
        number = len(self.citations) + 1
        sheet = block.payload.get("sheet")
        cells = f"{sheet}!{block.payload['range']}" if sheet else None
        self.citations.append(
            Citation(number=number, block_id=block.id, cells=cells, quote=quote.text, **shared)
        )
        return number


def write(draft: Draft, model: ChatModel, question: str, passages: Sequence[Passage]) -> None:
    message = prompt.message(question, passages)
    seen: set[str] = set()
    with closing(model.stream(prompt.INSTRUCTIONS, message, ANSWER_TOKENS)) as pieces:
        for sentence in sentences.arriving(pieces):
            claim = _OPENING.sub("", " ".join(_MARK.sub("", sentence).split()))
            if claim.strip(".*`") == prompt.NO_ANSWER:
                draft.abstained = True
                return
            if claim in seen or not words.content(claim):
                continue
            seen.add(claim)
            if quotes := _sources(claim, sentence, passages):
                draft.add(_LOWER_CASE_START.sub(lambda word: word[0].title(), claim), quotes)
            else:
                draft.dropped += 1


def quote(draft: Draft, question: str, passages: Sequence[Passage]) -> None:
    wanted = words.content(question)
    for passage in passages[:QUOTED_PASSAGES]:
        for block in passage:
            excerpt = _excerpt(block.text, wanted)
            gap = "\n\n" if block is passage[0] else "\n"
            draft.add(f"“{excerpt}”", [Quote(block, excerpt)], gap)


def _sources(claim: str, sentence: str, passages: Sequence[Passage]) -> list[Quote]:
    """From the passages that the model cited and that bear it out, else the first that does."""
    cited = set(map(int, re.findall(r"\d+", " ".join(sentences.MARK.findall(sentence)))))
    named = (passage for number, passage in enumerate(passages, 1) if number in cited)
    if quotes := [quote for passage in named for quote in support.find(claim, passage)]:
        return quotes
    return next(filter(None, (support.find(claim, passage) for passage in passages)), [])


def _excerpt(text: str, wanted: set[str]) -> str:
    """The whole of a short block; of a long one, the run of sentences with most wanted words."""
    bounds = sentences.spans(text)
    held = [wanted & words.content(text[start:stop]) for start, stop in bounds]
    best, most, last = text, -1, 0
    for first, (start, _) in enumerate(bounds):
        last = max(last, first)
        while last + 1 < len(bounds) and bounds[last + 1][1] - start <= QUOTE_CHARACTERS:
            last += 1
        if (count := len(set().union(*held[first : last + 1]))) > most:
            best, most = text[start : bounds[last][1]], count
    return best.strip()
