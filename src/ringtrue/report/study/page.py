"""A study's report, its files, and its first screen for a notebook or a terminal."""

from pathlib import Path

from ringtrue.core.record import StudyFindings
from ringtrue.core.words import label, printable, shortened
from ringtrue.report import html, terminal
from ringtrue.report.methods import with_references
from ringtrue.report.page import Block, Footnote, Section
from ringtrue.report.sections.inputs import file_table, model_table
from ringtrue.report.study import detectability, events, fidelity, tells
from ringtrue.report.study.grid import Grid, grids_of, publics_of
from ringtrue.report.study.methods import briefs_sentence, users_paragraph
from ringtrue.report.study.opening import opening
from ringtrue.report.templating import render_template

_NOTES = 100
_CHAPTERS = 6  # audits of simulated users that are shown in full


def write_study(findings: StudyFindings, folder: Path, *, latex: bool) -> None:
    grids, publics = grids_of(findings), publics_of(findings)
    report = html.compose(publics) if publics else None
    users = [section for grid in grids for section in _user_sections(grid, len(grids) > 1)]
    shown = [
        grid.sources[row["source"]] for grid in grids for row in grid.plain("best") + grid.plain("reference")
    ]
    chapters = [html.chapter(source) for source in {id(each): each for each in shown[:_CHAPTERS]}.values()]
    last = [
        Section("across", "Across events", events.across_blocks(findings, publics) if publics else []),
        Section("study-events", "Events", events.event_blocks(findings)),
        Section("notes", "What was run", _notes(findings)),
    ]
    last = [section for section in last if section.blocks]
    paragraphs = [
        report.methods.paragraph if report else "",
        briefs_sentence(findings),
        users_paragraph(findings, grids),
    ]
    context = {
        "opening": opening(findings),
        "users": users,
        "user_chapters": chapters,
        "last": last,
        "study_methods": with_references(" ".join(filter(None, paragraphs))),
    }
    page = (
        report.html("study.html", **context)
        if report
        else render_template(
            "study.html", report=None, version=findings.record["versions"]["ringtrue"], **context
        )
    )
    sections = [*users, *(each for chapter in chapters for each in chapter.sections), *last]
    html.write_page(page, sections + (report.sections if report else []), folder, latex=latex)


def _user_sections(grid: Grid, named: bool) -> list[Section]:
    selections = [
        *detectability.selection_blocks(grid),
        *fidelity.selection_blocks(grid),
        *detectability.overlap_blocks(grid),
    ]
    parts = {
        "users": ("Simulated users", detectability.overview_blocks(grid)),
        "recipes": ("Models and recipes", detectability.recipe_blocks(grid)),
        "fidelity": ("Fidelity", fidelity.blocks(grid)),
        "tells": ("What gives them away", tells.blocks(grid)),
        "selections": ("Selections", selections),
    }
    prefix = f"{label(grid.event, 30)}: " if named else ""
    return [Section(grid.named(anchor), prefix + title, own) for anchor, (title, own) in parts.items() if own]


def _notes(findings: StudyFindings) -> list[Block]:
    record, users = findings.record, findings.record["users"]
    notes = list(dict.fromkeys([*record["notes"], *(users["notes"] if users else [])]))
    blocks: list[Block] = [Footnote(shortened(note, 2000)) for note in notes[:_NOTES]]
    blocks += [f"study.json has all {len(notes):,} notes."] if len(notes) > _NOTES else []
    if users:
        tables = [file_table(users, "user-inputs"), model_table(users, "user-models")]
        blocks += [table for table in tables if table.rows]
    return blocks


def notebook_html(findings: StudyFindings) -> str:
    publics = publics_of(findings)
    own = render_template("study_notebook.html", opening=opening(findings))
    return own + (html.notebook_html(publics, savable=False) if publics else "")


def summary(findings: StudyFindings) -> str:
    """Print it as it is: it holds users' text, so it must not be read as Rich markup."""
    first, publics = opening(findings), publics_of(findings)
    blocks = [terminal.wrapped(f"{first.title}: {', '.join(first.facts)}.")]
    blocks += map(terminal.wrapped, [*first.failures, *first.answers])
    blocks += [
        terminal.doubt_lines(first.doubts),
        "" if publics else terminal.unmeasured_lines(first.not_measured),
    ]
    blocks += [terminal.summary(publics) if publics else "", first.sharing]
    return printable("\n\n".join(filter(None, blocks)))
