"""What a LaTeX table needs for the characters that LaTeX's default fonts lack."""

import unicodedata

from ringtrue.report.writing import direction, han_language, script

# Each script's OpenType tag, without which LuaLaTeX does not join or reorder its letters.
_TAGS = {"Arabic": "arab", "Hebrew": "hebr", "Syriac": "syrc", "Thaana": "thaa", "Devanagari": "deva"}
_TAGS |= {"Bengali": "beng", "Gurmukhi": "guru", "Gujarati": "gujr", "Oriya": "orya", "Tamil": "taml"}
_TAGS |= {"Telugu": "telu", "Kannada": "knda", "Malayalam": "mlym", "Sinhala": "sinh", "Thai": "thai"}
_TAGS |= {"Lao": "laoo", "Khmer": "khmr", "Myanmar": "mymr", "Tibetan": "tibt", "Georgian": "geor"}
_TAGS |= {"Armenian": "armn", "Ethiopic": "ethi"}
_REGIONS = {"zh": "SC", "ja": "JP", "ko": "KR"}
_ALWAYS_LOADED = "T1"
SWITCH = r"\ifdefined\ringtruefont\ringtruefont\fi "

# The table keeps its characters as they are, and this tells pdfLaTeX, for the table alone, how to set one:
# in its font encoding if the paper has loaded that, and else by code point, so that the paper still compiles.
_DECLARE = r"""\def\ringtruechar#1#2#3{\edef\ringtruename{u8:\detokenize{#1}}%
\expandafter\edef\csname\ringtruename\endcsname{%
\ifnum0\ifcsname T@#2\endcsname\ifcsname\ringtruename\endcsname1\fi\fi>0
\noexpand\UseTextSymbol{#2}{\unexpanded\expandafter\expandafter\expandafter{\csname\ringtruename\endcsname}}%
\else\unexpanded{\PackageWarning{ringtrue}{No font for U+#3. See the top of the table's file}%
\allowbreak{[}U+#3{]}\allowbreak}\fi}}%"""


def _encoding(character: str) -> str:
    """The font encoding in which pdfLaTeX may have it; empty if there is none."""
    if "\u1ea0" <= character <= "\u1ef9" or character in "ơƠưƯ":  # Vietnamese
        return "T5"
    if character < "\u0180" or character in "șȘțȚ‹›„‚€•™":
        return _ALWAYS_LOADED
    return {"CYRILLIC": "T2A", "GREEK": "LGR"}.get(script(character), "")


def _font(character: str, region: str) -> str:
    if (name := script(character).title()) in _TAGS:
        return f"Noto {'Serif' if name == 'Tibetan' else 'Sans'} {name}:mode=harf;script={_TAGS[name]}"
    if unicodedata.category(character) == "So" and character >= "\u2600":
        return "Noto Color Emoji:mode=harf"
    if unicodedata.east_asian_width(character) in ("W", "F", "H"):
        return f"Noto Sans CJK {region}:mode=harf"
    return ""


def preamble(characters: str) -> list[str]:
    """What to add to a paper for these characters, as lines of comment; none if it needs nothing."""
    encodings = set(map(_encoding, characters)) - {_ALWAYS_LOADED}
    if not encodings:
        return []
    region = _REGIONS[han_language(characters)]
    fonts = sorted({_font(each, region) for each in characters} - {""})
    fonts += ["Noto Serif:mode=harf", "DejaVu Sans:mode=harf"]  # other alphabets, and symbols
    lines = [
        r"\usepackage{fontspec}",
        *([r"\usepackage[english,bidi=basic]{babel}"] if "rtl" in map(direction, characters) else []),
        r'\directlua{luaotfload.add_fallback("ringtrue", {',
        *(f'  "{font}",' for font in fonts),
        "})}",
        r"\newfontfamily\ringtruefont{Latin Modern Roman}[RawFeature={fallback=ringtrue}]",
    ]
    lines = ["With LuaLaTeX and these fonts, add to the preamble:", *(f"  {line}" for line in lines)]
    if loadable := sorted(encodings - {""}):
        lines[:0] = [
            "With pdfLaTeX, add to the preamble:",
            rf"  \usepackage[{','.join(loadable)},T1]{{fontenc}}",
        ]
    if "" in encodings:
        lines.append("pdfLaTeX gives letters that are not Latin, Cyrillic or Greek by code point.")
    return [f"% {line}" for line in lines]


def declarations(characters: str) -> list[str]:
    """The lines that open a table with these characters."""
    if not characters:
        return []
    return [
        # LuaLaTeX and XeLaTeX leave out a character that the font lacks, and go on.
        r"\ifdefined\Umathchar\ifdefined\ringtruefont\ringtruefont\else",
        r"\PackageWarning{ringtrue}{Your font may lack letters. See the top of the table's file}\fi\else",
        _DECLARE,
        *(rf"\ringtruechar{{{each}}}{{{_encoding(each)}}}{{{ord(each):04X}}}%" for each in characters),
        r"\fi",
    ]
