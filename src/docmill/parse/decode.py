"""Bytes to text, for every format that is text."""

import codecs
from contextlib import suppress

import chardet

from docmill.errors import Corrupt

# Windows writes these supersets under the older names.
_MEANT = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "euc_kr": "cp949"}


def decode(data: bytes, declared: str | None = None) -> str:
    """`declared` is a charset named outside the bytes, as an e-mail's header does."""
    if not data:
        return ""
    if declared:
        with suppress(LookupError, ValueError):
            return data.decode(_meant(declared))
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data))
    if found["encoding"] is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    return data.decode(_meant(found["encoding"]), "replace").removeprefix("\ufeff")


def _meant(charset: str) -> str:
    return _MEANT.get(codecs.lookup(charset).name, charset)
