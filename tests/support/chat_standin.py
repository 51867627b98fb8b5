"""A loopback stand-in for the streaming chat completions of OpenAI and Azure OpenAI.

Set OPENAI_BASE_URL to `.url`, or AZURE_OPENAI_ENDPOINT to `.endpoint`. It embeds too.
"""

import json
import re
from urllib.parse import parse_qs, urlsplit

from tests.support.openai_standin import OpenAIStandIn, Rejection, tokens

MODEL = "gpt-4o-mini"
CONTEXT_TOKENS = 128_000
MAX_OUTPUT_TOKENS = 16_384


class ChatStandIn(OpenAIStandIn):
    """Says `reply`, four characters a chunk. `chats` holds the bodies of the requests.

    `finish` is a finish reason, "error" for an error in mid-stream, or None to break off.
    """

    def __init__(self, key=None):
        super().__init__(key=key)
        self.reply = ""
        self.finish = "stop"
        self.chats = []

    def answer(self, path, headers, body):
        url = urlsplit(path)
        if not url.path.endswith("/chat/completions"):
            return super().answer(path, headers, body)
        self.chats.append(body)
        if self._script:
            return self._script.popleft().reply
        try:
            azure = self._admit(url, headers, body)
        except Rejection as rejection:
            return rejection.reply
        events = "".join(f"data: {event}\n\n" for event in self._events(azure))
        return 200, {"Content-Type": "text/event-stream"}, events

    def _admit(self, url, headers, body):
        azure = re.fullmatch(r"/openai/deployments/([^/]+)/chat/completions", url.path)
        if azure and "api-version" in parse_qs(url.query):
            model, key = azure[1], headers.get("api-key")
        elif url.path == "/v1/chat/completions":
            model, key = body.get("model"), headers.get("authorization", "").removeprefix("Bearer ")
        else:
            raise Rejection(404, "Resource not found")
        if self.key and key != self.key:
            raise Rejection(401, f"Incorrect API key provided: {key}", code="invalid_api_key")
        if model != MODEL:
            raise Rejection(404, f"The model `{model}` does not exist.", code="model_not_found")
        if not body.get("stream") or not body.get("messages"):
            raise Rejection(400, "This stand-in needs messages, and only streams.")
        if body.get("max_completion_tokens", 0) > MAX_OUTPUT_TOKENS:
            raise Rejection(400, "max_completion_tokens is too large.")
        if sum(tokens(message["content"]) for message in body["messages"]) > CONTEXT_TOKENS:
            message = f"This model's maximum context length is {CONTEXT_TOKENS} tokens."
            raise Rejection(400, message, code="context_length_exceeded")
        return azure

    def _events(self, azure):
        def chunk(delta, finish=None):
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
            shared = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0}
            return json.dumps({**shared, "model": MODEL, "choices": choices})

        if azure:
            yield json.dumps({"choices": [], "prompt_filter_results": []})
        yield chunk({"role": "assistant", "content": ""})
        for start in range(0, len(self.reply), 4):
            yield chunk({"content": self.reply[start : start + 4]})
        if self.finish == "error":
            yield json.dumps({"error": {"message": "The server failed.", "type": "server_error"}})
        elif self.finish:
            yield chunk({}, self.finish)
            yield "[DONE]"
