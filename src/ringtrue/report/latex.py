"""Tables as LaTeX, for the `booktabs`, `longtable` and `array` packages."""

import re
import unicodedata
from pathlib import Path

from ringtrue.core.progress import warn
from ringtrue.core.words import listed, printable
from ringtrue.report import latex_fonts
from ringtrue.report.latex_columns import PADDING, Column, alignment, parts, pieces
from ringtrue.report.page import PageTable
from ringtrue.report.writing import in_order

_ESCAPES = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, a bracket or a star would be read as its argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    # These would be set as curly quotes, or be taken by babel for a command.
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "′": "$'$",
    "−": "$-$",
    "×": r"$\times$",
    "→": r"$\rightarrow$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "–": "--",
    "—": "---",
    "†": r"\dag{}",
    "…": r"\dots{}",
    "‘": "{}`",
    "’": r"\textquoteright{}",
    "“": "{}``",
    "”": r"\textquotedblright{}",
}
_BREAK = "\N{ZERO WIDTH SPACE}"


def write_latex(tables: list[PageTable], folder: Path) -> None:
    """Write `tables/NAME.tex` under `folder` for each table."""
    (folder / "tables").mkdir(exist_ok=True)
    unusual = {f"{table.name}.tex": _unusual(_text(table)) for table in tables}
    # One preamble serves them all, so that a paper can take it from any.
    preamble = latex_fonts.preamble("".join(unusual.values()))
    needing = [name for name, characters in unusual.items() if latex_fonts.preamble(characters)]
    for name, table in zip(unusual, tables, strict=True):
        (folder / "tables" / name).write_bytes(to_latex(table, preamble if name in needing else []).encode())
    if needing:
        warn(
            f"LaTeX’s default fonts lack some characters of {listed(needing, 4)}. "
            "The top of each file says what to add to your paper’s preamble."
        )


def to_latex(table: PageTable, preamble: list[str]) -> str:
    caption = _breakable(_caption(table))
    # The list of tables is set outside the table, where its characters are not declared.
    entry = "".join(each if _is_usual(each) else "?" for each in escape(table.title))
    listing = ""
    if _unusual(caption):  # a caption goes back to the paper's font
        listing, caption = f"[{{{entry}}}]", latex_fonts.SWITCH + caption
    first, *others = parts(table)
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}",
        *preamble,
        rf"{{\footnotesize\setlength{{\tabcolsep}}{{{PADDING}pt}}",
        *latex_fonts.declarations(_unusual(_text(table))),
        *_longtable(first, rf"\caption{listing}{{{caption}}}\label{{tab:{table.name}}}"),
    ]
    for part in others:
        lines += [r"\addtocounter{table}{-1}", *_longtable(part, r"\caption[]{Further columns.}")]
    return "\n".join(lines) + "}\n"


def _longtable(columns: list[Column], caption: str) -> list[str]:
    header, *rows = (
        " & ".join(map(_breakable, row)) + r" \\"
        for row in zip(*(each.cells for each in columns), strict=True)
    )
    return [
        rf"\begin{{longtable}}{{{alignment(columns)}}}",
        rf"{caption} \\",
        rf"\toprule {header} \midrule \endfirsthead",
        rf"\toprule {header} \midrule \endhead",
        r"\bottomrule \endfoot",
        *rows,
        r"\end{longtable}",
    ]


def escape(text: str) -> str:
    """Text that LaTeX does not read as commands."""
    line = printable(" ".join(unicodedata.normalize("NFC", text).split()))
    # Two hyphens, as in `--text`, would become a dash, and two commas or apostrophes a quotation mark.
    runs = re.split(r"(?<=-)(?=-)|(?<=,)(?=,)|(?<=')(?=')", in_order(line))
    return r"\mbox{}".join(run.translate(str.maketrans(_ESCAPES)) for run in runs)


def _breakable(text: str) -> str:
    unbroken = "".join(piece if piece.endswith(" ") else piece + _BREAK for piece in pieces(text))
    return escape(unbroken.removesuffix(_BREAK)).replace(_BREAK, r"\allowbreak{}")


def _caption(table: PageTable) -> str:
    return " ".join(f"{part.rstrip('.')}." for part in (table.title, table.subject, table.caption) if part)


def _text(table: PageTable) -> str:
    return escape(" ".join([_caption(table), *table.columns, *map(" ".join, table.rows)]))


def _unusual(text: str) -> str:
    """Those of its characters that LaTeX's default fonts lack, each once."""
    return "".join(sorted(each for each in set(text) if not _is_usual(each)))


def _is_usual(character: str) -> bool:
    base, *accents = list(unicodedata.normalize("NFD", character))
    # The default font encoding has every accent of European alphabets but the ogonek.
    is_accented = base.isascii() and character < "\u017f" and "\N{COMBINING OGONEK}" not in accents
    return is_accented or character in "ßæÆøØœŒłŁ"
