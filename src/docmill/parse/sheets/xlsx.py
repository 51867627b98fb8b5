"""Excel workbooks, streamed a row at a time."""

import warnings
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from docmill.ir import Document, Flag, Span
from docmill.parse.ooxml import Package
from docmill.parse.sheets.grid import sheet_elements
from docmill.parse.sheets.sheet import Sheet
from docmill.parse.sheets.values import shown
from docmill.settings import ParseOptions


class _CellParser(WorkSheetParser):
    """openpyxl's public read-only rows are padded to the declared range and lack merged cells."""

    uncalculated = 0

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        if cell["value"] is None and cell["data_type"] == "n":
            self.uncalculated += element.find(FORMULA_TAG) is not None
        return cell


def parse(data: bytes, options: ParseOptions) -> Document:
    package = Package(data, options)
    document = Document(format="xlsx", title=package.title())
    # openpyxl warns of features that it could not write back, and may quote cells as it does.
    with warnings.catch_warnings(action="ignore"):
        workbook = load_workbook(package.file, read_only=True, data_only=True, keep_links=False)
        for position, worksheet in enumerate(workbook.worksheets, 1):
            sheet, uncalculated = _read_sheet(worksheet)
            document.elements += sheet_elements(sheet)
            if sheet.rows and worksheet.sheet_state != "visible":
                detail = f"Sheet {position} is hidden in Excel, and was read like the others."
                document.flags.append(Flag(kind="hidden_sheet", detail=detail))
            if uncalculated:
                detail = (
                    f"Sheet {position} has formulas with no stored result ({uncalculated}). "
                    "Open the file in Excel and save it."
                )
                document.flags.append(Flag(kind="uncalculated_formulas", detail=detail))
    return document


def _read_sheet(worksheet: Any) -> tuple[Sheet, int]:
    book, sheet = worksheet.parent, Sheet(worksheet.title)
    formats = {0: "General"}
    with worksheet._get_source() as source:
        parser = _CellParser(
            source,
            worksheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for _, cells in parser.parse():
            for cell in cells:
                if cell["value"] is None:
                    continue
                style = cell["style_id"] or 0
                if style not in formats:
                    formats[style] = ReadOnlyCell(worksheet, **cell).number_format or "General"
                if text := shown(cell["value"], formats[style]):
                    sheet.rows.setdefault(cell["row"], {})[cell["column"]] = text
    for merge in parser.merged_cells.mergeCell if parser.merged_cells else ():
        size = merge.size
        sheet.add_merge(Span(merge.min_row, merge.min_col, size["rows"], size["columns"]))
    return sheet, parser.uncalculated
