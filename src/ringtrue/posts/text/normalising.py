"""One spelling for characters that keyboards, phones and models type differently and readers take alike.

Measures of meaning read a text in this form. Measures of typing style and the detectors read it as typed.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal

import polars as pl

TextForm = Literal["normalised", "as_typed"]

# What needs no second look: ASCII but for the backtick, and the ordinary letters of the commonest scripts.
_LATIN_GREEK_CYRILLIC = "\u00c0-\u0131\u0150-\u017e\u03a3-\u03ce\u0400-\u045f"
_HEBREW_ARABIC_HINDI_THAI = "\u05d0-\u05ea\u0621-\u064a\u0901-\u093b\u093e-\u094d\u0e01-\u0e37"
_KANA_HAN_HANGUL = "\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3"
_UNUSUAL = re.compile(f"[^\t\n -_a-~{_LATIN_GREEK_CYRILLIC}{_HEBREW_ARABIC_HINDI_THAI}{_KANA_HAN_HANGUL}]")

_TYPED_FOR = {
    "'": "`´‘’‚‛‹›′‵ʹʻʼʽ❛❜\u1fef\u1ffd\ua78c\u0374＇｀",
    '"': "“”„‟«»″‶ʺ❝❞〝〞〟",
    "-": "\u2010\u2011\u2012\u2013\u2212\ufe63",  # hyphens, the en dash and the minus sign
    "--": "\u2014\u2015\u2e3a\u2e3b\ufe58",  # a phone turns two hyphens into an em dash
    " ": "\u2800\u3164\uffa0",  # blanks that a platform does not take for spaces, and so keeps
}
_MARKS = {character: plain for plain, characters in _TYPED_FOR.items() for character in characters}
# Variation selectors, skin tones, and the marks that underline a letter or strike it through.
_DECORATION = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef\U0001f3fb-\U0001f3ff\u034f\u0332-\u0336\u035f]")
# Small capitals and letters in a dark circle or square, for which Unicode gives no plain form.
_STYLED_LETTER = re.compile(
    r"LATIN LETTER SMALL CAPITAL ([A-Z])|.*(?:CIRCLED|SQUARED) LATIN .* LETTER ([A-Z])"
)
# Their plain forms would break words: the information emoji, Thai and Lao vowels, and Korean ㅋㅋ.
_KEPT = re.compile("[\u2139\u0e33\u0eb3\u0edc\u0edd\u3131-\u318e]")
_JOINERS = "\u200c\u200d"
# A joiner is part of the spelling in the scripts from Arabic to Sinhala. With ♀ or ♂ it picks a picture.
_IDLE_JOINER = re.compile(f"\u200d[♀♂]|(?<![\u0600-\u0dff])[{_JOINERS}]")


def normalised(texts: pl.Series) -> pl.Series:
    rows = texts.str.contains(_UNUSUAL.pattern).arg_true()
    if rows.is_empty():
        return texts
    return texts.clone().scatter(rows, in_form(texts.gather(rows).to_list()))


def in_form(texts: Sequence[str], form: TextForm = "normalised") -> list[str]:
    return list(texts if form == "as_typed" else map(normalised_text, texts))


def normalised_text(text: str) -> str:
    plain, count = _UNUSUAL.subn(lambda match: _plain(match[0]), text)
    return unicodedata.normalize("NFC", _IDLE_JOINER.sub("", plain)) if count else text


@cache
def _plain(character: str) -> str:
    kind = unicodedata.category(character)
    if character in _MARKS:
        return _MARKS[character]
    if character in _JOINERS or _KEPT.match(character):
        return character
    if kind == "Cf" or _DECORATION.match(character):  # Cf is what shows nothing, such as a zero-width space
        return ""
    if character.isspace():
        return " "
    name = unicodedata.name(character, "")
    if styled := _STYLED_LETTER.fullmatch(name):
        return styled[1].lower() if styled[1] else styled[2] if "CAPITAL" in name else styled[2].lower()
    # The plain form of ™, ² or ½ would fuse with the word before it.
    if (kind[0] == "S" or kind == "No") and not name.startswith(("FULLWIDTH", "SMALL")):
        return character
    parts = unicodedata.normalize("NFKC", character)
    return character if parts == character else "".join(map(_plain, parts))
