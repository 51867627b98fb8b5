"""From a file's bytes to the IR. The listing imports this package, so it loads nothing yet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from docmill.errors import Corrupt, DocmillError, Empty, TooLarge
from docmill.parse.formats import parser_for

if TYPE_CHECKING:
    from docmill.ir import Document
    from docmill.settings import ParseOptions

MEGABYTE = 1024 * 1024


def parse_bytes(data: bytes, suffix: str, options: ParseOptions) -> Document:
    """`suffix` is in lower case, with its dot. A bad file raises a `DocumentFault`."""
    from docmill.parse.clean import clean_document

    parse = parser_for(suffix)
    if not data:
        raise Empty("The file is empty (0 bytes).")
    try:
        document = parse(data, options)
    except (DocmillError, MemoryError, ImportError):
        raise
    except RecursionError:
        raise TooLarge("The file's content is nested too deeply to read.") from None
    except Exception as error:
        # A library's own message may quote the document, so only its type is passed on.
        raise Corrupt(
            f"The file is damaged, or is not a {suffix} file ({type(error).__name__}). "
            "Check that it opens, and save it again."
        ) from None
    clean_document(document)
    if not any(element.text or element.table for element in document.elements):
        raise Empty("The file holds no text.")
    return document
