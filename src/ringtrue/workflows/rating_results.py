"""What `rate` returns: the sheets that go out, and the results when they come back."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.record import JUDGES_FILE, SHEETS_FILE
from ringtrue.core.table_files import read_table, safe_csv
from ringtrue.core.tables import Frame
from ringtrue.rating.sheets import GUESSES_FILE, KEY_FILE, files_of, sheets_of
from ringtrue.rating.tables import KEY, RATING_TABLES, RatingRecord, Ratings, SheetsRecord
from ringtrue.report import judges
from ringtrue.workflows.results import Tabled, file_names, saving, stored


@dataclass(frozen=True, repr=False, eq=False)
class RatingSheets:
    """Blinded sheets, and the key that says who wrote each item."""

    _key: pl.DataFrame
    _record: SheetsRecord
    _inputs: Sequence[Path] = ()
    _folder: Path | None = None
    _guesses: pl.DataFrame | None = None  # model-labelled positions

    @property
    def key(self) -> pl.DataFrame:
        return Frame(self._key)

    @property
    def sheets(self) -> dict[str, pl.DataFrame]:
        """Each rater's sheet, with its answers empty."""
        sheets = sheets_of(self._key, self._record["settings"]["n_raters"])
        return {rater: Frame(sheet) for rater, sheet in sheets.items()}

    @property
    def record(self) -> Mapping[str, Any]:
        """What `sheets.json` holds: settings, inputs and notes."""
        return deepcopy(self._record)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the sheets, the instructions and the key. Returns the key's path.

        Neither another key nor a filled sheet is ever replaced: people's work hangs on them.
        """
        place = Folder(expanded(folder), SHEETS_FILE)
        files = files_of(
            self._key, self._record["settings"]["n_raters"], self._record["settings"].get("claim")
        )
        files |= {} if self._guesses is None else {GUESSES_FILE: safe_csv(self._guesses)}
        key = place.path / KEY_FILE
        if (
            KEY_FILE in place.claim(files, self._inputs)
            and key.exists()
            and key.read_bytes() != files[KEY_FILE]
        ):
            raise InputError(
                f"{key} is the key to other sheets, and would be lost. Give --out another folder or, if "
                "those sheets never went out, delete this one."
            )
        with place.staged(self._record, wait=False) as stage:
            (stage / "sheets").mkdir()
            for name, content in files.items():
                (stage / name).write_bytes(content)
        return key

    def __repr__(self) -> str:
        return judges.sheets_summary(self._key, self._record, self._folder)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'


@dataclass(frozen=True, repr=False, eq=False)
class RatingResult(Tabled, tables=RATING_TABLES):
    """The judges' tables, as Polars frames. It prints as a summary, and shows its report in a notebook."""

    _results: Ratings
    _inputs: Sequence[Path] = ()

    def save(self, folder: str | os.PathLike[str], *, latex: bool = False) -> Path:
        """Write the report, figures and tables, beside the sheets if you like. Returns the report's path."""
        place = Folder(expanded(folder), JUDGES_FILE)
        if self._results.record.get("shareable") and (place.path / SHEETS_FILE).exists():
            raise InputError(
                f"{place.path} holds the sheets and their key, which quote posts, so it cannot be shared. "
                "With --no-examples, give --out another folder."
            )
        place.claim(file_names(RATING_TABLES), self._inputs)
        with saving(place, self._results, wait=False) as stage:
            judges.write_report(self._results, stage, latex=latex)
        return place.path / "report.html"

    def __repr__(self) -> str:
        return judges.summary(self._results)

    def _repr_html_(self) -> str:
        return judges.notebook_html(self._results)


def saved(result: RatingSheets | RatingResult, folder: str | os.PathLike[str]) -> RatingSheets | RatingResult:
    path = result.save(folder)
    return replace(result, _folder=path.parent) if isinstance(result, RatingSheets) else result


def load_sheets(path: Path) -> RatingSheets:
    _, record = stored(Folder(path, SHEETS_FILE), SheetsRecord, {})
    return RatingSheets(read_table(path / KEY_FILE, KEY, record["settings"]["n_items"]), record, (), path)


def load_ratings(path: Path) -> RatingResult:
    return RatingResult(Ratings(*stored(Folder(path, JUDGES_FILE), RatingRecord, RATING_TABLES)))
