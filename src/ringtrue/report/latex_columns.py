"""How a LaTeX table stays within the line: its cells wrap, and columns that still do not fit go below."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from ringtrue.report.charts import font
from ringtrue.report.page import PageTable

PADDING = 3  # points, on each side of a column
_LINE = 345  # points: that of the class `article`, which is narrower than most
_SIZE = 8  # points, of \footnotesize
_WORDS = 7  # ems: a column of words is not squeezed further
_MAX_KEYS = 3
_EMS = dict.fromkeys(" ijl.,:;!'’[]", 0.34) | dict.fromkeys("frstI()-", 0.43)  # in Computer Modern
_EMS |= dict.fromkeys("0123456789acez", 0.535) | dict.fromkeys("mw%+−<>=&@#×", 0.9)
_EMS |= dict.fromkeys("MW→…—", 1.2)
_LONG_WORD = 9  # ems
_PIECE = 5  # characters


def pieces(text: str) -> Iterator[str]:
    """Between these a line may break: after a space and, in a long name or in Chinese, within a word."""
    for word in re.findall(r"\S*[\d%] to |\S+ ?", " ".join(text.split())):
        if _ems(word) <= _LONG_WORD or word.endswith(" to "):
            yield word
            continue
        for part in re.split(r"(?<=[_/,–-])(?=\w)", word):
            piece = ""
            for character in part:
                is_joined = character == " " or unicodedata.category(character) in ("Mn", "Mc", "Cf")
                if len(piece) >= _PIECE and _ems(part) > _LONG_WORD and not is_joined:
                    yield piece
                    piece = ""
                piece += character
            yield piece


def _ems(text: str) -> float:
    return sum(
        _EMS.get(each) or (0.83 if each.isupper() else max(font.room(each, 1), 0.59)) for each in text.strip()
    )


@dataclass(frozen=True)
class Column:
    cells: tuple[str, ...]  # the heading first
    is_text: bool
    least: float  # in ems, with its cells wrapped
    whole: float  # with each cell on one line, and the heading on two


def _column(cells: tuple[str, ...], is_text: bool) -> Column:
    least = max(_ems(piece) for cell in cells for piece in ["0", *pieces(cell)]) + 0.1
    whole = max(least, _ems(cells[0]) / 2 + 1, *(_ems(cell) + 0.1 for cell in cells[1:]))
    return Column(cells, is_text, max(least, min(whole, _WORDS)) if is_text else least, whole)


def _room(columns: list[Column]) -> float:
    return (_LINE - 2 * PADDING * (len(columns) - 1)) / _SIZE


def parts(table: PageTable) -> list[list[Column]]:
    """As few as fit, of like size. Each repeats the columns that name the rows."""
    cells = zip(table.columns, *table.rows, strict=True)
    columns = [_column(own, index < table.text_columns) for index, own in enumerate(cells)]
    named = table.text_columns if table.text_columns <= _MAX_KEYS and table.text_columns < len(columns) else 1
    keys, rest, found = columns[:named], columns[named:], [columns]
    for count in range(2, len(rest) + 1):
        if all(sum(each.least for each in part) <= _room(part) for part in found):
            break
        size = -(-len(rest) // count)
        found = [keys + rest[start : start + size] for start in range(0, len(rest), size)]
    return found


def alignment(columns: list[Column]) -> str:
    """As `longtable` takes it. Room to spare goes first to keeping numbers on one line."""
    room, widths = _room(columns), [each.least for each in columns]
    numbers = [each.least if each.is_text else each.whole for each in columns]
    for wanted in (numbers, [each.whole for each in columns]):
        lacking = sum(wanted) - sum(widths)
        given = min(max(room - sum(widths), 0) / lacking, 1) if lacking > 0 else 0
        widths = [own + given * (aim - own) for own, aim in zip(widths, wanted, strict=True)]
    shares = (own * min(room / sum(widths), 1) * _SIZE / _LINE - 0.0005 for own in widths)
    sides = ("right" if each.is_text else "left" for each in columns)
    kinds = (
        rf">{{\ragged{side}\arraybackslash}}p{{{share:.3f}\linewidth}}"
        for side, share in zip(sides, shares, strict=True)
    )
    return f"@{{}}{''.join(kinds)}@{{}}"
