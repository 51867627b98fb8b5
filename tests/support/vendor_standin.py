"""What the stand-ins for other parsers share: a loopback server, and the contract's knobs.

A stand-in reads the PDF that it is sent, and answers for each page, in its vendor's own shape:
the page's first line as a heading, each other line as a paragraph, then `TABLE`.
"""

import json
import threading
from email import policy
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import pymupdf

KEY = "stand-in-secret"

TABLE = [["Fees", ""], ["Setup", "100"], ["Support", "250"]]
"""Its first row is a header, and one cell over both columns."""
TABLE_BOX = (72, 400, 372, 490)
CONFIDENCE = 0.9


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    """A list of values for each name."""
    headers: object
    body: bytes

    def json(self):
        return json.loads(self.body)

    def form(self):
        """A multipart body's fields as bytes; a file's name is under `FIELD.filename`."""
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        fields = {}
        for part in BytesParser(policy=policy.HTTP).parsebytes(head + self.body).iter_parts():
            name = part.get_param("name", header="content-disposition")
            fields[name] = part.get_payload(decode=True)
            if part.get_filename():
                fields[f"{name}.filename"] = part.get_filename()
        return fields


class Sheet(NamedTuple):
    """A page, in points from its top left."""

    number: int
    width: float
    height: float
    lines: list
    """Each line's text and box."""


def table_cells():
    """Each place in `TABLE`, with its text and box."""
    x0, y0, x1, y1 = TABLE_BOX
    width, height = (x1 - x0) / len(TABLE[0]), (y1 - y0) / len(TABLE)
    for row, texts in enumerate(TABLE):
        for column, text in enumerate(texts):
            left, top = x0 + column * width, y0 + row * height
            yield row, column, text, (left, top, left + width, top + height)


class Job:
    def __init__(self, sheets, outcome):
        self.sheets, self.outcome, self.polls = sheets, outcome, 0


class VendorStandIn(ThreadingHTTPServer):
    """A subclass writes `answer`, `environment` and `options`, and says what its vendor gives."""

    name = ""
    """The back end's name in the settings."""
    has_jobs = True
    has_key = True
    gives_confidence = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = KEY
        """The only key that it accepts."""
        self.outcome = "whole"
        """Of the next jobs: "whole", "partial" (the last page is not read) or "failed"."""
        self.throttle_every = 0
        """With 2, every second request is refused as the vendor does when it is busy."""
        self.polls_needed = 1
        """How many polls find a job still running."""
        self.page_size = 1_000
        """The most results in one reply, where the vendor pages them."""
        self.jobs = {}
        """Those that were paid for, by id."""
        self.requests = self.throttled = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self):
        """The variables that lead the adapter here, with `KEY`."""
        return {}

    def options(self):
        return {}

    def answer(self, request):
        """The status, the reply as JSON or bytes, and optionally headers."""
        raise NotImplementedError

    def busy(self):
        """To be asked once a request."""
        self.requests += 1
        refused = bool(self.throttle_every) and self.requests % self.throttle_every == 0
        self.throttled += refused
        return refused

    def start(self, data):
        """Charges for a job, and returns its id."""
        with pymupdf.open(stream=data) as file:
            sheets = [
                Sheet(page.number + 1, page.rect.width, page.rect.height, _lines(page))
                for page in file
            ]
        name = f"00000000-0000-4000-8000-{len(self.jobs) + 1:012}"
        self.jobs[name] = Job(sheets, self.outcome)
        return name

    def running(self, job):
        """To be asked once a poll."""
        job.polls += 1
        return job.polls <= self.polls_needed


def _lines(page):
    """A page that is only a picture reads as two lines, as if by OCR."""
    found = [(block[4].strip(), block[:4]) for block in page.get_text("blocks") if block[6] == 0]
    return found or [("Scanned notice", (72, 60, 250, 80)), ("Read remotely.", (72, 100, 250, 115))]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # or boto3 waits a second for "100 Continue"
    disable_nagle_algorithm = True

    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        request = Request(self.command, url.path, parse_qs(url.query), self.headers, body)
        with self.server.lock:
            status, reply, *headers = self.server.answer(request)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(*headers)}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = _serve

    def log_message(self, *_):
        pass
