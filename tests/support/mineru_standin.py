"""The task endpoints of `mineru-api` as MinerU 4.0.12 has them, started with a key."""

import re

from tests.support.marker_standin import table_html
from tests.support.vendor_standin import KEY, TABLE_BOX, VendorStandIn

MAX_BYTES = 200 * 1024 * 1024
CHOICES = {
    "tier": {"flash", "basic", "standard", "advanced"},
    "ocr_mode": {"auto", "txt", "ocr"},
    "output_formats": {"markdown", "middle_json", "structured_content", "zip"},
}


def spans(text):
    return [{"type": "text", "content": text}]


def middle_json(pages):
    """From each page's width, height and blocks."""
    sizes = [
        {"page_idx": at, "width_pt": width, "height_pt": height}
        for at, (width, height, _) in enumerate(pages)
    ]
    return {
        "schema": "docvortex.middle",
        "schema_version": "2.0",
        "metadata": {"file_suffix": "pdf", "producer": {"name": "mineru", "version": "4.0.12"}},
        "extensions": {"docvortex_layout": {"version": 1, "pages": sizes}},
        "is_full_document": True,
        "pages": [
            {"page_idx": at, **({"blocks": blocks} if blocks else {})}
            for at, (_, _, blocks) in enumerate(pages)
        ],
    }


class MinerUStandIn(VendorStandIn):
    name = "mineru"
    error = "parse_failed"

    def environment(self):
        return {"MINERU_API_KEY": KEY}

    def options(self):
        return {"url": self.url}

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return _error(401, "invalid_api_key")
        if self.busy():
            return _error(503, "server_shutting_down")
        if (request.method, request.path) == ("POST", "/v1/tasks"):
            return self._create(request)
        found = re.fullmatch(r"/v1/tasks/([^/]+)/result", request.path)
        if request.method != "GET" or not found or found[1] not in self.jobs:
            return _error(404, "job_not_found")
        return self._result(found[1], self.jobs[found[1]])

    def _create(self, request):
        if request.headers.get_content_type() != "multipart/form-data":
            return _error(415, "invalid_request")
        form = request.form()
        known = all(set(values) <= CHOICES.get(n, set()) for n, values in request.query.items())
        if not known or set(form) != {"files", "files.filename"} or not form["files"]:
            return _error(400, "invalid_request")
        if len(form["files"]) > MAX_BYTES:
            return _error(413, "file_too_large")
        name = self.start(form["files"])
        self.jobs[name].formats = request.query.get("output_formats", ["markdown"])
        return 202, _task(name, "queued")

    def _result(self, name, job):
        if self.running(job):
            return 202, _task(name, "running")
        if job.outcome == "failed":
            error = {
                "type": "engine_error",
                "code": self.error,
                "message": job.sheets[0].lines[0][0],
            }
            return 409, _task(name, "failed", error=error)
        sheets = job.sheets[:-1] if job.outcome == "partial" else job.sheets
        tree = middle_json([(sheet.width, sheet.height, _blocks(sheet)) for sheet in sheets])
        content = {"middle_json": tree} if "middle_json" in job.formats else {}
        return 200, _task(name, "completed", content=content)


def _error(status, code):
    kind = {401: "authentication_error", 503: "engine_error"}.get(status, "invalid_request_error")
    return status, {"error": {"type": kind, "code": code, "message": code, "param": None}}


def _task(name, status, **file):
    return {
        "task_id": name,
        "status": status,
        "result_url": f"/v1/tasks/{name}/result",
        "files": [{"name": "file.pdf", "status": status, "error": None, **file}],
    }


def _blocks(sheet):
    def block(kind, content, box, **more):
        whole = (sheet.width, sheet.height) * 2
        fractions = [round(edge / size, 3) for edge, size in zip(box, whole, strict=True)]
        return {"type": kind, "content": content, "bbox": fractions, **more}

    (title, title_box), *lines = sheet.lines
    return [
        block("doc_title", spans(title), title_box, level=1),
        *(block("text", spans(text), box) for text, box in lines),
        block("table", [block("table_body", table_html("td"), TABLE_BOX)], TABLE_BOX),
    ]
