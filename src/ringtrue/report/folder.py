"""The files of an audit's folder."""

from pathlib import Path

from ringtrue.core.record import Findings
from ringtrue.report.charts.figure import Figure, save_figures
from ringtrue.report.html import compose
from ringtrue.report.latex import write_latex
from ringtrue.report.page import Table, blocks_of
from ringtrue.report.tables import write_tables


def write_report(findings: Findings, folder: Path, *, latex: bool) -> None:
    """Fill an empty folder with `report.html`, `figures/` and `tables/`."""
    write_tables(findings.tables, folder)
    report = compose(findings)
    (folder / "report.html").write_bytes(report.html().encode())
    save_figures(blocks_of(report.sections, Figure), folder)
    if latex:
        write_latex(blocks_of(report.sections, Table), folder)
