"""A page's figures, each saved as SVG and as PDF."""

from pathlib import Path

from ringtrue.core.progress import warn
from ringtrue.core.words import listed
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.rendering import scripts_of, to_pdf, without_font
from ringtrue.report.templating import render_template


def write_figures(figures: list[Figure], folder: Path) -> None:
    """Write `figures/NAME.svg` and `.pdf` under `folder`, and say which PDFs lack a font."""
    (folder / "figures").mkdir(exist_ok=True)
    lacking: dict[str, list[str]] = {}
    for figure in figures:
        drawing, path = figure.draw(), folder / "figures" / figure.name
        svg = render_template("figure.svg", drawing=drawing, title=figure.title)
        path.with_suffix(".svg").write_bytes(svg.encode())
        path.with_suffix(".pdf").write_bytes(to_pdf(drawing, figure.title, figure.name))
        if parts := without_font(drawing):
            lacking[f"{figure.name}.pdf"] = parts
    if lacking:
        scripts = scripts_of([part for parts in lacking.values() for part in parts])
        warn(
            f"No font on this machine covers some labels ({scripts}), so numbers stand for them in "
            f"{listed(list(lacking), 4)}. The SVG files of the same names, in figures/, have them in full. "
            "For whole PDFs, install such a font (Noto has every script) and save again."
        )
