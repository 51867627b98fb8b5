"""Embedders by name: `local:MODEL`, `openai:MODEL`, `azure:DEPLOYMENT` or `bedrock:MODEL`."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING

from docmill.embed import hub
from docmill.errors import UsageError

if TYPE_CHECKING:
    from docmill.embed.base import Embedder
    from docmill.settings import Settings

DEFAULT_EMBEDDER = "local:Xenova/all-MiniLM-L6-v2"

BACK_ENDS = {
    "local": "docmill.embed.local:LocalEmbedder",
    "openai": "docmill.embed.openai_api:OpenAIEmbedder",
    "azure": "docmill.embed.openai_api:AzureEmbedder",
    "bedrock": "docmill.embed.bedrock:BedrockEmbedder",
}


def canonical_name(name: str) -> str:
    """The one spelling under which an index records this embedder."""
    back_end, _, model = (part.strip() for part in name.partition(":"))
    back_end = back_end.lower()
    if back_end not in BACK_ENDS or not model:
        accepted = ", ".join(f"{known}:NAME" for known in BACK_ENDS)
        raise UsageError(
            f"{name!r} names no embedder. Use one of {accepted}; for example {DEFAULT_EMBEDDER}."
        )
    return f"{back_end}:{hub.locate(model) if back_end == 'local' else model}"


def load_embedder(name: str, dimensions: int | None, settings: Settings) -> Embedder:
    back_end, _, model = canonical_name(name).partition(":")
    embedder: Embedder = pkgutil.resolve_name(BACK_ENDS[back_end])(model, dimensions, settings)
    return embedder
