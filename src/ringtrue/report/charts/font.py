"""The font of saved figures, and how much room text takes in it."""

from functools import cache
from itertools import groupby

from font_roboto import font_files
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

from ringtrue.core.words import distinct_labels, label

# Fonts that a PDF reader supplies, by the encoding of the characters that each has.
_EAST_ASIAN = {"gbk": "STSong-Light", "euc_kr": "HYGothic-Medium"}


@cache
def embedded(bold: bool) -> TTFont:
    """Roboto has the Latin, Greek and Cyrillic alphabets, and is about as wide as the SVG files' Arial."""
    name = "RobotoBold" if bold else "Roboto"
    font = TTFont(name, font_files[name])
    pdfmetrics.registerFont(font)
    return font


@cache
def _setting(character: str, bold: bool) -> tuple[str, str]:
    font = embedded(bold)
    if ord(character) <= 0xFFFF and ord(character) in font.face.charToGlyph:
        return font.fontName, character
    if character == "→":  # which Roboto lacks
        return font.fontName, "–>"
    for encoding, name in _EAST_ASIAN.items():
        if character.encode(encoding, "ignore"):
            pdfmetrics.registerFont(UnicodeCIDFont(name))
            return name, character
    # Unlike an empty box, this keeps two names apart.
    return font.fontName, f"[U+{ord(character):04X}]"


def runs(text: str, bold: bool = False) -> list[tuple[str, str]]:
    """The text in stretches, each with the name of a font that has its characters."""
    settings = (_setting(character, bold) for character in text)
    return [
        (name, "".join(shown for _, shown in run)) for name, run in groupby(settings, lambda pair: pair[0])
    ]


def width(text: str, size: float, bold: bool = False) -> float:
    return sum(pdfmetrics.stringWidth(run, name, size) for name, run in runs(text, bold))


def fitted(text: str, room: float, size: float, bold: bool = False) -> str:
    limit, shown = len(text), text
    while limit > 4 and width(shown, size, bold) > room:
        limit -= 1
        shown = label(text, limit)
    return shown


def fitted_apart(texts: list[str], room: float, size: float) -> dict[str, str]:
    """As `fitted`, but no two texts are cut to the same label."""
    shown = {text: fitted(text, room, size) for text in texts}
    limit = max(map(len, shown.values()), default=0)
    while len(set(shown.values())) < len(shown) or (
        limit > 8 and any(width(each, size) > room for each in shown.values())
    ):
        shown, limit = distinct_labels(texts, limit), limit - 1
    return shown


def wrapped(text: str, room: float, size: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and width(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(fitted(word, room, size))
    return lines
