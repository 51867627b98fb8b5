"""Undoes line breaks, and the hyphens that only they caused."""

import re
import string
from collections.abc import Iterable

from docmill.parse.pdf import marks

SHORTEST_WORD = 3
"""Shorter words, such as "in" and "be", are also common syllables."""
LONGEST_WORD = 60
ONE_LETTER_WORDS = "aàeéioôuy"

_LAST_WORD = re.compile(r"[^\W\d_]+$")
_FIRST_WORD = re.compile(r"[^\W\d_]+")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\u200b\ufeff]|\xad(?!$)")
"""Typesetting programs leave their marks for indents and breaks in the text.

A final soft hyphen stays, since `line_end` needs it to join the next column.
"""
_ODD_LINE_END = re.compile("\n(?<=[^ -~”’]\n)")
_PUNCTUATION = string.punctuation + "“”‘’"


def _bare(token: str) -> str:
    return token.strip(_PUNCTUATION).lower()


class Unwrapper:
    """The document's own words tell "well-/known" from "hyphen-/ated", in any language."""

    def __init__(self, texts: Iterable[str]) -> None:
        tokens: set[str] = set()
        for text in texts:
            # The halves of a broken word must not count as words.
            tokens.update(text.replace("-\n", "\0").split())
        self._words = set(map(_bare, tokens))

    def unwrap(self, text: str) -> str:
        if "-\n" not in text and (text.isascii() or not _ODD_LINE_END.search(text)):
            text = text.replace("\n", " ")
        else:
            *lines, last = text.split("\n")
            text = "".join([*map(self.line_end, lines, [*lines[1:], last]), last])
        return text if text.isprintable() else _CONTROLS.sub("", text)

    def mend_splits(self, heading: str) -> str:
        """Pages printed from HTML may draw a heading's link anchor as a space inside a word."""
        words: list[str] = []
        for word in heading.split(" "):
            if words and word[:1].islower() and self._is_split(_bare(words[-1]), _bare(word)):
                words[-1] += word
            else:
                words.append(word)
        return " ".join(words)

    def _is_split(self, head: str, tail: str) -> bool:
        lone_letter = len(tail) == 1 and tail not in ONE_LETTER_WORDS
        known = head in self._words and tail in self._words and not lone_letter
        return not known and head + tail in self._words

    def line_end(self, line: str, following: str) -> str:
        """The line as it reads when the following one is put right behind it."""
        end = line[-1:]
        if end == "\xad":
            return line[:-1]
        if end in ("-", "‐") and line[-2:-1].isalnum():
            if following.startswith(("and ", "or ")):
                return line + " "
            return line[:-1] if self._is_one_word(line[-LONGEST_WORD:-1], following) else line
        return line if marks.is_unspaced(end) and marks.is_unspaced(following[:1]) else line + " "

    def _is_one_word(self, before: str, after: str) -> bool:
        first, second = _LAST_WORD.search(before), _FIRST_WORD.match(after)
        if not (first and second):
            return False
        head, tail = first[0].lower(), second[0].lower()
        if f"{head}-{tail}" in self._words:
            return False
        if head + tail in self._words:
            return True
        both_words = all(len(w) >= SHORTEST_WORD and w in self._words for w in (head, tail))
        in_compound = before[: first.start()].endswith("-") and head in self._words
        return after[0].islower() and not (both_words or in_compound or first[0].isupper())
