"""What a chat back end provides."""

from collections.abc import Generator
from typing import NamedTuple, Protocol


class Reply(NamedTuple):
    text: str
    tokens: int
    """Read and written, by the vendor's count. 0 where a server gives none."""
    defect: str | None = None
    """Why the text is not a whole reply. Its tokens are charged all the same."""


class ChatModel(Protocol):
    def stream(
        self, instructions: str, message: str, max_tokens: int
    ) -> Generator[str, None, None]:
        """The reply in pieces. One that breaks off ends in a fault from `docmill.errors`."""

    def complete(
        self, instructions: str, message: str, max_tokens: int, picture: bytes | None = None
    ) -> Reply:
        """`picture` is a PNG or a JPEG."""
