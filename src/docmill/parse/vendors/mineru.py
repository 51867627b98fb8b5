"""MinerU's own server, `mineru-api`, from version 4: tasks that end in its "middle JSON"."""

import os
import re
from typing import Any

import httpx

from docmill.errors import DocmillError, DocumentFault, Refused
from docmill.ir import Box, Document, Element, ElementKind, Page
from docmill.parse.vendors.base import Answer, Forgotten, Partial, Upload, fault_of
from docmill.parse.vendors.hosted import Hosted
from docmill.parse.vendors.markup import captioned, from_html, from_markdown

Block = dict[str, Any]

_BULLET = re.compile(r"\A(?:[-*–] +|[•·▪●◦‣] *)")
_KINDS: dict[str, ElementKind] = {
    **dict.fromkeys(("doc_title", "paragraph_title"), "heading"),
    **dict.fromkeys(("header", "footer", "page_number"), "furniture"),
    **dict.fromkeys(("code_body", "algorithm_body"), "code"),
    "page_footnote": "footnote",
}


class MinerU(Hosted):
    title = "MinerU"
    suffixes = frozenset({".pdf", ".png", ".jpg", ".jpeg"})
    defaults = {"url": "", "tier": "", "ocr_mode": ""}  # noqa: RUF012

    def submit(self, upload: Upload) -> str:
        chosen = {name: self.options[name] for name in ("tier", "ocr_mode") if self.options[name]}
        reply = self._send(
            "POST",
            "/v1/tasks",
            params={"output_formats": "middle_json", **chosen},
            files={"files": (upload.token + upload.suffix, upload.data)},
        )
        # It opens the file only later, so these are about the request.
        if reply.status_code in (400, 404) or "quality_tier_unavailable" in reply.text:
            raise Refused("MinerU rejects the request. Check its options, and that it is MinerU 4.")
        if not reply.is_success:
            raise self._fault(reply)
        return str(reply.json()["task_id"])

    def poll(self, job: str) -> Answer | None:
        reply = self._send("GET", f"/v1/tasks/{job}/result")
        if reply.status_code == 202:
            return None
        if reply.status_code == 404:
            raise Forgotten("MinerU no longer has the task: it was restarted, or the task expired.")
        if reply.status_code not in (200, 409):
            raise self._fault(reply)
        task = reply.json()
        (file,) = task["files"]
        if task["status"] == "canceled" or (file["error"] or {}).get("code") == "engine_dead":
            raise Forgotten("MinerU stopped before it had read the file.")
        if file["status"] != "completed":
            raise DocumentFault("MinerU cannot read the file. Its server's log says why.")
        answer: Answer = file["content"]["middle_json"]
        return answer

    def convert(self, answer: Answer) -> Document:
        if not answer["is_full_document"]:
            raise Partial("MinerU read only some of the pages.")
        layout = answer["extensions"]["docvortex_layout"]["pages"]
        sizes = {page["page_idx"]: (page["width_pt"], page["height_pt"]) for page in layout}
        document = Document(format="")
        for found in answer["pages"]:
            width, height = sizes[found["page_idx"]]
            page = Page(number=found["page_idx"] + 1, width=width, height=height)
            document.pages.append(page)
            for block in found.get("blocks", ()):
                document.elements += _elements(block, page, [])
        return document

    def _send(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        key = os.environ.get("MINERU_API_KEY", "").strip()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self.request(method, path, headers=headers, **arguments)

    def _fault(self, reply: httpx.Response) -> DocmillError:
        return fault_of(self.title, reply.status_code, reply.headers.get("Retry-After"))


def _elements(block: Block, page: Page, outer: list[Box], depth: int = -1) -> list[Element]:
    """`depth` is that of the list which the block is in."""
    kind, content, boxes = block["type"], block["content"], _boxes(block, page) or outer
    if kind in ("list", "index"):
        return [found for item in content for found in _elements(item, page, boxes, depth + 1)]
    if kind in ("table", "image", "chart", "code"):
        return _with_notes(block, page, boxes)
    if kind == "table_body" and content:
        return from_html(content, boxes)
    if kind in ("table_body", "image_body", "chart_body"):
        return [Element(kind="figure", boxes=boxes), *from_markdown(content, boxes)]
    text = _text(content)
    if depth >= 0:
        return [Element(kind="list_item", text=_BULLET.sub("", text), level=depth, boxes=boxes)]
    level = block.get("level", 0)
    return [Element(kind=_KINDS.get(kind, "paragraph"), text=text, level=level, boxes=boxes)]


def _with_notes(block: Block, page: Page, boxes: list[Box]) -> list[Element]:
    parts: list[Element] = []
    captions: list[Element] = []
    for child in block["content"]:
        found = _elements(child, page, boxes)
        parts += found
        captions += found if child["type"].endswith("_caption") else []
    for table in (part.table for part in parts if part.table):
        # Its tables seldom mark header cells. One that is carried over may have none.
        if not table.header_rows and not block.get("continues_prev"):
            rows = max((span.rows for span in table.spans if span.row == 0), default=1)
            table.header_rows = rows if rows < len(table.rows) else 0
    return captioned(parts, captions)


def _boxes(block: Block, page: Page) -> list[Box]:
    if not block.get("bbox"):
        return []
    x0, y0, x1, y1 = block["bbox"]  # as fractions of the page
    return [Box(page.number, x0 * page.width, y0 * page.height, x1 * page.width, y1 * page.height)]


def _text(content: str | list[Block]) -> str:
    if isinstance(content, str):
        return content
    return "".join(
        f"${span['content']}$" if span["type"] == "equation_inline" else _text(span["content"])
        for span in content
    )
