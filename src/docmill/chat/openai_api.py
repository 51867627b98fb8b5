"""OpenAI, Azure OpenAI and the servers that copy their chat completions API."""

from collections.abc import Generator

import openai

from docmill.embed.openai_clients import azure_client, openai_client
from docmill.embed.openai_errors import translate
from docmill.errors import DocmillError, PassingFault
from docmill.settings import Settings

_SILENT_SECONDS = 120
_CONNECT_SECONDS = 5
_RETRIES = 2
_CUT_SHORT = {"length": "reached its token limit", "content_filter": "was stopped by a filter"}
_REWORDED = {
    " Set embedder_max_tokens to what the model reads.": "",
    "embedding model": "chat model",
    "embedder": "chat model",
}


class OpenAIChat:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._base_url = name, settings.chat_base_url

    def stream(
        self, instructions: str, message: str, max_tokens: int
    ) -> Generator[str, None, None]:
        timeout = openai.Timeout(_SILENT_SECONDS, connect=_CONNECT_SECONDS)
        finish = None
        try:
            with (
                self._connect().with_options(max_retries=_RETRIES, timeout=timeout) as client,
                client.chat.completions.create(
                    model=self._name,
                    messages=[
                        {"role": "system", "content": instructions},
                        {"role": "user", "content": message},
                    ],
                    max_completion_tokens=max_tokens,
                    stream=True,
                ) as chunks,
            ):
                # Azure sends its filters' verdicts as chunks with no choice, or with no delta.
                for choice in (choice for chunk in chunks for choice in chunk.choices or ()):
                    finish = choice.finish_reason or finish
                    if choice.delta and choice.delta.content:
                        yield choice.delta.content
        except openai.APIError as error:
            raise _fault(error, self._name) from None
        except (AttributeError, ValueError):
            raise PassingFault(f"The chat model {self._name} sent no valid stream.") from None
        if finish is None or finish in _CUT_SHORT:
            what = _CUT_SHORT.get(finish or "", "broke off")
            raise PassingFault(f"The chat model {self._name} {what}.")

    def _connect(self) -> openai.OpenAI:
        return openai_client(self._base_url)


class AzureChat(OpenAIChat):
    def _connect(self) -> openai.OpenAI:
        return azure_client()


def _fault(error: openai.APIError, name: str) -> DocmillError:
    fault = translate(error, name)
    message = str(fault)
    for embedders, ours in _REWORDED.items():
        message = message.replace(embedders, ours)
    return type(fault)(message)
