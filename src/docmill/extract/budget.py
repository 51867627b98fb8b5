"""How much fits in a block."""

from collections.abc import Sequence
from dataclasses import dataclass

from docmill.embed.tokens import Tokenizer

# WordPiece counts an overlong word as one unknown token, so length counts as well.
CHARACTERS_A_TOKEN = 6


@dataclass(frozen=True)
class Budget:
    tokenizer: Tokenizer
    target: int
    condensed: bool = False
    """Whether the model is given condensed text."""

    @property
    def tokens(self) -> int:
        return min(self.target, self.tokenizer.window)

    def sizes(self, texts: Sequence[str]) -> list[int]:
        counts = self.tokenizer.count(texts)
        return [max(n, len(t) // CHARACTERS_A_TOKEN) for n, t in zip(counts, texts, strict=True)]

    def size(self, text: str) -> int:
        return self.sizes([text])[0]

    def clip(self, text: str, tokens: int) -> str:
        """Shortens context, such as a heading, that the block's own text holds in full."""
        text = text[: tokens * CHARACTERS_A_TOKEN]
        while (size := self.size(text)) > tokens:
            text = text[: len(text) * tokens // size - 1]
        return text
