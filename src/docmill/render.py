"""The IR as Markdown or plain text, and a table's rows as the lines that search reads."""

import html
import re
from collections.abc import Iterator
from itertools import groupby

from docmill.ir import Document, Element, Table

_INLINE_MARKUP = re.compile(
    r"\\(?=[!-/:-@\[-`{-~]|$)|`|<(?=[A-Za-z/!?]|[^\s<>@]+@)|&(?=#?\w+;)|(?<=\])\(|~(?=~)"
    # Emphasis needs a run that can open it and a later one to close it.
    r"|(?<!\*)\*++(?=\S)(?=[^*]*\*)|(?<!\w)_++(?=\S)(?=[^_]*_)",
    re.M,
)
_MAY_BE_MARKUP = re.compile(r"[\\`<&\]~*_]").search  # far quicker, and true of little text
_BLOCK_MARKUP = re.compile(
    r"^(?:\d{1,9}(?=[.)](?:\s|$))"
    r"|(?=#{1,6}(?:\s|$)|>|[-+*](?:\s|$)|[-=*_|:][-=*_|: \t]*$|\[[^\]]*\]:))",
    re.M,
)
_LIST_MARKER = re.compile(r"(\d{1,9}[.)]) +|[•·▪●◦‣] *")


def to_markdown(document: Document, furniture: bool = False) -> str:
    parts: list[str] = []
    for is_list, run in groupby(_shown(document, furniture), lambda e: e.kind == "list_item"):
        elements = list(run)
        parts += [_markdown_list(elements)] if is_list else map(_markdown_element, elements)
    return _joined(parts)


def to_text(document: Document, furniture: bool = False) -> str:
    parts = []
    for element in _shown(document, furniture):
        parts.append(element.text)
        if element.table:
            parts.append(_text_table(element.table))
    return _joined(parts)


def column_names(table: Table) -> list[str]:
    """One name for each column, with its header cells joined from the top; "" if it has none."""
    header = [list(row) for row in table.rows[: table.header_rows]]
    for span in table.spans:
        if span.row < len(header):
            row = header[span.row]
            row[span.column : span.column + span.columns] = [row[span.column]] * span.columns
    width = len(table.rows[0]) if table.rows else 0
    return [_one_line(" ".join(row[column] for row in header)) for column in range(width)]


def row_texts(table: Table) -> list[str]:
    """One line for each body row. A cell merged downwards is repeated on the rows it covers."""
    rows = list(table.rows)
    for span in table.spans:
        if span.row >= table.header_rows:
            for at in range(span.row + 1, min(span.row + span.rows, len(rows))):
                rows[at] = list(rows[at])
                rows[at][span.column] = table.rows[span.row][span.column]
    body = rows[table.header_rows :]
    if not table.origin:
        return [" | ".join(map(_one_line, row)) if any(row) else "" for row in body]
    labels = [f"{name.removesuffix(':')}: " if name else "" for name in column_names(table)]
    return [
        " | ".join(label + _one_line(cell) for label, cell in zip(labels, row, strict=True) if cell)
        for row in body
    ]


def _shown(document: Document, furniture: bool) -> Iterator[Element]:
    written = (element for element in document.elements if element.text or not element.picture)
    return (element for element in written if furniture or element.kind != "furniture")


def _joined(parts: list[str]) -> str:
    text = "\n\n".join(filter(None, parts))
    return f"{text}\n" if text else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _text_table(table: Table) -> str:
    if not table.origin:
        return "\n".join("\t".join(map(_one_line, row)).rstrip() for row in table.rows)
    lines, names, body = row_texts(table), column_names(table), table.rows[table.header_rows :]
    # Rows leave out empty cells, so the name of an empty column would appear nowhere.
    if any(name and not any(row[at] for row in body) for at, name in enumerate(names)):
        lines.insert(0, " | ".join(filter(None, names)))
    return "\n".join(lines)


def _escape_inline(text: str) -> str:
    if not _MAY_BE_MARKUP(text):
        return text
    return _INLINE_MARKUP.sub(lambda found: "".join(f"\\{char}" for char in found[0]), text)


def _escape(text: str) -> str:
    if "\n" not in text and not _BLOCK_MARKUP.match(text := text.strip()):
        return _escape_inline(text)
    lines = filter(None, (line.strip() for line in text.split("\n")))
    return _BLOCK_MARKUP.sub(r"\g<0>\\", _escape_inline("\n".join(lines)))


def _markdown_element(element: Element) -> str:
    if element.kind == "heading":
        text = re.sub(r"(?<!\S)(?=#+$)", r"\\", _escape_inline(_one_line(element.text)))
        return f"{'#' * min(max(element.level, 1), 6)} {text}"
    if element.kind == "code":
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", element.text))])
        return f"{fence}\n{element.text}\n{fence}"
    parts = [_escape(element.text)]
    if (table := element.table) and table.rows:
        parts.append(_html_table(table) if table.spans else _pipe_table(table))
    return "\n\n".join(filter(None, parts))


def _markdown_list(items: list[Element]) -> str:
    lines: list[str] = []
    parents: list[tuple[int, int]] = []  # the level and text column of each open item
    for item in items:
        found = _LIST_MARKER.match(item.text)
        marker = f"{found[1]} " if found and found[1] else "- "
        if parents and parents[-1][0] < item.level and marker not in ("- ", "1. "):
            lines.append("")  # only a list that starts at 1 may interrupt a paragraph
        parents = [parent for parent in parents if parent[0] < item.level]
        indent = parents[-1][1] if parents else 0
        parents.append((item.level, indent + len(marker)))
        text = _escape(item.text[found.end() if found else 0 :])
        lines.append(" " * indent + marker + text.replace("\n", "\n" + " " * parents[-1][1]))
    return "\n".join(lines)


def _pipe_table(table: Table) -> str:
    width = len(table.rows[0])
    rows = table.rows if table.header_rows else [[""] * width, *table.rows]
    lines = [
        "| " + " | ".join(_escape_inline(_one_line(c)).replace("|", r"\|") for c in row) + " |"
        for row in rows
    ]
    lines.insert(1, "|" + " --- |" * width)
    return "\n".join(lines)


def _html_table(table: Table) -> str:
    attributes = {}
    covered: set[tuple[int, int]] = set()
    for top, left, rows, columns in table.spans:
        sizes = {"rowspan": rows, "colspan": columns}
        attributes[top, left] = "".join(f' {name}="{n}"' for name, n in sizes.items() if n > 1)
        covered.update((top + r, left + c) for r in range(rows) for c in range(columns) if r or c)
    lines = ["<table>"]
    for at, row in enumerate(table.rows):
        tag = "th" if at < table.header_rows else "td"
        cells = [
            f"<{tag}{attributes.get((at, column), '')}>"
            f"{text and html.escape(_one_line(text), quote=False)}</{tag}>"
            for column, text in enumerate(row)
            if (at, column) not in covered
        ]
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return "\n".join([*lines, "</table>"])
