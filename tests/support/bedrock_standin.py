"""Bedrock's InvokeModel for Titan Text v2 on loopback, with the documented limits and errors."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.openai_standin import bag_of_words, tokens

MODEL = "amazon.titan-embed-text-v2:0"
STATUS = {
    "AccessDeniedException": 403,
    "InternalServerException": 500,
    "ModelErrorException": 424,
    "ModelNotReadyException": 429,
    "ModelTimeoutException": 408,
    "ResourceNotFoundException": 404,
    "ServiceQuotaExceededException": 400,
    "ServiceUnavailableException": 503,
    "ThrottlingException": 429,
    "ValidationException": 400,
}


class BedrockStandIn(ThreadingHTTPServer):
    """`failures` maps a request's number, from 1, to the error code that it gets."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.inputs, self.failures = 0, [], {}
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, headers, body):
        self.requests += 1
        text, dimensions = body.get("inputText"), body.get("dimensions", 1024)
        if "/bedrock/aws4_request" not in headers.get("Authorization", ""):
            return "AccessDeniedException", {"message": "Not signed."}
        if code := self.failures.get(self.requests):
            return code, {"message": f"Failed on {text}"}
        if unquote(path) != f"/model/{MODEL}/invoke":
            return "ValidationException", {"message": "The provided model identifier is invalid."}
        known = set(body) <= {"inputText", "dimensions", "normalize", "embeddingTypes"}
        if not (known and text and isinstance(text, str) and dimensions in (256, 512, 1024)):
            return "ValidationException", {"message": "Malformed input request."}
        if len(text) > 50_000 or tokens(text) > 8_192:
            return "ValidationException", {"message": "Too many input tokens."}
        self.inputs.append(text)
        vector = bag_of_words(text, dimensions).tolist()
        reply = {"embedding": vector, "embeddingsByType": {"float": vector}}
        return None, reply | {"inputTextTokenCount": tokens(text)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            code, reply = self.server.answer(self.path, self.headers, body)
        content = json.dumps(reply).encode()
        self.send_response(STATUS.get(code, 200))
        if code:
            self.send_header("x-amzn-ErrorType", code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
