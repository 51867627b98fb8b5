"""Clients for OpenAI, Azure OpenAI and compatible servers, from the vendors' own variables."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from docmill.errors import Refused

if TYPE_CHECKING:
    import openai

_AZURE_API_VERSION = "2024-10-21"


def openai_client(base_url: str | None = None) -> openai.OpenAI:
    import openai

    key, url = os.environ.get("OPENAI_API_KEY"), base_url or os.environ.get("OPENAI_BASE_URL")
    if not (key or url):
        raise Refused("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a compatible server.")
    # The SDK insists on a key, which a compatible server may not.
    return openai.OpenAI(api_key=key or "none", base_url=url or "https://api.openai.com/v1")


def azure_client() -> openai.OpenAI:
    import openai

    try:
        return openai.AzureOpenAI(
            api_version=os.environ.get("OPENAI_API_VERSION") or _AZURE_API_VERSION,
            azure_endpoint=os.environ["AZURE_OPENAI_ENDPOINT"],
        )
    except (KeyError, openai.OpenAIError):
        raise Refused(
            "Set AZURE_OPENAI_ENDPOINT, and AZURE_OPENAI_API_KEY or AZURE_OPENAI_AD_TOKEN."
        ) from None
