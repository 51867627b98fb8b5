"""Fonts that draw signs in the places of ordinary letters."""

PRIVATE = 0xF000
"""Word often moves such a font's codes up by this much."""

_SYMBOL = {
    0x22: "∀#∃%&∋()∗+,−",
    0x40: "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
    0xF1: "⟩∫",
}
_WINGDINGS = {
    0x28: "☎✆✉✉",
    0x4A: "☺😐☹",
    0x6C: "●❍■□☐❑❒",
    0x9F: "•",
    0xA7: "▪☐",
    0xD8: "➢",
    0xDF: "←→↑↓",
    0xE7: "←→↑↓",
    0xEF: "⇦⇨",
    0xFB: "✗✓☒☑",
}
_WINGDINGS_2 = {0x4F: "✗✓☒☑☒☒", 0xA3: "☐"}
_FONTS = {
    font: {code: sign for start, signs in runs.items() for code, sign in enumerate(signs, start)}
    for font, runs in {
        "Symbol": _SYMBOL,
        "Wingdings": _WINGDINGS,
        "Wingdings 2": _WINGDINGS_2,
        "Wingdings 3": {},
        "Webdings": {0x61: "✓", 0x72: "✗"},
    }.items()
}


def in_font(text: str, font: str | None) -> str:
    """A picture with no Unicode twin here becomes a space, never a stray letter."""
    signs = _FONTS.get(font or "")
    if signs is None:
        return text
    codes = (code - PRIVATE if 0 <= code - PRIVATE < 256 else code for code in map(ord, text))
    return "".join(
        signs.get(code, chr(code) if font == "Symbol" or code > 255 else " ") for code in codes
    )
