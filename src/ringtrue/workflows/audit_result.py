"""An audit's result: its tables, and saving and loading them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ringtrue.comparison.scores import scores_schema
from ringtrue.comparison.study_tables import AUDIT_TABLES
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.record import AUDIT_FILE, AuditRecord, Findings
from ringtrue.core.streams import encodable
from ringtrue.core.tables import Frame
from ringtrue.report.html import notebook_html, write_report
from ringtrue.report.terminal import summary
from ringtrue.workflows.stored import Tabled, file_names, saving, stored


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult(Tabled, tables=AUDIT_TABLES):
    """An audit's tables, as Polars frames. It prints as a summary, and shows its report in a notebook."""

    _findings: Findings
    _inputs: Sequence[Path] = ()
    _copies: Sequence[tuple[str, Path]] = ()  # files that are saved with it, by their name in the folder

    @property
    def scores(self) -> pl.DataFrame:
        """A row for each post. It has none unless the audit was run with `keep_scores`."""
        empty = pl.DataFrame(schema=scores_schema(self.record["measures"]))
        return Frame(self._findings.tables.get("scores", empty))

    def save(self, folder: str | os.PathLike[str], *, latex: bool = False) -> Path:
        """Write the report, figures and tables, over no files but an audit's. Returns the report's path."""
        with (
            audit_folder(folder, self._inputs) as path,
            saving(Folder(path, AUDIT_FILE), self._findings) as stage,
        ):
            write_report(self._findings, stage, latex=latex)
            for name, file in self._copies:
                (stage / name).parent.mkdir(exist_ok=True)
                (stage / name).write_bytes(file.read_bytes())
        return path / "report.html"

    def __repr__(self) -> str:
        return encodable(summary(self._findings))

    def _repr_html_(self) -> str:
        return notebook_html(self._findings)


@contextmanager
def audit_folder(path: str | os.PathLike[str], inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """Hold a folder for one audit, refusing at once if it could not be saved there."""
    folder = Folder(expanded(path), AUDIT_FILE)
    folder.claim(file_names(AUDIT_TABLES), list(map(expanded, inputs)))
    with folder.held(wait=False):
        yield folder.path


def load_findings(path: Path) -> Findings:
    folder = Folder(path, AUDIT_FILE)
    written = folder.record(AuditRecord)
    kept = {"scores": scores_schema(written["measures"])} if "scores" in written.get("rows", ()) else {}
    tables, record = stored(folder, AuditRecord, {**AUDIT_TABLES, **kept})
    # Release 0.1.0 wrote the column `oracle` only where there was one.
    oracle = pl.col("source").is_in(record["oracles"])
    return Findings({name: table.with_columns(oracle=oracle) for name, table in tables.items()}, record)
