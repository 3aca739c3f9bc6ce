"""How detectable and how faithful each model, recipe and selection is, and each model's best recipe."""

from collections.abc import Iterator
from itertools import cycle
from typing import cast

from ringtrue.comparison.analyses.similarity import COSINES, FIDELITY, Similarity
from ringtrue.comparison.tables import HELD_OUT, OVERLAP, STEPS, HeldOut
from ringtrue.core.settings import CHANCE
from ringtrue.core.words import fixed, listed, percent, span
from ringtrue.report.charts import FAINT, INK, SHARE, Axis, Point, PointRange, Row, RowChart, Scatter, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.sections.detection import accuracy_cells, accuracy_figure
from ringtrue.report.sections.similarity import human_baselines, similarity_figure
from ringtrue.report.source import dagger, flag_mark
from ringtrue.report.study.grid import Grid, recipe_title, selection_title
from ringtrue.selection.methods import NAMES
from ringtrue.stats.significance import is_significant

# More of Okabe and Ito's colours; blue and vermilion stay with the two sides.
_COLOURS = dict(zip(NAMES, cycle((INK, "#e69f00", "#009e73", "#cc79a7", "#56b4e9"))))
_LABELLED = 12  # models and recipes, at most, whose points carry their number


def grid_blocks(grid: Grid) -> Iterator[Block]:
    yield from _trade_off(grid)
    cells = [
        {"Model": grid.title(row["model"]), "Recipe": row["recipe"]}
        | {"Selection": selection_title(row) + dagger(row) + flag_mark(row["flags"])}
        | accuracy_cells(row)
        | {
            "Cosine": fixed(row["median"], 3),
            "95% interval": span(fixed(row["median_low"]), fixed(row["median_high"])),
        }
        | {"Posts": fixed(row["n"], 0)}
        for row in grid.cells
    ]
    caption = "On all authors. Cosines are medians, between a reply and the real one."
    yield PageTable("grid", "Every model, recipe and selection", cells, caption, 3, len(cells) > 8)


def _trade_off(grid: Grid) -> Iterator[Figure]:
    if not (rows := [row for row in grid.cells if row["accuracy"] is not None and row["median"] is not None]):
        return
    writers = list(dict.fromkeys((row["model"], row["recipe"]) for row in grid.cells))
    numbers = {writer: str(n) for n, writer in enumerate(writers, 1)} if 1 < len(writers) <= _LABELLED else {}
    points, cosines, accuracies = [], list[float](), [CHANCE, 1]
    for row in rows:
        cosine = row["median"], row["median_low"], row["median_high"]
        accuracy = row["accuracy"], row["accuracy_low"], row["accuracy_high"]
        across = PointRange(*cosine, _COLOURS[row["selection"]], bool(row["optimised"]))
        points.append(Point(across, PointRange(*accuracy), numbers.get((row["model"], row["recipe"]), "")))
        cosines, accuracies = [*cosines, *cosine], [*accuracies, *accuracy]
    fidelity = Axis(ticks(cosines, 8, (-1, 1)), "Fidelity: median cosine to the real reply")
    detectability = Axis(ticks(accuracies, 8, SHARE), "Detectability: balanced accuracy", CHANCE, percent)
    caption = "Lower is harder to detect, and further right is more faithful. Lines are 95% intervals."
    if any(row["optimised"] for row in rows):
        caption += " A ring was selected against this detector, which flatters it."
    if flagged := [grid.cell_title(row) for row in rows if row["flags"]]:
        caption += f" Flattered by a fault: {listed(flagged, 4)}."
    caption += "".join(f" {n}: {grid.title(model)}, {recipe}." for (model, recipe), n in numbers.items())
    caption += " Where points crowd, some have no number; the table has them all." if numbers else ""
    legend = tuple({selection_title(row): _COLOURS[row["selection"]] for row in rows}.items())
    yield Figure(
        "trade-off",
        "Detectability against fidelity",
        Scatter(fidelity, detectability, points),
        caption,
        legend,
    )


_HELD_OUT = "On the half of the authors that had no part in choosing the best recipe."

_Named = list[tuple[str, HeldOut]]


def recipe_blocks(grid: Grid) -> Iterator[Block]:
    references = grid.plain("reference")
    names = [f"{grid.title(row['model'])}, {recipe_title(row)}" for row in references]
    sources = [grid.sources[row["source"]] for row in references]
    wholes = [(name, source.headline) for name, source in zip(names, sources, strict=True)]
    yield accuracy_figure("models", "Accuracy by model, with the reference recipe", wholes, grid.detector)
    lines: list[tuple[str | None, Similarity | None]] = []
    for name, source in zip(names, sources, strict=True):
        own = (
            row for row in source.rows(COSINES) if row["comparison"] in (FIDELITY, "synthetic_same_parent")
        )
        lines += [(name, None), *((None, row) for row in own)]
    lines += [("Real people", None), *human_baselines(sources[0])] if sources else []
    yield similarity_figure("cosines", "Similarity in meaning, and its baselines", lines, "On all authors.")
    if len({row["recipe"] for row in grid.cells}) > 1:
        roles = [
            (f"{role.title()}: {recipe_title(row)}", row)
            for role in ("reference", "best")
            for row in grid.plain(role)
        ]
        yield from _held_out(grid, ("best", "best-cosines"), "the reference recipe and the best", roles)
    yield _steps(grid, references)


def selection_blocks(grid: Grid) -> Iterator[Block]:
    if len({row["selection"] for row in grid.cells}) > 1:
        best = sorted(grid.rows(HELD_OUT, is_best=True), key=lambda row: NAMES.index(row["selection"]))
        rows = [row for row in grid.plain("reference") if not row["is_best"]] + best
        named = [(f"{row['recipe']}, {selection_title(row)}{flag_mark(row['flags'])}", row) for row in rows]
        yield from _held_out(
            grid, ("selections", "selection-cosines"), "the best recipe under each selection", named
        )
    titles = {cell["selection"]: selection_title(cell) for cell in grid.cells}
    cells = [
        {"Model": grid.title(row["model"]), "Recipe": row["recipe"]}
        | {"Selections": f"{selection_title(row)} and {titles.get(row['other'], row['other'])}"}
        | {
            "Same choice": percent(row["overlap"]),
            "By chance": percent(row["chance"]),
            "Messages": fixed(row["n"], 0),
        }
        for row in grid.rows(OVERLAP)
    ]
    yield PageTable("overlap", "How often two selections chose the same candidate", cells, "", 3, True)


def _held_out(grid: Grid, names: tuple[str, str], subject: str, rows: _Named) -> Iterator[Figure]:
    """Accuracies, then cosines, under a heading for each model."""
    lines: list[tuple[str, HeldOut | None]] = []
    for model in grid.models:
        own = [(name, row) for name, row in rows if row["model"] == model]
        lines += [(grid.title(model), None), *own] if own else []
    yield accuracy_figure(names[0], f"Accuracy of {subject}", lines, f"{grid.detector} {_HELD_OUT}")
    aimed = {row["source"] for row in grid.rows(COSINES, optimised=True)}
    cosines = [
        (
            name,
            cast(Similarity, {**row, "comparison": FIDELITY, "optimised": row["source"] in aimed})
            if row
            else None,
        )
        for name, row in lines
    ]
    yield similarity_figure(names[1], f"Similarity of {subject}", cosines, _HELD_OUT)


def _steps(grid: Grid, references: list[HeldOut]) -> Figure:
    lines, values = [], list[float | None]([0])
    for reference in references:
        rows = grid.rows(STEPS, model=reference["model"], selection=reference["selection"])
        lines += [Row(grid.title(reference["model"]))] if rows else []
        for row in rows:
            ends = row["difference"], row["difference_low"], row["difference_high"]
            value, low, high = (None if end is None else 100 * end for end in ends)
            mark = PointRange(value, low, high, INK if is_significant(row["p_value"]) else FAINT)
            name = f"{row['previous']} → {recipe_title(row)}{dagger(row)}"
            lines.append(
                Row(name, (mark,), fixed(value, 1, signed=True), span(fixed(low, 1), fixed(high, 1)))
            )
            values += [value, low, high]
    chart = RowChart(Axis(ticks(values), "Change in accuracy, in points", 0), lines)
    caption = (
        "On the same messages. Left of zero, the step made replies harder to detect. Lines are 95% "
        "intervals, and grey steps are within noise or, without a line, untested."
    )
    return Figure("steps", "From each recipe to the next", chart if lines else None, caption)
