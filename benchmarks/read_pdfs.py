"""Reads PDFs with one parser, in that parser's environment, and prints pages and CPU time."""

import gc
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

Reader = Callable[[Path], dict[str, int]]


def docmill() -> Reader:
    from docmill.parse import parse_bytes
    from docmill.render import to_markdown
    from docmill.settings import load_settings
    from docmill.workers import OBJECTS_A_COLLECTION

    gc.set_threshold(OBJECTS_A_COLLECTION)
    options = load_settings().parse_options

    def read(file: Path) -> dict[str, int]:
        document = parse_bytes(file.read_bytes(), ".pdf", options)
        to_markdown(document)
        return {
            "pages": len(document.pages),
            "model": sum(page.layout_model for page in document.pages),
            "ocr": sum(page.ocr_confidence is not None for page in document.pages),
        }

    return read


def plain_text() -> Reader:
    import pymupdf

    return lambda file: {"pages": len([page.get_text() for page in pymupdf.open(file)])}


def liteparse() -> Reader:
    from liteparse import LiteParse

    parser = LiteParse(ocr_enabled=False, output_format="markdown", quiet=True, max_pages=10_000)
    return lambda file: {"pages": len(parser.parse(file).pages)}


def layout_model() -> Reader:
    from pymupdf4llm import to_markdown

    return lambda file: {"pages": len(to_markdown(str(file), page_chunks=True, use_ocr=False))}


def cpu_seconds() -> float:
    """With children, such as Tesseract."""
    return time.process_time() + sum(os.times()[2:4])


READERS = {
    "docmill": docmill,
    "PyMuPDF text": plain_text,
    "liteparse": liteparse,
    "pymupdf4llm": layout_model,
}

if __name__ == "__main__":
    name, *files = sys.argv[1:]
    read = READERS[name]()
    totals: Counter[str] = Counter()
    started = cpu_seconds()
    for file in files:
        totals.update(read(Path(file)))
    print(json.dumps({**totals, "cpu": cpu_seconds() - started}))
