"""Azure Document Intelligence's layout analysis."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from operator import itemgetter
from statistics import fmean
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import quote, urlsplit

from docmill.errors import DocmillError, DocumentFault, Outage, Refused
from docmill.ir import Box, Document, Element, ElementKind, Page
from docmill.parse.tables import Cell, table_of
from docmill.parse.vendors.base import (
    CONNECT_SECONDS,
    REQUEST_SECONDS,
    Answer,
    Forgotten,
    Upload,
    Vendor,
    fault_of,
)
from docmill.parse.vendors.grids import header_rows, row_boxes

if TYPE_CHECKING:
    from azure.ai.documentintelligence import DocumentIntelligenceClient

Part = dict[str, Any]

API_VERSION = "2024-11-30"
VARIABLES = "DOCUMENTINTELLIGENCE_ENDPOINT", "DOCUMENTINTELLIGENCE_API_KEY"
_ROLES: dict[str, tuple[ElementKind, int]] = {
    "title": ("heading", 1),
    "sectionHeading": ("heading", 2),
    "pageHeader": ("furniture", 0),
    "pageFooter": ("furniture", 0),
    "pageNumber": ("furniture", 0),
    "footnote": ("footnote", 0),
}


class DocumentIntelligence(Vendor):
    title = "Azure Document Intelligence"
    suffixes = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff"})
    defaults: ClassVar[Mapping[str, str]] = {"model": "prebuilt-layout"}

    def check(self) -> None:
        self._connect().close()

    def submit(self, upload: Upload) -> str:
        with self._client() as client:
            # The SDK's own poller would wait in a thread, and could not outlive the process.
            poller = client.begin_analyze_document(
                self.options["model"],
                BytesIO(upload.data),
                string_index_type="unicodeCodePoint",
                polling=False,
            )
            return str(poller.details["operation_id"])

    def poll(self, job: str) -> Answer | None:
        with self._client() as client:
            from azure.core.rest import HttpRequest

            path = f"/documentModels/{quote(self.options['model'])}/analyzeResults/{quote(job)}"
            reply = client.send_request(
                HttpRequest("GET", path, params={"api-version": API_VERSION})
            )
            if reply.status_code == 404:
                raise Forgotten(f"{self.title} no longer has the job.")
            reply.raise_for_status()
            state = reply.json()
        if state["status"] in ("notStarted", "running"):
            return None
        if state["status"] == "succeeded":
            return dict(state["analyzeResult"])
        if state.get("error", {}).get("code") in ("InvalidRequest", "InvalidArgument"):
            raise DocumentFault(f"{self.title} could not read the file.")
        raise Forgotten(f"{self.title} did not finish the job.")

    def convert(self, answer: Answer) -> Document:
        tables, figures = answer.get("tables", []), answer.get("figures", [])
        placed = [(_start(table), _table(table)) for table in tables]
        placed += [(_start(figure), _captioned("figure", figure)) for figure in figures]
        # Cells and captions are listed among the paragraphs too.
        captions = [part["caption"] for part in tables + figures if "caption" in part]
        parts = [cell for table in tables for cell in table["cells"]] + captions
        taken = sorted((s["offset"], s["offset"] + s["length"]) for p in parts for s in p["spans"])
        for paragraph in answer.get("paragraphs", []):
            start = _start(paragraph)
            before = bisect_right(taken, start, key=itemgetter(0))
            if not before or taken[before - 1][1] <= start:
                kind, level = _ROLES.get(paragraph.get("role"), ("paragraph", 0))
                text, boxes = _text(paragraph), _boxes(paragraph)
                placed.append((start, Element(kind=kind, level=level, text=text, boxes=boxes)))
        elements = [element for _, element in sorted(placed, key=itemgetter(0))]
        return Document(format="", pages=list(map(_page, answer["pages"])), elements=elements)

    def _connect(self) -> "DocumentIntelligenceClient":
        try:
            from azure.ai.documentintelligence import DocumentIntelligenceClient
            from azure.core.credentials import AzureKeyCredential
        except ImportError:
            raise Refused(f"{self.title} needs docmill[document-intelligence].") from None
        endpoint, key = (os.environ.get(name, "").strip() for name in VARIABLES)
        if not (urlsplit(endpoint).hostname and key):
            raise Refused(f"{self.title} needs {' and '.join(VARIABLES)}.")
        return DocumentIntelligenceClient(
            endpoint.rstrip("/"),
            AzureKeyCredential(key),
            api_version=API_VERSION,
            retry_total=0,
            connection_timeout=CONNECT_SECONDS,
            read_timeout=REQUEST_SECONDS,
        )

    @contextmanager
    def _client(self) -> Iterator["DocumentIntelligenceClient"]:
        with self._connect() as client:
            from azure.core.exceptions import AzureError

            try:
                yield client
            except AzureError as error:
                raise self._fault(getattr(error, "response", None)) from None

    def _fault(self, response: Any) -> DocmillError:
        if response is None:
            return Outage(f"Cannot reach {self.title}. Check {VARIABLES[0]}.")
        return fault_of(self.title, response.status_code, response.headers.get("Retry-After"))


def _page(page: Part) -> Page:
    scores = [word["confidence"] for word in page.get("words", [])]
    return Page(
        number=page["pageNumber"],
        width=page["width"],
        height=page["height"],
        ocr_confidence=round(fmean(scores), 3) if scores else None,
    )


def _table(table: Part) -> Element:
    parts = table["cells"]
    cells = [
        Cell(p["rowIndex"], p["columnIndex"], _text(p), p.get("rowSpan", 1), p.get("columnSpan", 1))
        for p in parts
    ]
    heads = (c for c, p in zip(cells, parts, strict=True) if p.get("kind") == "columnHeader")
    element = _captioned("table", table)
    element.table = grid = table_of(cells, header_rows(heads))
    grid.row_boxes = row_boxes(cells, [next(iter(_boxes(p)), None) for p in parts], len(grid.rows))
    return element


def _captioned(kind: ElementKind, part: Part) -> Element:
    return Element(kind=kind, text=_text(part.get("caption", {})), boxes=_boxes(part))


def _text(part: Part) -> str:
    return str(part.get("content", "")).replace(":unselected:", "☐").replace(":selected:", "☒")


def _start(part: Part) -> int:
    return int(min((span["offset"] for span in part["spans"]), default=0))


def _boxes(part: Part) -> list[Box]:
    return [
        Box(region["pageNumber"], min(xs), min(ys), max(xs), max(ys))
        for region in part.get("boundingRegions", [])
        for xs, ys in [(region["polygon"][::2], region["polygon"][1::2])]
    ]
