"""A table of results, declared by the type of its rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Generic, NotRequired, TypeAlias, TypedDict, TypeVar, get_args, get_type_hints

import polars as pl

# Any cell may be None. `Any` says so without making each reader rule it out.
Number: TypeAlias = float | Any
Count: TypeAlias = int | Any
Text: TypeAlias = str | Any
Mark: TypeAlias = bool | Any
# A row while it is computed. It may hold NaN, and more or fewer keys than its table has columns.
Row: TypeAlias = dict[str, Any]

_DTYPES = {float: pl.Float64, int: pl.Int64, str: pl.String, bool: pl.Boolean}
_BETWEEN = "; "
_OF_A_CELL = ("model", "recipe", "selection", "oracle")


class Keys(TypedDict):
    """What every row has. Add a column only at the end of a table: older folders hold the start of each."""

    source: str
    event: str
    model: NotRequired[Text]  # this and the next two only in a study
    recipe: NotRequired[Text]
    selection: NotRequired[Text]
    oracle: Mark  # the source's selection saw the true replies


AnyRow = TypeVar("AnyRow", bound=Keys)


@dataclass(frozen=True)
class Table(Generic[AnyRow]):
    name: str
    row: type[AnyRow]
    by_event: bool = True  # whether each event has rows of its own, beside the pooled ones

    @cached_property
    def in_a_study(self) -> pl.Schema:
        kinds = get_type_hints(self.row)
        return pl.Schema({name: _DTYPES[(*get_args(kind), kind)[0]] for name, kind in kinds.items()})

    @cached_property
    def in_an_audit(self) -> pl.Schema:
        own = {name: kind for name, kind in self.in_a_study.items() if name not in _OF_A_CELL}
        return pl.Schema([*own.items(), ("oracle", pl.Boolean)])


class Frame(pl.DataFrame):
    """A table that is handed to the user. Polars' own `to_pandas` needs pyarrow, which takes 190 MB."""

    def to_pandas(self, **options: Any) -> Any:
        if options or find_spec("pyarrow"):
            return super().to_pandas(**options)
        import pandas as pd

        return pd.DataFrame({column.name: column.to_numpy() for column in self})


def table_of(rows: Sequence[Mapping[str, Any]], schema: pl.Schema) -> pl.DataFrame:
    """What a row lacks, and any number that is not finite, is null."""
    columns = {column: [_plain(row.get(column)) for row in rows] for column in schema}
    floats = pl.col(pl.Float64)
    return pl.DataFrame(columns, schema=schema).with_columns(pl.when(floats.is_finite()).then(floats))


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def list_cell(names: Iterable[str | None]) -> str | None:
    """Several names in one cell."""
    return _BETWEEN.join(filter(None, names)) or None


def cell_list(cell: str | None) -> list[str]:
    return cell.split(_BETWEEN) if cell else []


def is_listed(name: str, cell: str | None) -> bool:
    """Also of a user's name, which may hold the separator."""
    return f"{_BETWEEN}{name}{_BETWEEN}" in f"{_BETWEEN}{cell or ''}{_BETWEEN}"
