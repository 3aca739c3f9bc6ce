"""Tables as LaTeX, for the `booktabs`, `longtable` and `array` packages."""

import unicodedata
from pathlib import Path

from ringtrue.core.progress import warn
from ringtrue.core.words import listed, printable
from ringtrue.report import latex_fonts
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
    "−": "$-$",
    "×": r"$\times$",
    "→": r"$\rightarrow$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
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
    caption = escape(_caption(table))
    # The list of tables is set outside the table, where its characters are not declared.
    entry = "".join(each if _is_usual(each) else "?" for each in escape(table.title))
    listing = ""
    if _unusual(caption):  # a caption goes back to the paper's font
        listing, caption = f"[{{{entry}}}]", latex_fonts.SWITCH + caption
    heads = [r"\shortstack{" + r"\\".join(map(escape, _two_lines(name))) + "}" for name in table.columns]
    header = " & ".join(heads) + r" \\ \midrule"
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}",
        *preamble,
        r"{\footnotesize\setlength{\tabcolsep}{3pt}",
        *latex_fonts.declarations(_unusual(_text(table))),
        rf"\begin{{longtable}}{{{_alignment(table)}}}",
        rf"\caption{listing}{{{caption}}}\label{{tab:{table.name}}} \\",
        rf"\toprule {header} \endfirsthead",
        rf"\toprule {header} \endhead",
        r"\bottomrule \endfoot",
        *(" & ".join(map(escape, row)) + r" \\" for row in table.rows),
        r"\end{longtable}}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    """Text that LaTeX does not read as commands."""
    line = printable(" ".join(unicodedata.normalize("NFC", text).split()))
    return in_order(line).translate(str.maketrans(_ESCAPES))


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


def _two_lines(name: str) -> list[str]:
    spaces = [index for index, character in enumerate(name) if character == " "]
    if not spaces:
        return [name]
    middle = min(spaces, key=lambda index: abs(index - len(name) / 2))
    return [name[:middle], name[middle + 1 :]]


def _alignment(table: PageTable) -> str:
    longest = [max((len(row[index]) for row in table.rows), default=0) for index in range(len(table.columns))]
    long = [index for index in range(table.text_columns) if longest[index] > _WRAPPED_FROM]
    share = max(0.2, (1 - 0.12 * (len(longest) - len(long))) / max(len(long), 1) - 0.02)
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}"
    return "".join(
        wrapped if index in long else "lr"[index >= table.text_columns] for index in range(len(longest))
    )
