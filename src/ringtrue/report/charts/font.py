"""The text of saved figures, which Typst measures and sets. It takes the same room on every machine."""

import json
import unicodedata
from functools import cache
from importlib.resources import files
from pathlib import Path

import typst
from font_roboto import font_files

from ringtrue.core.words import distinct_labels, label, printable
from ringtrue.report.writing import script

# Roboto has no arrow, and English figures should need no other font.
STAND_INS = str.maketrans({"→": "–>"})

# In ems, the mean width of a letter that nine words in ten stay under, in the names of countries as Noto
# Sans sets them. Other scripts get that of Devanagari, Bengali, Arabic, Hebrew and Thai.
_WIDE_SCRIPTS = {"MALAYALAM": 1, "TAMIL": 1, "TELUGU": 0.9, "SINHALA": 0.9, "KANNADA": 0.85}
_WIDE_SCRIPTS |= {"ETHIOPIC": 0.8, "MYANMAR": 0.8, "ORIYA": 0.7, "GEORGIAN": 0.7, "ARMENIAN": 0.7}
_LETTER = 0.6
_EMOJI = 1.25
_SLACK = 1.1  # an SVG file takes its viewer's font, which may be this much wider than Roboto
_BLOCK = 32  # characters that are measured at once


@cache
def _block(start: int, bold: bool) -> dict[str, float]:
    """The widths of those characters that Roboto has. All others are as wide as its box for a missing one."""
    characters = [printable(chr(code)) for code in range(start, start + _BLOCK)]
    missing, *widths = advances(["\N{SNOWMAN}", *characters], bold)
    return {each: ems for each, ems in zip(characters, widths, strict=True) if abs(ems - missing) > 1e-6}


def _measured(character: str, bold: bool) -> float | None:
    if unicodedata.east_asian_width(character) in ("W", "F"):  # too many blocks to measure for nothing
        return None
    return _block(ord(character) // _BLOCK * _BLOCK, bold).get(character)


@cache
def is_bundled(character: str) -> bool:
    return _measured(character, False) is not None


@cache
def _ems(character: str, bold: bool) -> float:
    if (measured := _measured(character, bold)) is not None:
        return measured
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):  # it sits on another character, or is not seen
        return 0
    if category == "So":
        return _EMOJI
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 1
    return _WIDE_SCRIPTS.get(script(character), _LETTER)


def width(text: str, size: float, bold: bool = False) -> float:
    """Exact for the characters of Roboto, and a generous estimate for others."""
    return size * sum(_ems(character, bold) for character in printable(text).translate(STAND_INS))


def room(text: str, size: float, bold: bool = False) -> float:
    """The width that a layout keeps free for it."""
    return _SLACK * width(text, size, bold)


def fitted(text: str, free: float, size: float, bold: bool = False) -> str:
    limit, shown = len(text), text
    while limit > 4 and room(shown, size, bold) > free:
        limit -= 1
        shown = label(text, limit)
    return shown


def fitted_apart(texts: list[str], free: float, size: float) -> dict[str, str]:
    """As `fitted`, but no two texts are cut to the same label."""
    shown = {text: fitted(text, free, size) for text in texts}
    limit = max(map(len, shown.values()), default=0)
    while len(set(shown.values())) < len(shown) or (
        limit > 8 and any(room(each, size) > free for each in shown.values())
    ):
        shown, limit = distinct_labels(texts, limit), limit - 1
    return shown


def wrapped(text: str, free: float, size: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and room(f"{lines[-1]} {word}", size) <= free:
            lines[-1] += f" {word}"
        else:
            lines.append(fitted(word, free, size))
    return lines


# Roboto has the Latin, Greek and Cyrillic alphabets, and is about as wide as the SVG files' Arial.
BUNDLED = "Roboto"
# Where these are installed they go before the machine's other fonts, of which some are monospaced or
# ornamental. Han characters have other forms in each of the three languages.
_EAST_ASIAN = {
    "zh": ("Noto Sans CJK SC", "Hiragino Sans GB", "Microsoft YaHei"),
    "ja": ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic"),
    "ko": ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"),
}
_PREFERRED = (
    *(f"Noto Sans {script}" for script in ("Arabic", "Armenian", "Georgian", "Hebrew", "Lao")),
    *("Noto Color Emoji", "Apple Color Emoji", "Segoe UI Emoji", "Arial", "DejaVu Sans"),
)


@cache
def _fonts(installed: bool) -> typst.Fonts:
    """Finding the `installed` fonts takes a moment, so only a label that Roboto lacks asks for them."""
    return typst.Fonts(
        include_system_fonts=installed,
        include_embedded_fonts=False,
        font_paths=[Path(font_files[BUNDLED]).parent],
    )


def _compiler(name: str, installed: bool, **given: object) -> typst.Compiler:
    """Users' text goes in as data, and is never read as markup."""
    program = files("ringtrue.report").joinpath("templates", "typst", f"{name}.typ").read_bytes()
    return typst.Compiler(program, font_paths=_fonts(installed), sys_inputs={"given": json.dumps(given)})


def _families(language: str) -> list[str]:
    return [BUNDLED, *_EAST_ASIAN.get(language, ()), *_PREFERRED]


def advances(characters: list[str], bold: bool) -> list[float]:
    """The width of each in Roboto, in ems."""
    compiler = _compiler("advances", False, characters=characters, bold=bold, family=BUNDLED)
    return json.loads(compiler.query("metadata", field="value", one=True))


@cache
def has_font(text: str) -> bool:
    """Typst draws a box for a character that no font has, but refuses to in an archival PDF."""
    try:
        _compiler("sample", True, text=text, families=_families("zh")).compile(
            pdf_standards=["a-2b"], timestamp=0
        )
    except typst.TypstError:
        return False
    return True


def typeset(language: str, installed: bool, **given: object) -> bytes:
    families = _families(language) if installed else [BUNDLED]
    pdf = _compiler("figure", installed, language=language, families=families, **given).compile(
        pdf_tags=False
    )
    assert isinstance(pdf, bytes)
    return pdf
