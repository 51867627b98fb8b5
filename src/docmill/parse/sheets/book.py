"""From the sheets that a reader filled to a document."""

from collections.abc import Iterable

from docmill.ir import Document, Element, Flag
from docmill.parse.sheets.grid import sheet_tables
from docmill.parse.sheets.sheet import Sheet, column_letters


def book_document(file_format: str, sheets: Iterable[Sheet], title: str = "") -> Document:
    document = Document(format=file_format, title=title)
    for position, sheet in enumerate(sheets, 1):
        elements = [*sheet_tables(sheet), *sheet.figures, *_comments(sheet)]
        if elements:
            document.elements += [Element(kind="heading", text=sheet.name, level=1), *elements]
        if elements and sheet.hidden:
            detail = f"Sheet {position} is hidden, and was read like the others."
            document.flags.append(Flag(kind="hidden_sheet", detail=detail))
        if sheet.uncalculated:
            detail = (
                f"Sheet {position} has formulas with no stored result ({sheet.uncalculated}). "
                "Open the file in a spreadsheet program and save it."
            )
            document.flags.append(Flag(kind="uncalculated_formulas", detail=detail))
    return document


def _comments(sheet: Sheet) -> list[Element]:
    return [
        Element(kind="footnote", text=f"{column_letters(column)}{row}: {text.strip()}")
        for (row, column), text in sorted(sheet.comments.items())
        if text.strip()
    ]
