"""Bytes to text, for every format that is text."""

from contextlib import suppress

import chardet

from docmill.errors import Corrupt


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is a charset named outside the bytes, as an e-mail's header does."""
    if not data:
        return ""
    if declared:
        with suppress(LookupError, ValueError):
            return data.decode(declared)
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True
    )
    if found["encoding"] is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    return data.decode(found["encoding"], "replace").removeprefix("\ufeff")
