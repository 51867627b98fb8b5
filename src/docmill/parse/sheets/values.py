"""A cell's value as Excel shows it. Dates are in ISO order, which no reader can mistake."""

import operator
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
_CONDITION = re.compile(r"\[(<=|>=|<>|[<>=]) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq}
_COMPARISONS |= {">": operator.gt, ">=": operator.ge, "<>": operator.ne}
_EXPONENT = re.compile(r"[0#](?:\.([0#]+))?[Ee][+-][0#]")
_FRACTION = re.compile(r"[?#0] ?/ ?[?#\d]")
_CODE = re.compile(r".|\.0+")
_PARTS_OF_A_SECOND = re.compile(r"s\]?\.(0{1,3})", re.I)
_WIDE_ENOUGH = Context(prec=700, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    """One of a format's parts: for positive numbers, negative ones, and zero."""

    literals: list[str]
    """The text before, between and after the runs of digits."""
    digits: list[str]
    percent: int = 0
    coloured: bool = False
    condition: tuple[str, float] | None = None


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
        seconds = 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
        return _clock(min(seconds, 86_399.499), number_format, hour_digits=2)
    if isinstance(value, timedelta):
        return "-" * (value.days < 0) + _clock(abs(value.total_seconds()), number_format)
    return value.isoformat()


def _clock(seconds: float, number_format: str, hour_digits: int = 1) -> str:
    """Excel rounds to the second, or to the part of one that is shown, and cuts off the rest."""
    places = len(found[1]) if (found := _PARTS_OF_A_SECOND.search(number_format)) else 0
    whole, point, parts = f"{seconds:.{places}f}".partition(".")
    minutes, second = divmod(int(whole), 60)
    text = f"{minutes // 60:0{hour_digits}}:{minutes % 60:02}"
    return f"{text}:{second:02}{point}{parts}" if "s" in number_format.lower() else text


def _moment(value: datetime, number_format: str) -> str:
    codes = "".join(t for t in _TOKEN.findall(number_format.lower()) if _CODE.fullmatch(t))
    if "h" in codes or "s" in codes:
        clock = shown_time(value.time(), codes)
        return f"{value.date()} {clock}" if "d" in codes or "y" in codes else clock
    is_month = "y" in codes and "m" in codes and "d" not in codes
    return value.date().isoformat()[: 7 if is_month else None]


def _general(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    text = f"{value:.15g}".upper()  # Excel keeps 15 digits, which hides binary noise
    return f"{Decimal(text):f}" if 1e-9 <= abs(value) < 1e-4 else text


def _number(value: float, number_format: str) -> str:
    if number_format == "General":
        return _general(value)
    if exponent := _EXPONENT.search(number_format):
        return f"{value:.{len(exponent[1] or '')}E}"
    (literals, digits, percent, *_), needs_sign = _section_for(value, _sections(number_format))
    amount = Decimal(_general(abs(value))).scaleb(2 * percent)
    if _FRACTION.search(number_format) or any(run.strip("0#") for run in digits[:-1]):
        return _general(value)  # fractions are left decimal
    figure = _digits(amount, "".join(digits)) if digits else ""
    if len(digits) > 1:
        whole, point, fraction = figure.partition(".")
        runs = [*digits[:-1], digits[-1].partition(".")[0]]
        text = _masked(whole, [*literals[:-1], point + fraction + literals[-1]], runs)
    else:
        text = figure.join(literals)
    return "-" * (needs_sign and bool(figure.strip("0.,"))) + " ".join(text.split())


def _section_for(value: float, sections: list[_Section]) -> tuple[_Section, bool]:
    """Also whether to add a minus sign: a section for negative numbers marks them its own way."""
    usual = [(">" if len(sections) > 2 else ">=", 0.0), ("<", 0.0)]
    for section, default in zip(sections[:-1], usual, strict=False):
        sign, bound = section.condition or default
        if _COMPARISONS[sign](value, bound):
            is_for_negatives = sign in ("<", "<=", "=") and bound <= 0
            break
    else:
        section = sections[min(len(sections), 3) - 1]
        is_plain = not any(one.condition for one in sections)
        is_for_negatives = len(sections) > 1 and (is_plain or "-" in section.literals[0])
    signs = [set("".join(one.literals)) - {" "} for one in (sections[0], section)]
    is_only_coloured = section.coloured and signs[0] == signs[1] and "-" not in signs[1]
    return section, value < 0 and (is_only_coloured or not is_for_negatives)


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
        cut = max(len(text) - len(run), 0)
        # A separator of thousands, unlike a bracket, stands only between digits.
        literal = literal if cut or literal.strip(" ,'’.") else ""
        text, tail = text[:cut], literal + text[cut:] + tail
    return literals[0] + text + tail


@lru_cache(maxsize=1024)
def _sections(number_format: str) -> list[_Section]:
    sections = [_Section([""], [])]
    for token in _TOKEN.findall(number_format.removesuffix(";@")):
        last = sections[-1]
        if token == ";":
            sections.append(_Section([""], []))
        elif token.lower() in ("general", "@") or _DIGITS.fullmatch(token):
            last.digits.append(token if _DIGITS.fullmatch(token) else "General")
            last.literals.append("")
        elif condition := _CONDITION.fullmatch(token):
            sections[-1] = last._replace(condition=(condition[1], float(condition[2])))
        elif token[0] == "[" and token[1:2].isalpha():
            sections[-1] = last._replace(coloured=True)
        else:
            last.literals[-1] += _literal(token)
            sections[-1] = last._replace(percent=last.percent + (token == "%"))
    return sections


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency sign and its locale
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
