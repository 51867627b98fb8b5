"""Embedders by name: `local:MODEL`, `openai:MODEL`, `azure:DEPLOYMENT` or `bedrock:MODEL`."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING

from docmill import plugins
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
    if not (model and (back_end in BACK_ENDS or back_end in plugins.offered(plugins.EMBEDDERS))):
        known = BACK_ENDS | plugins.offered(plugins.EMBEDDERS)
        accepted = ", ".join(f"{kind}:NAME" for kind in known)
        raise UsageError(
            f"{name!r} names no embedder. Use one of {accepted}; for example {DEFAULT_EMBEDDER}."
        )
    return f"{back_end}:{hub.locate(model) if back_end == 'local' else model}"


def load_embedder(name: str, dimensions: int | None, settings: Settings) -> Embedder:
    back_end, _, model = canonical_name(name).partition(":")
    kind = (
        pkgutil.resolve_name(BACK_ENDS[back_end])
        if back_end in BACK_ENDS
        else plugins.load(plugins.EMBEDDERS, back_end)
    )
    embedder: Embedder = kind(model, dimensions, settings)
    return embedder
