"""What a caller asks of search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args
from uuid import UUID

from docmill.blocks import BlockType
from docmill.errors import UsageError
from docmill.names import checked, checked_roles

Mode = Literal["hybrid", "vector", "keyword"]

MOST_HITS = 1_000
MOST_NEIGHBOURS = 5
LONGEST_QUERY = 10_000


@dataclass(frozen=True)
class Query:
    text: str
    k: int = 8
    tenant: str = "default"
    roles: Sequence[str] = ()
    mode: Mode = "hybrid"
    documents: Sequence[str | UUID] = ()
    """Only these, by name, URI or id."""
    path: str | None = None
    """Only documents in this folder below their source, or matching this pattern with `*`."""
    types: Sequence[str] = ()
    neighbours: int = 0
    """How many blocks on each side of a hit come with it."""
    ef_search: int | None = None

    def __post_init__(self) -> None:
        checked("tenant", self.tenant)
        object.__setattr__(self, "roles", checked_roles(self.roles))
        object.__setattr__(self, "text", self.text.encode(errors="replace").decode())
        if not all(1 <= n <= MOST_HITS for n in (self.k, self.ef_search) if n is not None):
            raise UsageError(f"k and ef_search must be from 1 to {MOST_HITS}.")
        if not 0 <= self.neighbours <= MOST_NEIGHBOURS:
            raise UsageError(f"neighbours must be from 0 to {MOST_NEIGHBOURS}.")
        if len(self.text) > LONGEST_QUERY:
            raise UsageError(f"A query may have {LONGEST_QUERY} characters at most.")
        if self.mode not in get_args(Mode):
            raise UsageError(f"The mode must be one of {', '.join(get_args(Mode))}.")
        if not set(self.types) <= set(get_args(BlockType)):
            raise UsageError(f"A type must be one of {', '.join(get_args(BlockType))}.")
        if isinstance(self.documents, str):
            raise UsageError("documents must be a list of names.")
        names = [*map(str, self.documents), self.path or ""]
        if any(c == "\x00" or "\ud800" <= c <= "\udfff" for name in names for c in name):
            raise UsageError("A document's name or path holds a character that none can have.")
