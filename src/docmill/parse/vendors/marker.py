"""Marker's own server, `marker_server`, which answers when it has read the whole file."""

import json
import re
from typing import Any

from docmill.errors import DocumentFault, PassingFault, Refused
from docmill.ir import Box, Document, Element, ElementKind, Page
from docmill.parse.vendors.base import Answer, Upload, fault_of
from docmill.parse.vendors.hosted import Hosted
from docmill.parse.vendors.markup import as_one, captioned, from_html

Block = dict[str, Any]

READING_SECONDS = 1_800

_CHILD = re.compile(r"<content-ref src=['\"]([^'\"]+)")
_OWN_FAULT = re.compile(r"out of memory|cuda|connection|timed out|no space left", re.I)
_FIGURES = {"Picture", "Figure", "Diagram"}
_KINDS: dict[str, ElementKind] = {
    "PageHeader": "furniture",
    "PageFooter": "furniture",
    "Footnote": "footnote",
}


class Marker(Hosted):
    title = "Marker"
    suffixes = frozenset({".pdf", ".png", ".jpg", ".jpeg"})
    defaults = {"url": "", "mode": "", "force_ocr": ""}  # noqa: RUF012

    def check(self) -> None:
        super().check()
        # The server would report a wrong mode as a failure of every file.
        if self.options["mode"] not in ("", "fast", "balanced"):
            raise Refused("Marker's option mode must be fast or balanced.")

    def submit(self, upload: Upload) -> Answer:
        chosen = {name: self.options[name] for name in ("mode", "force_ocr") if self.options[name]}
        reply = self.request(
            "POST",
            "/marker/upload",
            READING_SECONDS,
            data={"output_format": "json", **chosen},
            files={"file": (upload.token + upload.suffix, upload.data)},
        )
        if reply.status_code == 422:  # The form is checked before the file is looked at.
            raise Refused("Marker rejects the request. Check its options and its version.")
        if not reply.is_success:
            raise fault_of(self.title, reply.status_code, reply.headers.get("Retry-After"))
        body = reply.json()
        if not body["success"]:  # Any exception in the server comes back as HTTP 200.
            if _OWN_FAULT.search(body["error"]):
                raise PassingFault("Marker's server failed while reading. Its log says why.")
            raise DocumentFault("Marker cannot read the file. Its server's log says why.")
        answer: Answer = json.loads(body["output"], object_hook=_without_pictures)
        return answer

    def convert(self, answer: Answer) -> Document:
        document = Document(format="")
        for page in answer["children"]:
            number = int(page["id"].split("/")[2]) + 1  # "/page/0/Page/12"
            x0, y0, x1, y1 = page["bbox"]
            document.pages.append(Page(number=number, width=x1 - x0, height=y1 - y0))
            document.elements += _elements(page, number)
        return document


def _without_pictures(block: Block) -> Block:
    block.pop("images", None)
    return block


def _elements(block: Block, page: int) -> list[Element]:
    kind, html, boxes = block["block_type"], block["html"], [Box(page, *block["bbox"])]
    own = from_html(f"<ul>{html}</ul>" if kind == "ListItem" else html, boxes)
    if kind in _FIGURES:
        return [Element(kind="figure", boxes=boxes), *own]
    if kind in _KINDS:
        return [as_one(_KINDS[kind], own, boxes)] if own else []
    # Children that the HTML does not point to, such as a table's cells, are in it already.
    wanted = set(_CHILD.findall(html))
    captions: list[Element] = []
    for child in block.get("children") or ():
        if child["id"] in wanted:
            found = _elements(child, page)
            own += found
            captions += found if child["block_type"] == "Caption" else []
    return own if kind == "Page" else captioned(own, captions)
