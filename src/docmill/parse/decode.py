"""Bytes to text, for every format that is text."""

from charset_normalizer import from_bytes

from docmill.errors import Corrupt


def decode(data: bytes) -> str:
    # A "charset=" inside a note is something the note talks about, not its own encoding.
    match = from_bytes(data, preemptive_behaviour=False).best()
    if match is None:
        raise Corrupt("The file is not text in any known encoding. Save it as UTF-8.")
    return str(match).removeprefix("\ufeff")
