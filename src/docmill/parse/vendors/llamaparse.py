"""LlamaParse, through the `llama-cloud` SDK and version 2 of its API."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import httpx

from docmill.errors import DocumentFault, Outage, PassingFault, Refused
from docmill.ir import Box, Document, Element, Page
from docmill.parse.vendors.base import (
    CONNECT_SECONDS,
    REQUEST_SECONDS,
    Answer,
    Forgotten,
    Partial,
    Upload,
    Vendor,
    fault_of,
)
from docmill.parse.vendors.markup import as_one, from_html, from_markdown

if TYPE_CHECKING:
    from llama_cloud import LlamaCloud

Item = dict[str, Any]

# The tier "fast" is left out: it gives text without structure.
TIERS = ("cost_effective", "agentic", "agentic_plus")

_OWN_FAULT = re.compile(r"internal.{0,9}error|time.?out|timed out", re.I)
_ABOUT_OPTIONS = re.compile(r"\btier\b|\"version\"|invalid version", re.I)


class LlamaParse(Vendor):
    title = "LlamaParse"
    suffixes = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".docx", ".pptx"})
    defaults = {"url": "", "tier": "cost_effective", "version": "latest"}  # noqa: RUF012

    def check(self) -> None:
        if not find_spec("llama_cloud"):
            raise Refused("LlamaParse needs its SDK: pip install 'docmill[llamaparse]'.")
        if not _key():
            raise Refused("LlamaParse needs a key in LLAMA_CLOUD_API_KEY.")
        if self.options["tier"] not in TIERS:
            raise Refused(f"LlamaParse's option tier must be one of {', '.join(TIERS)}.")

    def submit(self, upload: Upload) -> str:
        with self._faults():
            return self._client.parsing.create(
                upload_file=(upload.token + upload.suffix, upload.data),
                tier=self.options["tier"],
                version=self.options["version"],
                # Markdown cannot hold merged cells.
                output_options={"markdown": {"tables": {"output_tables_as_markdown": False}}},
            ).id

    def poll(self, job: str) -> Answer | None:
        with self._faults(polling=True):
            state = self._client.parsing.get(job).job
            if state.status == "CANCELLED":
                raise Forgotten("LlamaParse's job was cancelled.")
            if state.status == "FAILED":
                if _OWN_FAULT.search(state.error_message or ""):
                    raise Forgotten(f"LlamaParse failed while reading, in job {job}.")
                raise DocumentFault(f"LlamaParse cannot read the file. Its job {job} says why.")
            if state.status != "COMPLETED":
                return None
            reply = self._client.parsing.with_raw_response.get(job, expand=["items", "metadata"])
            whole = reply.http_response.json()
        return {"items": whole["items"]["pages"], "metadata": whole.get("metadata")}

    def convert(self, answer: Answer) -> Document:
        if failed := sum(not page["success"] for page in answer["items"]):
            raise Partial(f"LlamaParse failed on {failed} of {len(answer['items'])} pages.")
        facts = (answer["metadata"] or {}).get("pages", ())
        confidence = {page["page_number"]: page.get("confidence") for page in facts}
        document = Document(format="")
        for page in answer["items"]:
            number, width, height = page["page_number"], page["page_width"], page["page_height"]
            document.pages.append(
                Page(
                    number=number, width=width, height=height, ocr_confidence=confidence.get(number)
                )
            )
            # A link may be listed again beside the text that it is part of.
            prose = "\n".join(item["md"] for item in page["items"] if item.get("type") != "link")
            for item in page["items"]:
                if item.get("type") != "link" or item["text"] not in prose:
                    document.elements += _elements(item, number)
        return document

    @cached_property
    def _client(self) -> "LlamaCloud":
        from llama_cloud import LlamaCloud

        return LlamaCloud(
            api_key=_key(),
            base_url=self.options["url"] or None,
            timeout=httpx.Timeout(REQUEST_SECONDS, connect=CONNECT_SECONDS),
            max_retries=0,  # A repeated upload is a second job to pay for.
        )

    @contextmanager
    def _faults(self, polling: bool = False) -> Iterator[None]:
        from llama_cloud import APIConnectionError, APIStatusError

        try:
            yield
        except APIStatusError as error:
            status, reply = error.status_code, error.response
            if polling and status in (404, 410):
                raise Forgotten("LlamaParse no longer has the job.") from None
            if status in (400, 422) and _ABOUT_OPTIONS.search(reply.text):
                raise Refused("LlamaParse does not offer that tier and version.") from None
            raise fault_of(self.title, status, reply.headers.get("Retry-After")) from None
        except APIConnectionError as error:
            if isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout):
                raise Outage("LlamaParse cannot be reached.") from None
            raise PassingFault("LlamaParse did not answer.") from None


def _key() -> str:
    return os.environ.get("LLAMA_CLOUD_API_KEY", "").strip()


def _elements(item: Item, page: int) -> list[Element]:
    kind, boxes = item.get("type"), _boxes(item, page)
    if kind == "image":
        return [Element(kind="figure", text=item["caption"], boxes=boxes)]
    if kind == "code":
        return [Element(kind="code", text=item["value"], boxes=boxes)]
    if kind == "table" and item["html"]:
        return from_html(item["html"], boxes)
    parts = from_markdown(item["md"], boxes)
    if kind == "heading":
        return [as_one("heading", parts, boxes, max(item["level"], 1))]
    if kind in ("header", "footer"):
        return [as_one("furniture", parts, boxes)]
    # Only the list's Markdown has the numbers, and only its entries have boxes of their own.
    if kind == "list" and len(entries := list(_entries(item))) == len(parts):
        for part, entry in zip(parts, entries, strict=True):
            part.boxes = _boxes(entry, page) or part.boxes
    return parts


def _entries(item: Item) -> Iterator[Item]:
    for child in item["items"]:
        yield from _entries(child) if "items" in child else [child]


def _boxes(item: Item, page: int) -> list[Box]:
    return [
        Box(page, box["x"], box["y"], box["x"] + box["w"], box["y"] + box["h"])
        for box in item.get("bbox") or ()
    ]
