"""Chat models by name: `openai:MODEL` or `azure:DEPLOYMENT`."""

from __future__ import annotations

import pkgutil
from typing import TYPE_CHECKING

from docmill.errors import UsageError

if TYPE_CHECKING:
    from docmill.chat.base import ChatModel
    from docmill.runtime import Runtime
    from docmill.settings import Settings

BACK_ENDS = {
    "openai": "docmill.chat.openai_api:OpenAIChat",
    "azure": "docmill.chat.openai_api:AzureChat",
}


def chat_model(runtime: Runtime, name: str) -> ChatModel:
    """One for each runtime, so that calls share its connections."""
    if (key := ("chat", name)) not in runtime.cache:
        runtime.cache[key] = load_chat_model(name, runtime.settings)
    model: ChatModel = runtime.cache[key]
    return model


def load_chat_model(name: str, settings: Settings) -> ChatModel:
    back_end, _, model = (part.strip() for part in name.partition(":"))
    if back_end.lower() not in BACK_ENDS or not model:
        accepted = " or ".join(f"{known}:NAME" for known in BACK_ENDS)
        raise UsageError(f"{name!r} names no chat model. Use {accepted}.")
    chat: ChatModel = pkgutil.resolve_name(BACK_ENDS[back_end.lower()])(model, settings)
    return chat
