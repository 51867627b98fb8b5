"""Makes every string of a parsed document safe to store and plain to search."""

import re
import unicodedata

from docmill.ir import Document, Element

_LINE_BREAKS = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m"  # a terminal's colour codes
    r"|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"  # not text at all
    r"\xad\u200b\u2060\ufeff"  # hints for breaking lines, which split words in search
    r"\u200e\u200f\u202a-\u202e\u2066-\u2069]"  # hints for writing direction
)
_LIGATURES = re.compile(r"[\ufb00-\ufdff\ufe70-\ufefc]+")


def _is_clean(text: str) -> bool:
    return text.isprintable() and unicodedata.is_normalized("NFKC", text)


def clean_text(text: str) -> str:
    if _is_clean(text):
        return text
    text = _INVISIBLE.sub("", _LINE_BREAKS.sub("\n", text))
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return unicodedata.normalize("NFC", text)


def clean_document(document: Document) -> None:
    """Cleans in place, and drops the elements that are left with nothing in them."""
    document.title = clean_text(document.title).strip()
    for flag in document.flags:
        flag.detail = clean_text(flag.detail)
    for element in document.elements:
        _clean_element(element)
    document.elements = [e for e in document.elements if e.text or e.table or e.kind == "figure"]


def _clean_element(element: Element) -> None:
    raw, text = element.text, clean_text(element.text)
    if not text.strip():
        text = ""
    if text != raw:
        element.text = text
        element.box_starts = [
            min(len(clean_text(raw[:at])), len(text)) for at in element.box_starts
        ]
    if table := element.table:
        for row in table.rows:
            if not _is_clean(" ".join(row)):
                row[:] = map(clean_text, row)
        if table.origin:
            table.origin.sheet = clean_text(table.origin.sheet)
        if not any(cell.strip() for row in table.rows for cell in row):
            element.kind, element.table = "paragraph", None
