"""Tables as LaTeX, for the `booktabs`, `longtable` and `array` packages."""

import unicodedata
from pathlib import Path

from ringtrue.core.words import printable
from ringtrue.report.page import Table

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
    "−": "$-$",
    "×": r"$\times$",
    "–": "--",
    "—": "---",
    "†": r"\dag{}",
    "…": r"\dots{}",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
}
_WRAPPED_FROM = 30  # characters in a column's longest cell


def write_latex(tables: list[Table], folder: Path) -> None:
    """Write `tables/NAME.tex` under `folder` for each table."""
    (folder / "tables").mkdir(exist_ok=True)
    for table in tables:
        (folder / "tables" / f"{table.name}.tex").write_bytes(to_latex(table).encode())


def to_latex(table: Table) -> str:
    caption = " ".join(f"{part.rstrip('.')}." for part in (table.title, table.subject, table.caption) if part)
    heads = [r"\shortstack{" + r"\\".join(map(escape, _two_lines(name))) + "}" for name in table.columns]
    header = " & ".join(heads) + r" \\ \midrule"
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}",
        r"{\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{longtable}}{{{_alignment(table)}}}",
        rf"\caption{{{escape(caption)}}}\label{{tab:{table.name}}} \\",
        rf"\toprule {header} \endfirsthead",
        rf"\toprule {header} \endhead",
        r"\bottomrule \endfoot",
        *(" & ".join(map(escape, row)) + r" \\" for row in table.rows),
        r"\end{longtable}}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    """Text that pdfLaTeX sets as it stands. What its fonts lack is given by code point."""
    return "".join(map(_character, printable(" ".join(unicodedata.normalize("NFC", text).split()))))


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    base, *accents = list(unicodedata.normalize("NFD", character))
    # The default font encoding has every accent of European alphabets but the ogonek.
    is_accented = base.isascii() and character < "\u017f" and "\N{COMBINING OGONEK}" not in accents
    return character if is_accented or character in "ßæÆøØœŒłŁ" else f"{{[}}U+{ord(character):04X}{{]}}"


def _two_lines(name: str) -> list[str]:
    spaces = [index for index, character in enumerate(name) if character == " "]
    if not spaces:
        return [name]
    middle = min(spaces, key=lambda index: abs(index - len(name) / 2))
    return [name[:middle], name[middle + 1 :]]


def _alignment(table: Table) -> str:
    longest = [max((len(row[index]) for row in table.rows), default=0) for index in range(len(table.columns))]
    long = [index for index in range(table.text_columns) if longest[index] > _WRAPPED_FROM]
    share = max(0.2, (1 - 0.12 * (len(longest) - len(long))) / max(len(long), 1) - 0.02)
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}"
    return "".join(
        wrapped if index in long else "lr"[index >= table.text_columns] for index in range(len(longest))
    )
