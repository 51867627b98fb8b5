"""A cell's value as Excel shows it. Dates are in ISO order, which no reader can mistake."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from math import isfinite
from typing import NamedTuple

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

LAST_DAY = 2_958_465
"""The end of the year 9999."""

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general)|[0#?.,]*[0#?][0#?.,]*|.', re.S)
_DIGITS = re.compile(r"[0#?.,]*[0#?][0#?.,]*")
_CONDITION = re.compile(r"\[[<>=]")
_EXPONENT = re.compile(r"[0#](?:\.([0#]+))?[Ee][+-][0#]")
_WIDE_ENOUGH = Context(prec=700, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    """One of a format's parts: for positive numbers, negative ones, and zero."""

    literals: list[str]
    """The text before, between and after the runs of digits."""
    digits: list[str]
    percent: int


def shown_number(value: float, number_format: str, from_1904: bool = False) -> str:
    """Excel stores a date as a count of days, and only its format tells it from a number."""
    is_date, is_duration = _time_kind(number_format)
    if is_date and (is_duration or 0 <= value <= LAST_DAY):
        epoch = MAC_EPOCH if from_1904 else WINDOWS_EPOCH
        with suppress(OverflowError):
            return shown_time(from_excel(value, epoch, is_duration), number_format)
    return _general(value) if is_date or not isfinite(value) else _number(value, number_format)


@lru_cache(maxsize=1024)
def _time_kind(number_format: str) -> tuple[bool, bool]:
    return is_date_format(number_format), is_timedelta_format(number_format)


def shown_time(value: date | time | timedelta, number_format: str) -> str:
    if isinstance(value, datetime):
        return _moment(value, number_format)
    if isinstance(value, time):
        return value.isoformat("seconds" if "s" in number_format.lower() else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        text = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}"
        return f"{text}:{seconds:02}" if "s" in number_format.lower() else text
    return value.isoformat()


def _moment(value: datetime, number_format: str) -> str:
    codes = "".join(t for t in _TOKEN.findall(number_format.lower()) if len(t) == 1)
    if "h" in codes or "s" in codes:
        clock = shown_time(value.time(), codes)
        return f"{value.date()} {clock}" if "d" in codes or "y" in codes else clock
    is_month = "y" in codes and "m" in codes and "d" not in codes
    return value.date().isoformat()[: 7 if is_month else None]


def _general(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    return f"{value:.15g}".upper()  # Excel keeps 15 digits, which hides binary noise


def _number(value: float, number_format: str) -> str:
    if number_format == "General" or _CONDITION.search(number_format):
        return _general(value)
    if exponent := _EXPONENT.search(number_format):
        return f"{value:.{len(exponent[1] or '')}E}"
    sections = _sections(number_format)
    at = 1 if value < 0 else 2 if value == 0 else 0
    at = at if at < len(sections) else 0
    literals, digits, percent = sections[at]
    sign = "-" if value < 0 and at == 0 else ""
    amount = Decimal(_general(abs(value))).scaleb(2 * percent)
    if not digits:
        text = literals[0]
    elif len(digits) == 1:
        text = literals[0] + _digits(amount, digits[0]) + literals[1]
    elif "/" in literals or any(run.strip("0#") for run in digits):  # fractions are left decimal
        return _general(value)
    else:
        text = _masked(_digits(amount, "".join(digits)), literals, digits)
    return sign + " ".join(text.split())


def _digits(amount: Decimal, pattern: str) -> str:
    if pattern == "General":
        return _general(float(amount))
    trimmed = pattern.rstrip(",")
    whole, _, fraction = trimmed.partition(".")
    thousands = len(pattern) - len(trimmed) + len(whole) - len(whole.rstrip(","))
    step = Decimal(1).scaleb(-len(fraction))
    rounded = amount.scaleb(-3 * thousands).quantize(step, context=_WIDE_ENOUGH)
    left, _, right = format(rounded, ",f" if "," in whole.rstrip(",") else "f").partition(".")
    right = right.rstrip("0").ljust(fraction.count("0"), "0")
    return left.lstrip("0").zfill(whole.count("0")) + (f".{right}" if right else "")


def _masked(text: str, literals: list[str], digits: list[str]) -> str:
    """Fills a pattern such as 000-00-0000 from the right."""
    tail = literals[-1]
    for literal, run in zip(literals[-2:0:-1], digits[:0:-1], strict=True):
        text, tail = text[: -len(run)], literal + text[-len(run) :] + tail
    return literals[0] + text + tail


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[_Section]:
    sections = [_Section([""], [], 0)]
    for token in _TOKEN.findall(number_format):
        literals, digits, percent = sections[-1]
        if token == ";":
            sections.append(_Section([""], [], 0))
        elif token.lower() in ("general", "@") or _DIGITS.fullmatch(token):
            digits.append(token if _DIGITS.fullmatch(token) else "General")
            literals.append("")
        else:
            literals[-1] += _literal(token)
            sections[-1] = _Section(literals, digits, percent + (token == "%"))
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign and its locale
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # colour and padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
