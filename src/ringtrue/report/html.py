"""An audit's report: one HTML file that needs no network and runs no script, with its figures as files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ringtrue.core.progress import warn
from ringtrue.core.record import Results
from ringtrue.core.words import listed
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.rendering import scripts_of, to_pdf, without_font
from ringtrue.report.latex import write_latex
from ringtrue.report.methods import Methods, methods
from ringtrue.report.overview import LargestDifferences, Overview, largest, overview
from ringtrue.report.page import PageTable, Section, blocks_of, section
from ringtrue.report.scorecard import Scorecard, scorecard
from ringtrue.report.sections import SECTIONS, inputs, ranking
from ringtrue.report.sections.advice import Advice, advice
from ringtrue.report.source import Source, sources_of
from ringtrue.report.templating import render_template

_MAX_BYTES = 4_900_000
# Sources shown in full, at most.
_DETAILED = 16
_DETAILED_WITH_EVENTS = 6


@dataclass(frozen=True)
class Chapter:
    """All that is shown of one source."""

    anchor: str
    title: str
    scorecard: Scorecard
    advice: Advice
    largest: LargestDifferences
    sections: list[Section]


@dataclass(frozen=True)
class Report:
    overview: Overview
    ranking: list[Section]
    chapters: list[Chapter]
    source_count: int
    inputs: Section
    methods: Methods
    version: str  # of the release that computed the figures

    @property
    def sections(self) -> list[Section]:
        return [*self.ranking, *(each for chapter in self.chapters for each in chapter.sections), self.inputs]

    def html(self, template: str = "audit.html", **context: object) -> str:
        """Fewer sources are shown in full where the page would pass 5 MB."""
        page = render_template(template, report=self, version=self.version, **context)
        fitting = len(self.chapters) * _MAX_BYTES // len(page.encode())
        if max(fitting, 1) >= len(self.chapters):
            return page
        return replace(self, chapters=self.chapters[: max(fitting, 1)]).html(template, **context)


def compose(results: Results) -> Report:
    sources = sources_of(results)
    detailed = _DETAILED_WITH_EVENTS if len(results.record["events"]) > 1 else _DETAILED
    named = [(source.title, source) for source in sources]
    blocks = [*ranking.blocks(sources), *ranking.side_by_side(named)] if len(sources) > 1 else []
    compared = section("ranking", "Sources compared", blocks)
    return Report(
        overview=overview(results, sources),
        ranking=[compared] if compared else [],
        chapters=[chapter(source) for source in sources[:detailed]],
        source_count=len(sources),
        inputs=section("inputs", "What was read", inputs.blocks(results, sources)),
        methods=methods(results),
        version=results.record["versions"]["ringtrue"],
    )


def write_report(results: Results, folder: Path, *, latex: bool) -> None:
    report = compose(results)
    write_page(report.html(), report.sections, folder, latex=latex)


def write_page(page: str, sections: Sequence[Section], folder: Path, *, latex: bool) -> None:
    """Write `report.html`, its figures and, with `latex`, its tables."""
    (folder / "report.html").write_bytes(page.encode())
    write_figures(blocks_of(sections, Figure), folder)
    if latex:
        write_latex(blocks_of(sections, PageTable), folder)


def notebook_html(results: Results, *, savable: bool = True) -> str:
    """The first screen, as a fragment whose styles touch nothing outside it."""
    return render_template("notebook.html", overview=overview(results, sources_of(results)), savable=savable)


def chapter(source: Source) -> Chapter:
    sections = [section(each.anchor, each.title, each.blocks(source), source) for each in SECTIONS]
    return Chapter(
        source.named("source"),
        source.title,
        scorecard([source]),
        advice(source),
        largest(source),
        list(filter(None, sections)),
    )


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
