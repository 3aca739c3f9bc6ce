"""The columns that a user names as measures or categories, checked in each input."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import CATEGORY, MEASURE
from ringtrue.posts.joining.parts import Part
from ringtrue.posts.names import find, listing
from ringtrue.posts.request import Request
from ringtrue.posts.rows.runs import own_column

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "<na>", "."]
# A comma before three digits may also set off thousands.
_UNCLEAR = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def add_own_columns(parts: Sequence[Part], request: Request) -> None:
    """Each under its name with `MEASURE` or `CATEGORY` before it, however an input spells it."""
    for part in parts:
        for prefix, names in ((MEASURE, request.measures), (CATEGORY, request.categories)):
            for name in names:
                cells = _cells(part, name, prefix.strip())
                values = _numbers(cells, part) if prefix == MEASURE else cells
                part.posts = part.posts.with_columns(values.alias(prefix + name))


def _cells(part: Part, name: str, option: str) -> pl.Series:
    if not (column := own_column(name, part.posts)) or not find(name, part.columns):
        raise InputError(
            f"{part.record['name']} has no column {name!r} for --{option}, and every input needs it. "
            f"Its columns are: {listing(part.columns, 40)}."
        )
    return filled(part.posts[column])


def filled(cells: pl.Series) -> pl.Series:
    """As text, with null for what R, pandas and spreadsheets write in an empty cell."""
    cells = cells.cast(pl.String).str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(_MISSING).fill_null(False), None)


def _numbers(cells: pl.Series, part: Part) -> pl.Series:
    def refuse(is_wrong: pl.Series, cause: str) -> None:
        if len(wrong := is_wrong.arg_true()):
            row = f"{'the row with the id' if part.has_own_ids else 'row'} {part.posts['id'][wrong[0]]}"
            raise InputError(
                f"In {part.record['name']}, {row} has {cells[wrong[0]][:40]!r} as its {cells.name}, {cause}"
            )

    has_comma = cells.str.contains(",", literal=True)
    spelled = cells.str.to_lowercase().replace({"true": "1", "false": "0"}).str.replace("−", "-")
    numbers = spelled.str.replace(",", ".").cast(pl.Float64, strict=False)
    refuse(
        cells.is_not_null() & ~numbers.is_finite().fill_null(False),
        "which is no number. Correct or empty the cell, or give the column as --category.",
    )
    if cells.str.contains(".", literal=True).any() or cells.filter(has_comma).str.contains(_UNCLEAR).all():
        refuse(
            has_comma, "whose comma may set off decimals or thousands. Save the numbers with a decimal point."
        )
    return numbers
