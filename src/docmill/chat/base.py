"""What a chat back end provides."""

from collections.abc import Generator
from typing import Protocol


class ChatModel(Protocol):
    def stream(
        self, instructions: str, message: str, max_tokens: int
    ) -> Generator[str, None, None]:
        """The reply in pieces. One that breaks off ends in a fault from `docmill.errors`."""
