"""Limits that several parsers share."""

from docmill.errors import TooLarge
from docmill.settings import ParseOptions

MAX_TABLE_CELLS = 50_000_000


def check_nesting(depth: int, options: ParseOptions) -> None:
    if depth > options.max_nesting:
        raise TooLarge(
            f"The content is nested over {options.max_nesting} levels deep. "
            "Raise DOCMILL_MAX_NESTING."
        )


def check_table_size(rows: int, columns: int) -> None:
    """A few bytes can declare a vast grid, so ask before building one."""
    if rows * columns > MAX_TABLE_CELLS:
        raise TooLarge(f"A table has over {MAX_TABLE_CELLS:,} cells. Split it.")
