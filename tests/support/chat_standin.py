"""A loopback stand-in for the chat completions of OpenAI and Azure OpenAI.

Set OPENAI_BASE_URL to `.url`, or AZURE_OPENAI_ENDPOINT to `.endpoint`. It embeds too.
"""

import base64
import io
import json
import math
import re
from urllib.parse import parse_qs, urlsplit

from PIL import Image

from tests.support.openai_standin import OpenAIStandIn, Rejection, tokens

MODEL = "gpt-4o-mini"
CONTEXT_TOKENS = 128_000
MAX_OUTPUT_TOKENS = 16_384
IMAGE_FORMATS = {"PNG", "JPEG", "WEBP", "GIF"}
MAX_IMAGE_BYTES = 20 * 1024 * 1024
MAX_IMAGES = 10
"""Azure's limits, which are the stricter."""


class ChatStandIn(OpenAIStandIn):
    """Says `reply`, four characters a chunk. `chats` holds the bodies of the requests.

    `reply` may be a function of the user's text; `pictures` holds the pictures that were sent,
    and `used` the tokens that were charged. `chats_down_with` is a status for every chat.
    `finish` is a finish reason, "error" for an error in mid-stream, or None to break off.
    """

    def __init__(self, key=None):
        super().__init__(key=key)
        self.reply = ""
        self.finish = "stop"
        self.chats = []
        self.pictures = []
        self.used = 0
        self.chats_down_with = None

    def answer(self, path, headers, body):
        url = urlsplit(path)
        if not url.path.endswith("/chat/completions"):
            return super().answer(path, headers, body)
        self.chats.append(body)
        if self._script:
            return self._script.popleft().reply
        try:
            azure = self._admit(url, headers, body)
            read = self._read(body["messages"])
        except Rejection as rejection:
            return rejection.reply
        text = self.reply(text_of(body)) if callable(self.reply) else self.reply
        finish, limit = self.finish, body.get("max_completion_tokens", MAX_OUTPUT_TOKENS)
        if tokens(text) > limit:
            text, finish = text[: limit * 4], "length"
        usage = {"prompt_tokens": read, "completion_tokens": tokens(text)}
        usage["total_tokens"] = sum(usage.values())
        with self._lock:
            self.used += usage["total_tokens"]
        if not body.get("stream"):
            message = {"role": "assistant", "content": text}
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            return 200, {}, {"object": "chat.completion", "choices": choices, "usage": usage}
        events = "".join(f"data: {event}\n\n" for event in _events(text, finish, azure))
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
        if self.chats_down_with:
            raise Rejection(self.chats_down_with, headers={"retry-after-ms": 1})
        if not body.get("messages"):
            raise Rejection(400, "Missing required parameter: 'messages'.")
        if body.get("max_completion_tokens", 0) > MAX_OUTPUT_TOKENS:
            raise Rejection(400, "max_completion_tokens is too large.")
        return azure

    def _read(self, messages):
        parts = [part for message in messages for part in _parts(message)]
        pictures = [_picture(part["image_url"]["url"]) for part in parts if "image_url" in part]
        if len(pictures) > MAX_IMAGES:
            raise Rejection(400, "Too many images in the request.")
        read = sum(tokens(part.get("text", "")) for part in parts)
        read += sum(map(_picture_tokens, pictures))
        if read > CONTEXT_TOKENS:
            message = f"This model's maximum context length is {CONTEXT_TOKENS} tokens."
            raise Rejection(400, message, code="context_length_exceeded")
        self.pictures += pictures
        return read


def text_of(body):
    return "".join(part.get("text", "") for part in _parts(body["messages"][-1]))


def _parts(message):
    content = message["content"]
    return [{"text": content}] if isinstance(content, str) else content


def _picture(url):
    try:
        kind, encoded = re.fullmatch(r"data:image/(\w+);base64,(.*)", url).groups()
        data = base64.b64decode(encoded, validate=True)
        picture = Image.open(io.BytesIO(data), formats=list(IMAGE_FORMATS & {kind.upper()}))
        picture.load()
    except (AttributeError, OSError, ValueError):
        raise Rejection(400, "Unsupported image.", code="invalid_image_format") from None
    if len(data) > MAX_IMAGE_BYTES or getattr(picture, "is_animated", False):
        raise Rejection(400, "The image is too large, or animated.", code="invalid_image")
    return picture


def _picture_tokens(picture):
    """85, and 170 for each tile of 512 pixels, once it fits 2,048 and its short side 768."""
    scale = min(1, 2048 / max(picture.size), 768 / min(picture.size))
    return 85 + 170 * math.prod(math.ceil(side * scale / 512) for side in picture.size)


def _events(text, finish, azure):
    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        shared = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0}
        return json.dumps({**shared, "model": MODEL, "choices": choices})

    if azure:
        yield json.dumps({"choices": [], "prompt_filter_results": []})
    yield chunk({"role": "assistant", "content": ""})
    for start in range(0, len(text), 4):
        yield chunk({"content": text[start : start + 4]})
    if finish == "error":
        yield json.dumps({"error": {"message": "The server failed.", "type": "server_error"}})
    elif finish:
        yield chunk({}, finish)
        yield "[DONE]"
