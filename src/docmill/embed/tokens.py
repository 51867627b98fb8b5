"""Counting tokens: with a model's own tokenizer, or by estimate where there is none."""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from docmill.errors import UsageError
from docmill.memo import WordMemo

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

# Each match is about one token of OpenAI's encodings, which take digits three at a time and
# never join them to the space before.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]{1,3}|\s{2,8}| (?=[0-9])|[^ ]")
# Characters of three UTF-8 bytes or more (CJK, Indic scripts, emoji) often take two tokens.
_WIDE = re.compile(r"[^\x00-\u07ff]")
_ESTIMATE_ID = "estimate-3"
_MAX_TOKEN_CHARACTERS = 32


@dataclass(frozen=True)
class Tokenizer:
    """`window` is how many tokens of a document's text the model reads.

    `id` changes whenever counts or the window could, and is the same on every machine.
    """

    window: int
    id: str
    file: Path | None = None

    @classmethod
    def estimating(cls, max_tokens: int) -> Tokenizer:
        return cls(max_tokens, f"{_ESTIMATE_ID}/{max_tokens}")

    @classmethod
    def from_file(cls, file: Path, max_tokens: int, prefix: str = "") -> Tokenizer:
        """For a model that reads `max_tokens` in all, special tokens and `prefix` included."""
        window = max_tokens - len(token_ids(file, prefix, special=True))
        digest = hashlib.sha256(file.read_bytes()).hexdigest()[:16]
        return cls(window, f"{digest}/{window}", file)

    def count(self, texts: Sequence[str]) -> list[int]:
        if self.file is None:
            return [_estimate(text) for text in texts]
        return [len(token_ids(self.file, text)) for text in texts]

    def fit_query(self, query: str) -> str:
        """The start of `query` that fits the window, as valid Unicode."""
        query = query[: self.window * _MAX_TOKEN_CHARACTERS].encode(errors="replace").decode()
        if self.count([query])[0] <= self.window:
            return query
        ends = range(1, len(query))
        return query[: bisect_right(ends, self.window, key=lambda n: self.count([query[:n]])[0])]


def token_ids(file: Path, text: str, *, special: bool = False) -> list[int]:
    # A "[SEP]" or "<|endoftext|>" in a document is text, not a signal to the model.
    encoding = _compiled(file).encode(
        text, add_special_tokens=special, encode_special_tokens=True, padding=None, truncation=None
    )
    return encoding.ids


def pair_ids(file: Path, first: str, second: str, length: int) -> tuple[list[int], list[int]]:
    """Token and type ids of two texts read together, the longer one cut until they fit."""
    from tokenizers import Truncation

    encoding = _compiled(file).encode(
        (first, second), encode_special_tokens=True, padding=None, truncation=Truncation(length)
    )
    return encoding.ids, encoding.type_ids


@cache
def _compiled(file: Path) -> CompiledTokenizer:
    import tokenizers

    try:
        return tokenizers.Tokenizer.from_file(file).compile()
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the tokenizer {file}: {error}") from None


def _estimate(text: str) -> int:
    return sum(map(_WORD_TOKENS.__getitem__, text.split(" "))) + text.count("  ") // 4


def _word_tokens(word: str) -> int:
    return len(_PIECE.findall(f" {word}")) + (len(_WIDE.findall(word)) + 1) // 2


_WORD_TOKENS = WordMemo(_word_tokens)
