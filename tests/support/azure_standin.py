"""Azure Document Intelligence, API version 2024-11-30."""

import re

from tests.support.vendor_standin import CONFIDENCE, KEY, TABLE_BOX, VendorStandIn, table_cells

MODELS = "/documentintelligence/documentModels"
FREE_PAGES = 2
POINTS_AN_INCH = 72


class AzureStandIn(VendorStandIn):
    """A partial job is the free tier's: it succeeds, with the first pages alone."""

    name = "azure"
    gives_confidence = True

    def environment(self):
        return {"DOCUMENTINTELLIGENCE_ENDPOINT": self.url, "DOCUMENTINTELLIGENCE_API_KEY": KEY}

    def answer(self, request):
        if request.headers.get("Ocp-Apim-Subscription-Key") != self.key:
            return _error(401, "401")
        if self.busy():
            return *_error(429, "429"), {"Retry-After": "0"}
        found = re.fullmatch(
            f"{MODELS}/prebuilt-layout(:analyze|/analyzeResults/(.+))", request.path
        )
        if not found or request.query.get("api-version") != ["2024-11-30"]:
            return _error(404, "NotFound")
        if request.method == "POST":
            if request.headers["Content-Type"] != "application/octet-stream":
                return _error(415, "UnsupportedMediaType")
            result = f"{MODELS}/prebuilt-layout/analyzeResults/{self.start(request.body)}"
            return 202, b"", {"Operation-Location": f"{self.url}{result}?api-version=2024-11-30"}
        if not (job := self.jobs.get(found[2])):
            return _error(404, "NotFound")
        if self.running(job):
            return 200, {"status": "running"}
        if job.outcome == "failed":
            error = {"code": "InvalidRequest", "message": job.sheets[0].lines[0][0]}
            return 200, {"status": "failed", "error": error}
        sheets = job.sheets[:-1][:FREE_PAGES] if job.outcome == "partial" else job.sheets
        return 200, {"status": "succeeded", "analyzeResult": _result(sheets)}


def _error(status, code):
    return status, {"error": {"code": code, "message": code}}


def _result(sheets):
    result = {"content": "", "pages": [], "paragraphs": [], "tables": []}

    def part(text, sheet, box, **more):
        span = {"offset": len(result["content"]), "length": len(text)}
        result["content"] += text + "\n"
        x0, y0, x1, y1 = (edge / POINTS_AN_INCH for edge in box)
        region = {"pageNumber": sheet.number, "polygon": [x0, y0, x1, y0, x1, y1, x0, y1]}
        return {"content": text, "spans": [span], "boundingRegions": [region], **more}

    for sheet in sheets:
        (title, title_box), *lines = sheet.lines
        result["paragraphs"].append(part(title, sheet, title_box, role="sectionHeading"))
        result["paragraphs"] += [part(text, sheet, box) for text, box in lines]
        table = part("", sheet, TABLE_BOX, rowCount=3, columnCount=2, cells=[])
        for row, column, text, box in table_cells():
            if text:
                result["paragraphs"].append(paragraph := part(text, sheet, box))
                head = {} if row else {"kind": "columnHeader", "columnSpan": 2}
                table["cells"].append(paragraph | {"rowIndex": row, "columnIndex": column} | head)
        table["spans"][0]["length"] = len(result["content"]) - table["spans"][0]["offset"]
        result["tables"].append(table)
        width, height = sheet.width / POINTS_AN_INCH, sheet.height / POINTS_AN_INCH
        words = [{"content": word, "confidence": CONFIDENCE} for word in title.split()]
        size = {"width": width, "height": height, "unit": "inch"}
        result["pages"].append({"pageNumber": sheet.number, "words": words, **size})
    return result
