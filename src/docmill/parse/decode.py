"""Bytes to text, for every format that is text."""

import codecs
import re
from contextlib import suppress

from chardet import EncodingEra, detect

from docmill.errors import Corrupt
from docmill.ir import Flag

DECLARABLE = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
"""For markup, which may name its own charset."""
SURE = 0.2
"""The confidence below which chardet itself leaves a candidate out of its lists."""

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
    return decode_with_doubts(data, era)[0]


def decode_with_doubts(
    data: bytes, era: EncodingEra = EncodingEra.MODERN_WEB
) -> tuple[str, list[Flag]]:
    """A file of names or figures has too few words to tell one code page from another."""
    data = _COLOUR_CODE.sub(b"", data)  # a coloured log would pass for binary
    found = detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)
    if (encoding := found["encoding"]) is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    if found["confidence"] >= SURE or text.isascii():
        return text, []
    detail = f"It was read as {encoding}, by a guess. If letters look wrong, save it as UTF-8."
    return text, [Flag(kind="guessed_encoding", detail=detail)]
