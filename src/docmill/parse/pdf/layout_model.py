"""Asks PyMuPDF's layout model, which takes as long for one page as the rules do for sixty."""

from functools import cache
from unittest.mock import patch

import pymupdf

from docmill.parse.pdf.model import Region


def regions(page: pymupdf.Page) -> list[Region]:
    """In the model's reading order, and in coordinates as if the page had no /Rotate."""
    _load()
    rotation = page.rotation
    page.set_rotation(0)
    try:
        page.get_layout()
    finally:
        page.set_rotation(rotation)
    found: list[tuple[float, float, float, float, str]] = page.layout_information or []
    return [
        Region(label, (float(x0), float(y0), float(x1), float(y1)))
        for x0, y0, x1, y1, label in found
    ]


@cache
def _load() -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # planned for one shape of input, and every page differs
    # The import opens the model's sessions, and has no setting for their threads.
    with patch.object(onnxruntime, "SessionOptions", return_value=options):
        import pymupdf.layout  # noqa: F401
