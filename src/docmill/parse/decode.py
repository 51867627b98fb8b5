"""Bytes to text, for every format that is text."""

from charset_normalizer import from_bytes

from docmill.errors import Corrupt

# Kept short: each further code page is one more that UTF-8 with emoji or symbols is mistaken for.
ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_32"),
    *("cp1252", "cp932", "cp949", "gb18030", "big5"),
]


def decode(data: bytes) -> str:
    # A "charset=" inside a note is something the note talks about, not its own encoding.
    match = from_bytes(data, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise Corrupt("The file is not text in any usual encoding. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff")
