"""How tables write figures."""

import re

from docmill.parse.pdf.marks import RAISED_DIGITS

CURRENCIES = frozenset(["$", "€", "£", "¥", "₹", "US$", "($", "$(", "$ ("])
CLOSERS = frozenset(["%", ")", ")%", "%)", ") %", "% )"])

_NUMBER = r"[-–−+±<>~(\[]{0,2}[$€£¥₹]? ?[-–−(]?(?:\d{1,3}(?: \d{3})+|\.?\d)[\d,.]*[%)\]]{0,2}"
_UNIT = rf"[%)*†‡x{RAISED_DIGITS}]+|\(\w\)|[kKmMB€]|bn|bps|pts"
_VALUE = re.compile(
    rf"{_NUMBER}(?: [-–] {_NUMBER})? ?(?:{_UNIT})?"
    r"|[$€£¥]? ?[-–—−]{1,3} ?%?|[†‡#]|(?i:n[./]?[am]\.?)"
)
_PERIOD = re.compile(rf"(?:19|20)\d\d(?:[-–/]\d\d(?:\d\d)?)? ?(?:\(\w\)|[*{RAISED_DIGITS}]+)?")
_NIL = r"[—–]|(?<=[$€£] )-|^-(?= +[$€£])"
"""A hyphen stands for a figure only next to a currency sign; elsewhere it may join a range."""
_TOKEN = rf"(?>(?:{_NUMBER}\$?|[$€£]|{_NIL}|[)%]+)(?!\S))"
"""Atomic, since "$ 1" and "1 000" each read in two ways, which a long row would multiply."""
_VALUES = re.compile(rf"(?=\S+ +\S){_TOKEN}(?: +{_TOKEN})*")


def is_value(text: str) -> bool:
    return _VALUE.fullmatch(text) is not None


def are_values(text: str) -> bool:
    """Several in one string, with their signs."""
    return _VALUES.fullmatch(text) is not None and not is_value(text)


def is_period(text: str) -> bool:
    return _PERIOD.fullmatch(text) is not None
