"""A loopback stand-in for OpenAI's embeddings that costs little CPU, in a process of its own."""

import base64
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

MODEL = "text-embedding-3-small"
DIMENSIONS = 1_536
MAX_INPUTS = 2_048
MAX_INPUT_TOKENS = 8_192
MAX_REQUEST_TOKENS = 300_000
BYTES_PER_TOKEN = 4
# Real embeddings lie near a space of few dimensions. Uniform ones would make HNSW far slower.
RANK = 48
WORD_BUCKETS = 1 << 14


@contextmanager
def remote_model(dimensions: int = DIMENSIONS, latency: float = 0.2) -> Iterator[dict[str, str]]:
    """Yields the variables that point docmill, and any client of OpenAI's, at the stand-in."""
    with subprocess.Popen(
        [sys.executable, Path(__file__), str(dimensions), str(latency)],
        env={"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        assert server.stdout
        yield {
            "OPENAI_BASE_URL": f"http://127.0.0.1:{int(server.stdout.readline())}/v1",
            "OPENAI_API_KEY": "stand-in",
            "DOCMILL_EMBEDDER": f"openai:{MODEL}",
            **({} if dimensions == DIMENSIONS else {"DOCMILL_DIMENSIONS": str(dimensions)}),
        }


def vectors(texts: list[str], dimensions: int) -> NDArray[np.float32]:
    """The sum of a random vector for each distinct word, so that like texts lie close."""
    words, mix = _random(WORD_BUCKETS, RANK), _random(RANK, dimensions)
    sums = np.empty((len(texts), RANK), np.float32)
    for row, text in enumerate(texts):
        hashes = np.fromiter(map(zlib.crc32, set(text.lower().encode().split()) or {b""}), np.int64)
        sums[row] = words[np.sort(hashes) % WORD_BUCKETS].sum(axis=0)
    mixed: NDArray[np.float32] = sums @ mix
    mixed /= np.linalg.norm(mixed, axis=1, keepdims=True)
    return mixed


@cache
def _random(rows: int, columns: int) -> NDArray[np.float32]:
    return np.random.default_rng([rows, columns]).standard_normal((rows, columns), np.float32)


def _answer(request: dict[str, Any], default_dimensions: int) -> dict[str, Any]:
    texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
    if not 1 <= len(texts) <= MAX_INPUTS or not all(t and isinstance(t, str) for t in texts):
        raise ValueError(f"'$.input' must be 1 to {MAX_INPUTS} strings, none of them empty.")
    tokens = [-(-len(text.encode()) // BYTES_PER_TOKEN) for text in texts]
    if max(tokens) > MAX_INPUT_TOKENS:
        raise ValueError(f"This model's maximum context length is {MAX_INPUT_TOKENS} tokens.")
    if (used := sum(tokens)) > MAX_REQUEST_TOKENS:
        raise ValueError(f"Requested {used} tokens, max {MAX_REQUEST_TOKENS} tokens per request")
    packed = request.get("encoding_format") == "base64"
    rows = vectors(texts, request.get("dimensions") or default_dimensions)
    data = [
        {
            "object": "embedding",
            "index": index,
            "embedding": base64.b64encode(row.tobytes()).decode()
            if packed
            else row.astype(float).round(9).tolist(),
        }
        for index, row in enumerate(rows)
    ]
    usage = {"prompt_tokens": used, "total_tokens": used}
    return {"object": "list", "data": data, "model": request["model"], "usage": usage}


def _serve(dimensions: int, latency: float) -> None:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            due = time.monotonic() + latency
            body = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                status, reply = 200, _answer(from_json(body), dimensions)
            except (KeyError, ValueError) as error:
                fault = {"message": str(error), "type": "invalid_request_error"}
                status, reply = 400, {"error": fault}
            payload = to_json(reply)
            time.sleep(max(0, due - time.monotonic()))
            self.send_response_only(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    class Server(ThreadingHTTPServer):
        request_queue_size = 1_024

    vectors(["The random tables are made before anything is timed."], dimensions)
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()  # Ends when the benchmark does, even if that is killed.


if __name__ == "__main__":
    _serve(int(sys.argv[1]), float(sys.argv[2]))
