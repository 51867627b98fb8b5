"""`marker_server` as marker-pdf 2.0.0 has it: no key, no jobs, and failures inside HTTP 200."""

import json
from html import escape

from tests.support.vendor_standin import TABLE, TABLE_BOX, VendorStandIn


def table_html(header_tag):
    (title, _), *rows = TABLE
    body = "".join(f"<tr><td>{name}</td><td>{amount}</td></tr>" for name, amount in rows)
    head = f'<tr><{header_tag} colspan="2">{title}</{header_tag}></tr>'
    return f"<table><tbody>{head}{body}</tbody></table>"


def block(name, html, box, children=None):
    """`name` is as in "/page/0/Text/3". A group's HTML only points to its children."""
    x0, y0, x1, y1 = box
    if html is None:
        html = "".join(f"<content-ref src='{child['id']}'></content-ref>" for child in children)
    return {
        "id": name,
        "block_type": name.split("/")[3],
        "html": html,
        "polygon": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]],
        "bbox": list(box),
        "children": children,
        "section_hierarchy": {},
        "images": {} if children is None else None,
    }


class MarkerStandIn(VendorStandIn):
    name = "marker"
    has_jobs = has_key = False
    error = "Failed to load document (PDFium: Data format error)."

    def options(self):
        return {"url": self.url}

    def answer(self, request):
        if self.busy():  # The server itself only queues; this is a proxy in front of it.
            return 503, b"Service Unavailable"
        if request.path != "/marker/upload":
            return 404, {"detail": "Not Found"}
        if request.method != "POST":
            return 405, {"detail": "Method Not Allowed"}
        form = request.form()
        is_boolean = form.get("force_ocr", b"0").lower() in b"0 1 true false yes no on off".split()
        if "file.filename" not in form or not is_boolean:
            return 422, {"detail": [{"loc": ["body"], "msg": "Invalid form"}]}
        wanted = form.get("output_format", b"markdown").decode()
        if wanted not in ("markdown", "json", "html", "chunks"):
            return 500, b"Internal Server Error"
        job = self.jobs[self.start(form["file"])]
        if job.outcome == "failed":
            return 200, {"success": False, "error": self.error}
        sheets = job.sheets[:-1] if job.outcome == "partial" else job.sheets
        tree = {"children": [_page(sheet) for sheet in sheets], "block_type": "Document"}
        output = json.dumps(tree) if wanted == "json" else "Not a tree of blocks."
        metadata = {"page_stats": [{"page_id": sheet.number - 1} for sheet in sheets]}
        reply = {"format": wanted, "output": output, "images": {}, "metadata": metadata}
        return 200, {**reply, "success": True}


def _page(sheet):
    page = f"/page/{sheet.number - 1}"
    (title, title_box), *lines = sheet.lines
    cell = block(f"{page}/TableCell/901", f"<th colspan=2>{TABLE[0][0]}</th>", TABLE_BOX)
    children = [
        block(f"{page}/SectionHeader/0", f"<h1>{escape(title)}</h1>", title_box),
        *(
            block(f"{page}/Text/{at}", f'<p block-type="Text">{escape(text)}</p>', box)
            for at, (text, box) in enumerate(lines, 1)
        ),
        block(f"{page}/Table/900", table_html("th"), TABLE_BOX, [cell]),
    ]
    return block(f"{page}/Page/999", None, (0, 0, sheet.width, sheet.height), children)
