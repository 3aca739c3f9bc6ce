"""A study's report, its files, and its first screen for a notebook or a terminal."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ringtrue.core.record import StudyRecord, StudyResults
from ringtrue.core.words import label, printable
from ringtrue.report import html, terminal
from ringtrue.report.methods import with_references
from ringtrue.report.page import Block, Section, section
from ringtrue.report.sections import inputs, ranking
from ringtrue.report.study import events, recipes, tells
from ringtrue.report.study.grid import Grid, grids_of, publics_of
from ringtrue.report.study.methods import briefs_sentence, users_paragraph
from ringtrue.report.study.opening import opening
from ringtrue.report.templating import render_template

_CHAPTERS = 6  # audits of simulated users that are shown in full


def write_study(results: StudyResults, folder: Path, *, latex: bool) -> None:
    grids, publics = grids_of(results), publics_of(results)
    report = html.compose(publics) if publics else None
    users = [each for grid in grids for each in _user_sections(grid, len(grids) > 1) if each]
    shown = [
        grid.sources[row["source"]] for grid in grids for row in grid.plain("best") + grid.plain("reference")
    ]
    chapters = [html.chapter(source) for source in {id(each): each for each in shown[:_CHAPTERS]}.values()]
    last = [
        section("across", "Across events", events.across_blocks(results, publics) if publics else []),
        section("study-events", "Events", events.event_blocks(results)),
        section("notes", "What was run", _notes(results.record)),
    ]
    paragraphs = [
        report.methods.paragraph if report else "",
        briefs_sentence(results),
        users_paragraph(results, grids),
    ]
    methods, version = (
        with_references(" ".join(filter(None, paragraphs))),
        results.record["versions"]["ringtrue"],
    )
    context = {
        "opening": opening(results),
        "users": users,
        "user_chapters": chapters,
        "last": last,
        "study_methods": methods,
    }
    render = report.html if report else partial(render_template, report=None, version=version)
    page = render("study.html", **context)
    sections = [*users, *(each for chapter in chapters for each in chapter.sections), *last]
    html.write_page(page, sections + (report.sections if report else []), folder, latex=latex)


def _user_sections(grid: Grid, named: bool) -> Iterator[Section]:
    for anchor, title, blocks in (
        ("users", "Simulated users", recipes.grid_blocks),
        ("recipes", "Models and recipes", recipes.recipe_blocks),
        ("people", "Persons and groups", _side_by_side),
        ("tells", "What gives them away", tells.blocks),
        ("selections", "Selections", recipes.selection_blocks),
    ):
        yield section(anchor, f"{label(grid.event, 30)}: {title}" if named else title, blocks(grid), grid)


def _side_by_side(grid: Grid) -> Iterator[Block]:
    named = [(grid.cell_title(cell), grid.sources[cell["source"]]) for cell in grid.cells]
    return ranking.side_by_side(named)


def _notes(record: StudyRecord) -> Iterator[Block]:
    users = record["users"]
    yield from inputs.sharing(record.get("labels"))
    yield from inputs.notes([*record["notes"], *(users["notes"] if users else [])], users)
    yield from inputs.record_tables(users, "user-") if users else ()


def notebook_html(results: StudyResults) -> str:
    publics = publics_of(results)
    own = render_template("study_notebook.html", opening=opening(results))
    return own + (html.notebook_html(publics, savable=False) if publics else "")


def summary(results: StudyResults) -> str:
    """Print it as it is: it holds users' text, so it must not be read as Rich markup."""
    first, publics = opening(results), publics_of(results)
    blocks = [terminal.wrapped(f"{first.title}: {', '.join(first.facts)}.")]
    blocks += map(terminal.wrapped, [*first.failures, *first.answers])
    blocks += map(terminal.advice_lines, first.advice)
    blocks += [
        terminal.doubt_lines(first.doubts),
        "" if publics else terminal.unmeasured_lines(first.not_measured),
    ]
    blocks += [terminal.summary(publics) if publics else "", first.sharing]
    return printable("\n\n".join(filter(None, blocks)))
