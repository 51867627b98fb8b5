"""How clauses and attachments are written, and the one spelling that each is known by."""

import re

ATTACHMENTS = "attachment", "exhibit", "schedule", "annex", "appendix"
DIVISIONS = "part", "chapter"
CLAUSES = "section", "clause", "rule", "article", "paragraph"

ATTACHMENT = r"(?i:attachments?|exhibits?|schedules?|annex(?:ures?|es)?|appendix|appendices)"
WORD = rf"(?:{ATTACHMENT}|(?i:(?:sub-?)?(?:{'|'.join(DIVISIONS + CLAUSES)})s?)|§§?)"
GAP = r"[^\S\n\t]{1,3}"
NUMBER = r"(?:[A-Z][-.]?)?\d{1,3}[A-Z]?(?:\.\d{1,3}[A-Z]?){0,6}"
# Atomic, or "Rule 10b-5" and "Section 1833" would be read as shorter numbers.
NAME = rf"(?>{NUMBER}|[IVX]{{2,6}}|[A-Z])(?![^\W_]|-\w)"
BEFORE_NAME = rf"(?:{GAP}(?i:no\.?{GAP})?|(?<=§))[#\"“'‘]?"
ITEM = r"\(\w{1,4}\)"

_ROMAN = re.compile(r"(X{0,3})(IX|IV|V?I{0,3})")
_UNITS = "", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"
_KINDS = {word[:3]: word for word in ATTACHMENTS + DIVISIONS + CLAUSES} | {"§": "section"}
_IN_FILE_NAME = re.compile(
    rf"(?<![a-z])({ATTACHMENT})(?:[ _.-]{{1,3}}(?:no[ _.]{{1,2}})?|(?=(?-i:[A-Z\d])))"
    r"0?([a-z]-?\d{1,2}|\d{1,2}(?:\.\d{1,2})?[a-z]?|[ivx]{2,6}|[a-z])(?![a-z\d])",
    re.IGNORECASE,
)


def kind_of(word: str) -> str:
    word = word.casefold().removeprefix("sub").lstrip("-")
    if word.startswith("para"):
        return "paragraph"
    return "part" if word.startswith("par") else _KINDS.get(word[:3], "section")


def label(kind: str, name: str) -> str:
    """Annex II is "annex 2". A clause goes by its number alone, whatever it is called."""
    if roman := _ROMAN.fullmatch(name):
        name = str(10 * len(roman[1]) + _UNITS.index(roman[2]))
    name = name.lower().replace("-", "").removesuffix(".0")
    return name if kind in CLAUSES else f"{kind} {name}"


def named_by(file_name: str) -> str | None:
    """The attachment that a file such as `rfp/Attachment_B_Pricing.docx` is."""
    found = _IN_FILE_NAME.search(file_name.rpartition("/")[2].replace("%20", " "))
    return label(kind_of(found[1]), found[2].upper()) if found else None
