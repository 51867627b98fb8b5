"""LlamaParse's API, version 2, as the types of llama-cloud 2.19.0 describe it."""

import json

from llama_cloud.types import ParsingGetResponse

from tests.support.marker_standin import table_html
from tests.support.vendor_standin import CONFIDENCE, KEY, TABLE, TABLE_BOX, VendorStandIn

VERSIONS = {
    "fast": "2026-06-15",
    "cost_effective": "2026-09-28",
    "agentic": "2026-10-16",
    "agentic_plus": "2026-09-28",
}


def item(kind, md, box, **more):
    x0, y0, x1, y1 = box
    return {
        "type": kind,
        "md": md,
        "bbox": [{"x": x0, "y": y0, "w": x1 - x0, "h": y1 - y0}],
        **more,
    }


class LlamaParseStandIn(VendorStandIn):
    name = "llamaparse"
    gives_confidence = True
    error = "The file is broken."
    has_credits = True

    def environment(self):
        return {"LLAMA_CLOUD_API_KEY": KEY, "LLAMA_CLOUD_BASE_URL": self.url}

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return 401, {"detail": "Invalid API key"}
        if self.busy():
            return 429, {"detail": "Too many requests"}
        name = request.path.removeprefix("/api/v2/parse/")
        if (request.method, name) == ("POST", "upload"):
            return self._create(request.form())
        if request.method != "GET" or name not in self.jobs:
            return 404, {"detail": "Not found"}
        reply = self._result(name, ",".join(request.query.get("expand", ())).split(","))
        ParsingGetResponse.model_validate(reply)
        return 200, reply

    def _create(self, form):
        if not {"file.filename", "configuration"} <= set(form):
            return 422, {"detail": [{"loc": ["body"], "msg": "Field required"}]}
        chosen = json.loads(form["configuration"])
        newest = VERSIONS.get(chosen.get("tier"))
        if not newest or chosen.get("version") not in ("latest", newest):
            return 422, {"detail": [{"loc": ["body", "version"], "msg": "Not offered"}]}
        if not self.has_credits:
            return 402, {"detail": "No credits left"}
        return 200, _job(self.start(form["file"]), "PENDING")

    def _result(self, name, expand):
        job = self.jobs[name]
        if self.running(job):
            return {"job": _job(name, "RUNNING")}
        if job.outcome == "failed":
            return {"job": _job(name, "FAILED", self.error)}
        pages = [_page(sheet) for sheet in job.sheets]
        if job.outcome == "partial":
            pages[-1] = {"page_number": len(pages), "success": False, "error": self.error}
        facts = [{"page_number": sheet.number, "confidence": CONFIDENCE} for sheet in job.sheets]
        parts = {"items": {"pages": pages}, "metadata": {"pages": facts}}
        return {"job": _job(name, "COMPLETED"), **{n: parts[n] for n in expand if n in parts}}


def _job(name, status, error=None):
    return {"id": name, "project_id": "project", "status": status, "error_message": error}


def _page(sheet):
    (title, title_box), *lines = sheet.lines
    html, csv = table_html("th"), "\n".join(map(",".join, TABLE))
    return {
        "page_number": sheet.number,
        "page_width": sheet.width,
        "page_height": sheet.height,
        "success": True,
        "items": [
            item("heading", f"# {title}", title_box, value=title, level=1),
            *(item("text", text, box, value=text) for text, box in lines),
            item("table", html, TABLE_BOX, html=html, csv=csv, rows=TABLE),
        ],
    }
