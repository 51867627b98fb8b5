"""The numbers of list items, in the forms that Word names."""

MAX_SPELLED = 3_999

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_HAN = "〇一二三四五六七八九"
_ALPHABETS = {"Letter": _LATIN, "russian": "абвгдежзиклмнопрстуфхцчшщыэюя"}


def spell(count: int, form: str) -> str:
    """Forms that are not known here are written in digits."""
    if form in ("none", "bullet"):
        return ""
    if not 0 < count <= MAX_SPELLED:
        return str(count)
    text = f"{count:02}" if form == "decimalZero" else str(count)
    if form == "ordinal":
        endings = {} if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
        text += endings.get(count % 10, "th")
    elif form == "decimalEnclosedCircle" and count <= 20:
        text = chr(ord("①") + count - 1)
    elif form.endswith(("Counting", "CountingThousand")) and count < 100:
        tens, units = divmod(count, 10)
        text = _HAN[tens] * (tens > 1) + "十" * (tens > 0) + _HAN[units] * (units > 0)
    elif form.endswith("Roman"):
        text = ""
        for numeral, worth in _ROMAN.items():
            times, count = divmod(count, worth)
            text += numeral * times
    elif letters := next((a for name, a in _ALPHABETS.items() if name in form), None):
        rounds, at = divmod(count - 1, len(letters))
        text = letters[at] * (rounds + 1)
    return text.upper() if "upper" in form.lower() else text
