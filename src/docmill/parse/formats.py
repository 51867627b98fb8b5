"""Which parser reads which file. A parser is a module with `parse(data, options)`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from docmill.errors import Unsupported

if TYPE_CHECKING:
    from collections.abc import Callable

    from docmill.ir import Document
    from docmill.settings import ParseOptions

    Parser = Callable[[bytes, ParseOptions], Document]

PARSER_VERSION = 1
"""Part of the IR's cache key: raise it whenever the same bytes would parse differently."""

PARSERS = {
    ".csv": "sheets.csv",
    ".docm": "docx",
    ".docx": "docx",
    ".dotx": "docx",
    ".eml": "mail",
    ".epub": "epub",
    ".htm": "html",
    ".html": "html",
    ".jpeg": "image",
    ".jpg": "image",
    ".json": "json",
    ".jsonl": "jsonl",
    ".log": "text",
    ".markdown": "markdown",
    ".md": "markdown",
    ".mht": "mail",
    ".mhtml": "mail",
    ".msg": "outlook",
    ".ndjson": "jsonl",
    ".ods": "sheets.ods",
    ".pdf": "pdf",
    ".png": "image",
    ".potx": "slides",
    ".ppsx": "slides",
    ".pptm": "slides",
    ".pptx": "slides",
    ".rst": "text",
    ".text": "text",
    ".tif": "image",
    ".tiff": "image",
    ".tsv": "sheets.csv",
    ".txt": "text",
    ".xhtml": "html",
    ".xls": "sheets.xls",
    ".xlsm": "sheets.xlsx",
    ".xlsx": "sheets.xlsx",
    ".xml": "xml",
}


def is_supported(suffix: str) -> bool:
    return suffix in PARSERS


def parser_for(suffix: str) -> Parser:
    if not is_supported(suffix):
        kind = f"{suffix} files" if suffix else "files without an extension"
        raise Unsupported(f"docmill does not read {kind}. It reads {', '.join(PARSERS)}.")
    parse: Parser = import_module(f"docmill.parse.{PARSERS[suffix]}").parse
    return parse
