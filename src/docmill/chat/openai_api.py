"""OpenAI, Azure OpenAI and the servers that copy their chat completions API."""

from base64 import b64encode
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property

import openai
from openai.types.chat import ChatCompletionContentPartParam, ChatCompletionMessageParam

from docmill.chat.base import Reply
from docmill.embed.openai_clients import azure_client, openai_client
from docmill.embed.openai_errors import Role, translate
from docmill.errors import PassingFault
from docmill.settings import Settings

_SILENT_SECONDS = 120
_CONNECT_SECONDS = 5
_RETRIES = 2
_ROLE = Role("chat model", "chat model")
_CUT_SHORT = {"length": "reached its token limit", "content_filter": "was stopped by a filter"}


class OpenAIChat:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._base_url = name, settings.chat_base_url

    def stream(
        self, instructions: str, message: str, max_tokens: int
    ) -> Generator[str, None, None]:
        finish = None
        with (
            self._translated("stream"),
            self._client.chat.completions.create(
                model=self._name,
                messages=_messages(instructions, message),
                max_completion_tokens=max_tokens,
                stream=True,
            ) as chunks,
        ):
            # Azure sends its filters' verdicts as chunks with no choice, or with no delta.
            for choice in (choice for chunk in chunks for choice in chunk.choices or ()):
                finish = choice.finish_reason or finish
                if choice.delta and choice.delta.content:
                    yield choice.delta.content
        if defect := self._defect(finish):
            raise PassingFault(defect)

    def complete(
        self, instructions: str, message: str, max_tokens: int, picture: bytes | None = None
    ) -> Reply:
        with self._translated("reply"):
            completion = self._client.chat.completions.create(
                model=self._name,
                messages=_messages(instructions, message, picture),
                max_completion_tokens=max_tokens,
            )
            choice, usage = completion.choices[0], completion.usage
            text = (choice.message.content or "").strip()
            silent = None if text else f"The chat model {self._name} gave no text."
            tokens = int(usage.total_tokens or 0) if usage else 0
            return Reply(text, tokens, self._defect(choice.finish_reason) or silent)

    @cached_property
    def _client(self) -> openai.OpenAI:
        timeout = openai.Timeout(_SILENT_SECONDS, connect=_CONNECT_SECONDS)
        return self._connect().with_options(max_retries=_RETRIES, timeout=timeout)

    def _connect(self) -> openai.OpenAI:
        return openai_client(self._base_url)

    def _defect(self, finish: str | None) -> str | None:
        what = _CUT_SHORT.get(finish) if finish else "broke off"
        return what and f"The chat model {self._name} {what}."

    @contextmanager
    def _translated(self, expected: str) -> Iterator[None]:
        try:
            yield
        except openai.APIError as error:
            raise translate(error, self._name, _ROLE) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            # The SDK does not validate what a server sends.
            raise PassingFault(f"The chat model {self._name} sent no valid {expected}.") from None


class AzureChat(OpenAIChat):
    def _connect(self) -> openai.OpenAI:
        return azure_client()


def _messages(
    instructions: str, message: str, picture: bytes | None = None
) -> list[ChatCompletionMessageParam]:
    content: str | list[ChatCompletionContentPartParam] = message
    if picture:
        kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
        url = f"data:image/{kind};base64,{b64encode(picture).decode()}"
        content = [
            {"type": "text", "text": message},
            {"type": "image_url", "image_url": {"url": url}},
        ]
    return [{"role": "system", "content": instructions}, {"role": "user", "content": content}]
