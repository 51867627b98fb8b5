"""A loopback stand-in for the embeddings APIs of OpenAI and Azure OpenAI.

Set OPENAI_BASE_URL to `.url`, or AZURE_OPENAI_ENDPOINT to `.endpoint`.
"""

import base64
import json
import re
import threading
import time
import zlib
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import numpy as np

MODELS = {
    "text-embedding-3-small": 1536,
    "text-embedding-3-large": 3072,
    "text-embedding-ada-002": 1536,
}
MAX_INPUTS = 2_048
MAX_INPUT_TOKENS = 8_192
MAX_REQUEST_TOKENS = 300_000
AZURE_PATH = re.compile(r"/openai/deployments/([^/]+)/embeddings")


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    inputs: list
    received: float
    status: int = 0


class Rejection(Exception):
    def __init__(self, status, message="Scripted failure.", *, headers=None, body=None, **fields):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        error = {"message": message, "type": kind, "param": None, "code": None, **fields}
        self.reply = status, headers or {}, {"error": error} if body is None else body


def bag_of_words(text, dimensions):
    vector = np.zeros(dimensions, "<f4")
    for word in re.findall(r"\w+", text.lower()) or [text]:
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    return vector / np.linalg.norm(vector)


def tokens(text):
    return -(-len(text.encode()) // 4)


class OpenAIStandIn:
    """`requests` holds every request; `inputs` holds the texts that were really embedded."""

    def __init__(self, latency=0.0, key=None):
        self.latency = latency
        self.key = key
        self.down_with = None
        self.poison = None
        self.inputs = []
        self.requests = []
        self.peak_concurrency = 0
        self._active = 0
        self._script = deque()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.endpoint}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail_next(self, status, times=1, headers=None, body=None):
        self._script.extend(Rejection(status, headers=headers, body=body) for _ in range(times))

    def answer(self, path, headers, body):
        given = body.get("input", [])
        inputs = [given] if isinstance(given, str) else given
        request = Request(path, headers, body, inputs, time.monotonic())
        with self._lock:
            self.requests.append(request)
            self._active += 1
            self.peak_concurrency = max(self.peak_concurrency, self._active)
            scripted = self._script.popleft() if self._script else None
        time.sleep(self.latency)
        try:
            reply = scripted.reply if scripted else (200, {}, self._embeddings(request))
        except Rejection as rejection:
            reply = rejection.reply
        with self._lock:
            self._active -= 1
        request.status = reply[0]
        return reply

    def _embeddings(self, request):
        if self.down_with:
            raise Rejection(self.down_with)
        model = self._model(request)
        dimensions = _dimensions(model, request.body.get("dimensions"))
        used = _check_inputs(request.inputs)
        if self.poison and any(self.poison in text for text in request.inputs):
            raise Rejection(500, f"Failed on {request.inputs}")
        encoded = request.body.get("encoding_format") == "base64"
        data = []
        for index, text in enumerate(request.inputs):
            vector = bag_of_words(text, dimensions)
            embedding = base64.b64encode(vector.tobytes()).decode() if encoded else vector.tolist()
            data.append({"object": "embedding", "index": index, "embedding": embedding})
        with self._lock:
            self.inputs.extend(request.inputs)
        usage = {"prompt_tokens": used, "total_tokens": used}
        return {"object": "list", "data": data, "model": model, "usage": usage}

    def _model(self, request):
        url = urlsplit(request.path)
        azure = AZURE_PATH.fullmatch(url.path)
        if azure and "api-version" in parse_qs(url.query):
            model, key, missing = azure[1], request.headers.get("api-key"), "DeploymentNotFound"
        elif url.path == "/v1/embeddings":
            key = request.headers.get("authorization", "").removeprefix("Bearer ")
            model, missing = request.body.get("model"), "model_not_found"
        else:
            raise Rejection(404, "Resource not found")
        if self.key and key != self.key:
            raise Rejection(401, f"Incorrect API key provided: {key}", code="invalid_api_key")
        if model not in MODELS:
            raise Rejection(404, f"The model `{model}` does not exist.", code=missing)
        return model


def _dimensions(model, asked):
    if asked is None:
        return MODELS[model]
    if not model.startswith("text-embedding-3"):
        raise Rejection(400, "This model does not support specifying dimensions.")
    if not 1 <= asked <= MODELS[model]:
        raise Rejection(400, f"Invalid value for 'dimensions' = {asked}.")
    return asked


def _check_inputs(inputs):
    if not 1 <= len(inputs) <= MAX_INPUTS or not all(inputs):
        raise Rejection(400, "'$.input' is invalid.")
    sizes = [tokens(text) for text in inputs]
    if max(sizes) > MAX_INPUT_TOKENS:
        raise Rejection(400, f"This model's maximum context length is {MAX_INPUT_TOKENS} tokens.")
    if sum(sizes) > MAX_REQUEST_TOKENS:
        message = f"Requested {sum(sizes)} tokens, max {MAX_REQUEST_TOKENS} tokens per request"
        raise Rejection(400, message, code="max_tokens_per_request")
    return sum(sizes)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, extra, reply = self.server.standin.answer(self.path, headers, body)
        payload = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        sent = {"Content-Type": "application/json", "Content-Length": len(payload), **extra}
        for name, value in sent.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
