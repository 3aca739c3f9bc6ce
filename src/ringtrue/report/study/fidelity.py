"""How close in meaning simulated users' replies are to the real ones."""

from collections.abc import Sequence
from typing import cast

from ringtrue.comparison.analyses.similarity import COSINES, FIDELITY, Similarity
from ringtrue.comparison.study_tables import HeldOut
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.rows import BOX_CAPTION
from ringtrue.report.page import Block
from ringtrue.report.sections.similarity import HUMAN_BASELINES, similarity_chart
from ringtrue.report.source import optimised_note
from ringtrue.report.study.detectability import ON_HELD_OUT, by_model, selected
from ringtrue.report.study.grid import Grid, recipe_title

_Lines = Sequence[tuple[str | None, Similarity | None]]


def _figure(grid: Grid, name: str, title: str, lines: _Lines, caption: str) -> list[Block]:
    chart = similarity_chart(lines)
    caption = f"{caption} {BOX_CAPTION}" + optimised_note([row for _, row in lines if row])
    return [Figure(grid.named(name), title, chart, caption, (), grid.subject)] if chart else []


def _paired(grid: Grid, rows: list[HeldOut], names: list[str]) -> _Lines:
    aimed = {row["source"] for row in grid.rows(COSINES, optimised=True)}
    marked = [
        cast(Similarity, {**row, "comparison": FIDELITY, "optimised": row["source"] in aimed}) for row in rows
    ]
    return by_model(grid, marked, names)


def blocks(grid: Grid) -> list[Block]:
    references, best = grid.plain("reference"), grid.plain("best")
    lines: list[tuple[str | None, Similarity | None]] = []
    human: list[Similarity] = []
    for reference in references:
        rows = grid.rows(COSINES, source=reference["source"])
        human = human or [row for row in rows if row["comparison"] in HUMAN_BASELINES]
        own = [row for row in rows if row["comparison"] in (FIDELITY, "synthetic_same_parent")]
        lines.append((f"{grid.title(reference['model'])}, {recipe_title(reference)}", None))
        lines += [(None, row) for row in own]
    lines += [("Real people", None), *((None, row) for row in human)]
    found = _figure(grid, "cosines", "Similarity in meaning, and its baselines", lines, "On all authors.")
    if len({row["recipe"] for row in grid.cells}) > 1:
        names = [f"Reference: {recipe_title(row)}" for row in references]
        names += [f"Best: {recipe_title(row)}" for row in best]
        title = "Similarity with the reference recipe and the best"
        found += _figure(grid, "best-cosines", title, _paired(grid, references + best, names), ON_HELD_OUT)
    return found


def selection_blocks(grid: Grid) -> list[Block]:
    lines = _paired(grid, *selected(grid))
    return _figure(grid, "selection-cosines", "Similarity under each selection", lines, ON_HELD_OUT)
