"""Remembering what a function makes of each word, which recur far more often than texts do."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MOST_WORDS = 100_000
LONGEST_WORD = 40


class WordMemo(dict[str, T]):
    """Unlike `lru_cache` it passes over long words: a paragraph of Chinese is one."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        result = self._function(word)
        if len(self) >= MOST_WORDS:
            self.clear()
        if len(word) <= LONGEST_WORD:
            self[word] = result
        return result
