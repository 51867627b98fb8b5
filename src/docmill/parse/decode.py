"""Bytes to text, for every format that is text."""

from contextlib import suppress

from chardet import EncodingEra, detect

from docmill.errors import Corrupt


def decode(
    data: bytes, declared: str | None = None, era: EncodingEra = EncodingEra.MODERN_WEB
) -> str:
    """`declared` is a charset named outside the bytes, as an e-mail's header does."""
    if declared:
        with suppress(LookupError, ValueError):
            # Mail programs say Latin-1 and send its Windows superset.
            return data.decode("cp1252" if declared == "iso-8859-1" else declared)
    found = detect(data, encoding_era=era, max_bytes=len(data) or 1, prefer_superset=True)
    if found["encoding"] is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    return data.decode(found["encoding"], "replace").removeprefix("\ufeff")
