"""Puts the values of a filled form beside their labels. They are drawn after the whole page."""

import pymupdf

from docmill.parse.pdf.model import Area, PageContent, Run, Style, upright

TICKED, UNTICKED = "☒", "☐"
_BOXES = (pymupdf.PDF_WIDGET_TYPE_CHECKBOX, pymupdf.PDF_WIDGET_TYPE_RADIOBUTTON)


def place_values(page: pymupdf.Page, content: PageContent) -> None:
    for widget in page.widgets():
        field = Area(*upright(tuple(widget.rect), content, page.rotation))
        value = [run for run in content.runs if _lies_in(run, field)]
        rest = [run for run in content.runs if not _lies_in(run, field)]
        beside = [index for index, run in enumerate(rest) if _is_level(run, field)]
        is_box = widget.field_type in _BOXES
        if is_box:
            # The tick is drawn in a symbol font, where it reads as "4" or "8".
            state = UNTICKED if widget.field_value in ("Off", "", None, False) else TICKED
            style = rest[beside[0]].style if beside else Style(max(field.y1 - field.y0, 1))
            value = [Run(field.x0, field.y0, field.x1, field.y1, state + " ", field.y1, style)]
        if not value:
            continue
        at = _place(field, rest, beside)
        if beside and len(value) == 1:
            value[0].baseline = rest[beside[0]].baseline
        content.runs = [*rest[:at], *value, *rest[at:]]


def _lies_in(run: Run, field: Area) -> bool:
    return field.holds(run) and run.x0 > field.x0 - run.style.size


def _is_level(run: Run, field: Area) -> bool:
    return run.y0 < (field.y0 + field.y1) / 2 < run.y1


def _place(field: Area, runs: list[Run], beside: list[int]) -> int:
    """After the label on its left, else before the one on its right, else after the one above."""
    if left := [index for index in beside if runs[index].x0 < field.x0]:
        return max(left, key=lambda index: runs[index].x0) + 1
    if beside:
        return min(beside, key=lambda index: runs[index].x0)
    above = [i for i, run in enumerate(runs) if run.y0 < field.y0 and run.shares_column(field)]
    return max(above, key=lambda index: (runs[index].y0, index), default=len(runs) - 1) + 1
