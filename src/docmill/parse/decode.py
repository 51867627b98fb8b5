"""Bytes to text, for every format that is text."""

import codecs
import re
from contextlib import suppress

from chardet import EncodingEra, detect

from docmill.errors import Corrupt

DECLARABLE = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
"""For markup, which may name its own charset."""

# Mail programs name a standard, and send its Windows superset.
_SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]*[mK]")


def decode(
    data: bytes, declared: str | None = None, era: EncodingEra = EncodingEra.MODERN_WEB
) -> str:
    """`declared` is a charset named outside the bytes, as an e-mail's header does."""
    if declared:
        with suppress(LookupError, ValueError):
            return data.decode(_SUPERSETS.get(codecs.lookup(declared).name, declared))
    data = _COLOUR_CODE.sub(b"", data)  # a coloured log would pass for binary
    found = detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)
    if found["encoding"] is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    return data.decode(found["encoding"], "replace").removeprefix("\ufeff")
