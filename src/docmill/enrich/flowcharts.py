"""Boxes joined by arrows in a PDF. Without a caption the parser passes them over as rules and
frames, since telling them apart would slow every page."""

from collections.abc import Iterator
from typing import Any

import pymupdf

from docmill.ir import SMALLEST_PICTURE, Box, Document
from docmill.pulse import beat

MOST_PATHS = 2_000
"""Joining more would be quadratic."""
TOUCHING = 8
SMALLEST_NODE = 14
BARB = 1.0, 14.0
"""In points: how far a side of an arrowhead runs, both across and down."""
BACKGROUND = 0.8


def flowcharts(pdf: pymupdf.Document, document: Document) -> Iterator[Box]:
    """Those that lie on no table or figure of the document's."""
    known: dict[int, list[Box]] = {}
    for element in document.elements:
        for box in element.boxes if element.kind in ("table", "figure") else ():
            known.setdefault(box.page, []).append(box)
    for number in range(1, pdf.page_count + 1):
        beat()
        for area in _on_page(pdf[number - 1]):
            if not any(area.intersects(box[1:]) for box in known.get(number, ())):
                yield Box(number, area.x0, area.y0, area.x1, area.y1)


def _on_page(page: pymupdf.Page) -> Iterator[pymupdf.Rect]:
    largest = BACKGROUND * page.rect.get_area()
    paths = [path for path in page.get_drawings() if path["rect"].get_area() < largest]
    if len(paths) > MOST_PATHS or not any(map(_has_barb, paths)):
        return
    for area in page.cluster_drawings(drawings=paths, x_tolerance=TOUCHING, y_tolerance=TOUCHING):
        held = [path for path in paths if area.contains(path["rect"])]
        nodes = sum(min(p["rect"].width, p["rect"].height) >= SMALLEST_NODE for p in held)
        if (
            nodes >= 2
            and min(area.width, area.height) >= SMALLEST_PICTURE
            and any(map(_has_barb, held))
        ):
            yield area * page.rotation_matrix & page.rect


def _has_barb(path: dict[str, Any]) -> bool:
    lines = (item[2] - item[1] for item in path["items"] if item[0] == "l")
    return any(all(BARB[0] <= abs(run) <= BARB[1] for run in line) for line in lines)
