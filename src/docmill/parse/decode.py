"""Bytes to text, for every format that is text."""

import chardet

from docmill.errors import Corrupt


def decode(data: bytes) -> str:
    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data), prefer_superset=True
    )
    if found["encoding"] is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    return data.decode(found["encoding"], "replace").removeprefix("\ufeff")
