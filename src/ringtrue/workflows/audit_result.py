"""An audit's result: its tables, and saving and loading them."""

import os
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ringtrue.core.files import staged_folder
from ringtrue.core.record import RECORD_FILE, AuditRecord, Findings
from ringtrue.core.tables import AUDIT_TABLES
from ringtrue.report.folder import write_report
from ringtrue.report.notebook import notebook_html
from ringtrue.report.tables import read_tables
from ringtrue.report.terminal import summary
from ringtrue.workflows.tabled import Tabled, stored_record


@dataclass(frozen=True, repr=False, eq=False)
class AuditResult(Tabled):
    """An audit's tables, as Polars frames. It prints as a summary, and shows its report in a notebook."""

    _findings: Findings

    def save(self, folder: str | os.PathLike[str], *, latex: bool = False) -> Path:
        """Write the report, figures and tables, over no files but an audit's. Returns the report's path."""
        path = Path(folder).expanduser()
        with staged_folder(path, RECORD_FILE, self._findings.record) as stage:
            write_report(self._findings, stage, latex=latex)
        return path / "report.html"

    def __repr__(self) -> str:
        return summary(self._findings)

    def _repr_html_(self) -> str:
        return notebook_html(self._findings)


def load_findings(folder: Path) -> Findings:
    record, files = stored_record(folder / RECORD_FILE, AuditRecord.__annotations__)
    tables = read_tables(folder, AUDIT_TABLES, files)
    # Release 0.1.0 wrote the column `oracle` only where there was one.
    oracle = pl.col("source").is_in(record["oracles"])
    return Findings({name: table.with_columns(oracle=oracle) for name, table in tables.items()}, record)
