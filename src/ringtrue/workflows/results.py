"""The results of an audit and of a study: tables as attributes, and the folders that hold them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ringtrue.comparison.tables import AUDIT_TABLES, STUDY_TABLES, scores_schema, study_scores_schema
from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.record import AUDIT_FILE, STUDY_FILE, AuditRecord, Results, StudyRecord, StudyResults
from ringtrue.core.streams import Shown, encodable
from ringtrue.core.table_files import read_tables, write_tables
from ringtrue.core.tables import Frame
from ringtrue.rating.tables import Ratings
from ringtrue.report.html import notebook_html, write_report
from ringtrue.report.study import page as study_page
from ringtrue.report.terminal import summary
from ringtrue.workflows.requirements import unmet


class Tabled:
    _results: Any

    def __init_subclass__(cls, tables: Iterable[str] = ()) -> None:
        def attribute(name: str) -> property:
            # A copy, so that the result cannot be changed through it.
            return property(lambda self: Frame(self._results.tables[name]))

        for name in tables:
            setattr(cls, name, attribute(name))

    if TYPE_CHECKING:

        def __getattr__(self, table: str) -> pl.DataFrame: ...

    @property
    def record(self) -> Mapping[str, Any]:
        """What its JSON file holds: settings, versions, inputs, and what was sampled or not measured."""
        return deepcopy(self._results.record)


def file_names(tables: Iterable[str]) -> list[str]:
    """The files that a run is sure to write."""
    return ["report.html", *(f"tables/{name}.csv" for name in tables)]


@contextmanager
def saving(folder: Folder, results: Results | StudyResults | Ratings, *, wait: bool = True) -> Iterator[Path]:
    """Save the record and the tables, with whatever the block adds to the folder that it is given."""
    rows = {name: len(table) for name, table in results.tables.items()}
    with folder.staged({**results.record, "rows": rows}, wait=wait) as stage:
        write_tables(results.tables, stage)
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


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult(Tabled, tables=AUDIT_TABLES):
    """An audit's tables, as Polars frames. It prints as a summary, and shows its report in a notebook."""

    _results: Results
    _inputs: Sequence[Path] = ()
    _copies: Sequence[tuple[str, Path]] = ()  # files that are saved with it, by their name in the folder

    @property
    def scores(self) -> pl.DataFrame:
        """A row for each post. It has none unless the audit was run with `keep_scores`."""
        empty = pl.DataFrame(schema=scores_schema(self.record["measures"]))
        return Frame(self._results.tables.get("scores", empty))

    @property
    def unmet(self) -> list[str]:
        """A sentence for each question of `require` that a source did not pass. Empty if all passed."""
        return list(unmet(self._results))

    def save(self, folder: str | os.PathLike[str], *, latex: bool = False) -> Path:
        """Write the report, figures and tables, over no files but an audit's. Returns the report's path."""
        with (
            audit_folder(folder, self._inputs) as path,
            saving(Folder(path, AUDIT_FILE), self._results) as stage,
        ):
            write_report(self._results, stage, latex=latex)
            for name, file in self._copies:
                (stage / name).parent.mkdir(exist_ok=True)
                (stage / name).write_bytes(file.read_bytes())
        return path / "report.html"

    def __repr__(self) -> str:
        return encodable(summary(self._results))

    def _repr_html_(self) -> str:
        return notebook_html(self._results)


@contextmanager
def audit_folder(path: str | os.PathLike[str], inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """Hold a folder for one audit, refusing at once if it could not be saved there."""
    folder = Folder(expanded(path), AUDIT_FILE)
    folder.claim(file_names(AUDIT_TABLES), list(map(expanded, inputs)))
    with folder.held(wait=False):
        yield folder.path


def load_results(path: Path) -> Results:
    folder = Folder(path, AUDIT_FILE)
    written = folder.record(AuditRecord)
    kept = {"scores": scores_schema(written["measures"])} if "scores" in written.get("rows", ()) else {}
    tables, record = stored(folder, AuditRecord, {**AUDIT_TABLES, **kept})
    # Release 0.1.0 wrote the column `oracle` only where there was one.
    oracle = pl.col("source").is_in(record["oracles"])
    return Results({name: table.with_columns(oracle=oracle) for name, table in tables.items()}, record)


@dataclass(frozen=True, repr=False, eq=False)
class StudyResult(Tabled, tables=STUDY_TABLES):
    """An audit's tables with `model`, `recipe` and `selection`, and those that compare a study's cells."""

    _results: StudyResults

    @property
    def scores(self) -> pl.DataFrame:
        """A row for each post of each audit. It has none unless `[audit]` has `keep_scores`."""
        empty = pl.DataFrame(schema=study_scores_schema(self._results.record))
        return Frame(self._results.tables.get("scores", empty))

    def __repr__(self) -> str:
        return encodable(study_page.summary(self._results))

    def _repr_html_(self) -> str:
        return study_page.notebook_html(self._results)


@dataclass(frozen=True, repr=False)
class StudyPlan(Shown):
    n_cells: int
    n_to_run: int


def load_study(path: Path) -> StudyResults:
    folder = Folder(path, STUDY_FILE)
    written = folder.record(StudyRecord)
    kept = {"scores": study_scores_schema(written)} if "scores" in written.get("rows", ()) else {}
    return StudyResults(*stored(folder, StudyRecord, {**STUDY_TABLES, **kept}))
