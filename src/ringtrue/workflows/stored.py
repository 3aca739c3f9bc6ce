"""What the results of an audit and of a study share: tables as attributes, and a folder that holds them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.folders import Folder
from ringtrue.core.record import Findings, StudyFindings
from ringtrue.core.table_files import read_tables, write_tables
from ringtrue.core.tables import Frame
from ringtrue.rating.tables import Ratings


class Tabled:
    _findings: Any

    def __init_subclass__(cls, tables: Iterable[str] = ()) -> None:
        def attribute(name: str) -> property:
            # A copy, so that the result cannot be changed through it.
            return property(lambda self: Frame(self._findings.tables[name]))

        for name in tables:
            setattr(cls, name, attribute(name))

    if TYPE_CHECKING:

        def __getattr__(self, table: str) -> pl.DataFrame: ...

    @property
    def record(self) -> Mapping[str, Any]:
        """What its JSON file holds: settings, versions, inputs, and what was sampled or not measured."""
        return deepcopy(self._findings.record)


def file_names(tables: Iterable[str]) -> list[str]:
    """The files that a run is sure to write."""
    return ["report.html", *(f"tables/{name}.csv" for name in tables)]


@contextmanager
def saving(
    folder: Folder, findings: Findings | StudyFindings | Ratings, *, wait: bool = True
) -> Iterator[Path]:
    """Save the record and the tables, with whatever the block adds to the folder that it is given."""
    rows = {name: len(table) for name, table in findings.tables.items()}
    with folder.staged({**findings.record, "rows": rows}, wait=wait) as stage:
        write_tables(findings.tables, stage)
        yield stage


def stored(
    folder: Folder, shape: Any, schemas: Mapping[str, pl.Schema]
) -> tuple[dict[str, pl.DataFrame], Any]:
    """The tables and the record that `saving` wrote."""
    record = folder.record(shape)
    if not record.get("complete"):
        raise InputError(f"{folder.path} was not saved whole. Run the same command again.")
    record["versions"] = {"ringtrue": record["ringtrue"]} | record.get("versions", {})
    return read_tables(folder.path, schemas, record), {
        key: record[key] for key in shape.__annotations__ if key in record
    }
