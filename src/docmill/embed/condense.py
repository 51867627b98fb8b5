"""Shortens what a local model reads by about a quarter, which is most of an ingest's time.

Only articles, punctuation and long figures go. Dropping prepositions too was measured, and lost
recall. Search results and the keyword index always have the full text.
"""

import re

_FILLER = re.compile(
    r"(?<![\w-])\d+[.,]\d[\d,.]*"  # 1,577.3
    r"|['’]s\b|\b(?:[Tt]he|[Aa]n|a)\b"
    r"|[-–—.,;:()\[\]\"“”'‘’|$%/_*•]"
)


def condense(text: str) -> str:
    return " ".join(_FILLER.sub(" ", text).split()) or text
