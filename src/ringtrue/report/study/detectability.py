"""How detectable each model, recipe and selection is, and what that costs in fidelity."""

from collections.abc import Sequence
from itertools import cycle

from ringtrue.comparison.study_tables import HELD_OUT, OVERLAP, STEPS, HeldOut
from ringtrue.core.settings import CHANCE
from ringtrue.core.tables import AnyRow
from ringtrue.core.words import MISSING, fixed, listed, percent, span, uncertainty
from ringtrue.report.charts import rows as charts
from ringtrue.report.charts.axis import Axis, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.rows import Estimate, RowChart
from ringtrue.report.charts.scatter import Point, Scatter
from ringtrue.report.charts.shapes import FAINT, INK
from ringtrue.report.page import Block, Table
from ringtrue.report.sections.detection import accuracy_chart
from ringtrue.report.source import Scored, dagger, detector_title, flag_mark, optimised_note
from ringtrue.report.study.grid import Grid, recipe_title, selection_title
from ringtrue.selection.methods import NAMES
from ringtrue.stats.multiplicity import is_significant

# More of Okabe and Ito's colours; blue and vermilion stay with the two sides.
_COLOURS = dict(zip(NAMES, cycle((INK, "#e69f00", "#009e73", "#cc79a7", "#56b4e9"))))
_LABELLED = 12  # models and recipes, at most, whose points carry their number
ON_HELD_OUT = "On the half of the authors that had no part in choosing the best recipe."


def accuracy_figure(
    grid: Grid, name: str, title: str, lines: Sequence[tuple[str, Scored | None]], caption: str = ""
) -> list[Block]:
    rows = [row for _, row in lines if row and row["accuracy"] is not None]
    if not (chart := accuracy_chart(lines)):
        return []
    detectors = listed(list(dict.fromkeys(detector_title(row["detector"]) for row in rows)))
    by_seed = all(row["accuracy_low"] is None and row.get("accuracy_sd") is not None for row in rows)
    spread = "reach one standard deviation over seeds" if by_seed else "are 95% intervals"
    caption = f"{detectors}; lines {spread}. {caption}".strip() + optimised_note(rows)
    return [Figure(grid.named(name), title, chart, caption, (), grid.subject)]


def by_model(grid: Grid, rows: list[AnyRow], names: list[str]) -> list[tuple[str, AnyRow | None]]:
    """Labelled rows, under a heading for each model."""
    lines: list[tuple[str, AnyRow | None]] = []
    for model in grid.models:
        own = [(name, row) for name, row in zip(names, rows, strict=True) if row["model"] == model]
        lines += [(grid.title(model), None), *own] if own else []
    return lines


def overview_blocks(grid: Grid) -> list[Block]:
    return [*_trade_off(grid), _table(grid)]


def _writers(grid: Grid) -> list[tuple[str, str]]:
    return list(dict.fromkeys((row["model"], row["recipe"]) for row in grid.cells))


def _trade_off(grid: Grid) -> list[Block]:
    rows = [row for row in grid.cells if row["accuracy"] is not None and row["median"] is not None]
    if not rows:
        return []
    writers = _writers(grid)
    numbered = 1 < len(writers) <= _LABELLED
    points = [
        Point(
            Estimate(
                row["median"],
                row["median_low"],
                row["median_high"],
                _COLOURS[row["selection"]],
                bool(row["optimised"]),
            ),
            Estimate(row["accuracy"], row["accuracy_low"], row["accuracy_high"]),
            (str(writers.index((row["model"], row["recipe"])) + 1) if numbered else ""),
        )
        for row in rows
    ]
    cosines = [end for row in rows for end in (row["median"], row["median_low"], row["median_high"])]
    accuracies = [CHANCE, 1, *(end for row in rows for end in (row["accuracy"], row["accuracy_low"]))]
    chart = Scatter(
        Axis(ticks(cosines, 8), "Fidelity: median cosine to the real reply"),
        Axis(ticks(accuracies, 8), "Detectability: balanced accuracy", CHANCE, percent),
        points,
    )
    caption = (
        "Lower is harder to detect, and further right is more faithful. Lines are 95% intervals, where known."
    )
    if any(row["optimised"] for row in rows):
        caption += " A ring was selected against this detector, which flatters it."
    if flagged := [grid.cell_title(row) + flag_mark(row["flags"]) for row in rows if row["flags"]]:
        caption += f" Flattered by a fault: {listed(flagged, 4)}."
    if numbered:
        key = (f"{n}: {grid.title(model)}, {recipe}" for n, (model, recipe) in enumerate(writers, 1))
        caption += f" {'; '.join(key)}."
    used = {row["selection"] for row in rows}
    legend = tuple((grid.selection_title(name), _COLOURS[name]) for name in NAMES if name in used)
    title = "Detectability against fidelity"
    return [Figure(grid.named("trade-off"), title, chart, caption, legend, grid.subject)]


def _table(grid: Grid) -> Table:
    columns = ["Model", "Recipe", "Selection", "Accuracy", "Uncertainty", "Cosine", "95% interval", "Posts"]
    cells = [
        [
            grid.title(row["model"]),
            row["recipe"],
            selection_title(row) + dagger(row) + flag_mark(row["flags"]),
            percent(row["accuracy"]),
            uncertainty(row) or MISSING,
            fixed(row["median"], 3),
            span(fixed(row["median_low"]), fixed(row["median_high"])),
            fixed(row["n"], 0),
        ]
        for row in grid.cells
    ]
    caption = "On all authors. Cosines are medians, between a reply and the real one."
    caption += optimised_note(grid.cells)
    title = "Every model, recipe and selection"
    return Table(grid.named("grid"), title, columns, cells, caption, 3, len(cells) > 8, grid.subject)


def recipe_blocks(grid: Grid) -> list[Block]:
    references, best = grid.plain("reference"), grid.plain("best")
    wholes = [(f"{grid.title(row['model'])}, {recipe_title(row)}", grid.whole(row)) for row in references]
    blocks = accuracy_figure(grid, "models", "Accuracy by model, with the reference recipe", wholes)
    if len(_writers(grid)) > len(grid.models):
        names = [f"Reference: {recipe_title(row)}" for row in references]
        names += [f"Best: {recipe_title(row)}" for row in best]
        lines = by_model(grid, references + best, names)
        blocks += accuracy_figure(grid, "best", "The reference recipe and the best", lines, ON_HELD_OUT)
    return blocks + _steps(grid, references)


def _steps(grid: Grid, references: list[HeldOut]) -> list[Block]:
    lines, shown, values = [], [], [0.0]
    for reference in references:
        rows = grid.rows(STEPS, model=reference["model"], selection=reference["selection"])
        lines += [charts.Row(grid.title(reference["model"]))] if rows else []
        for row in rows:
            ends = row["difference"], row["difference_low"], row["difference_high"]
            value, low, high = (None if end is None else 100 * end for end in ends)
            is_clear = is_significant(row["p_value"])
            mark = Estimate(value, low, high, INK if is_clear else FAINT)
            interval = span(fixed(low, 1), fixed(high, 1))
            name = f"{row['previous']} → {recipe_title(row)}{dagger(row)}"
            lines.append(charts.Row(name, (mark,), fixed(value, 1, signed=True), interval))
            values += [end for end in (value, low, high) if end is not None]
            shown.append(reference)
    if not lines:
        return []
    chart = RowChart(Axis(ticks(values), "Change in accuracy, in points", 0), lines)
    caption = (
        "On the same messages. Left of zero, the step made replies harder to detect. Lines are 95% "
        "intervals, and grey steps are within noise or, without a line, untested."
    ) + optimised_note(shown)
    return [Figure(grid.named("steps"), "From each recipe to the next", chart, caption, (), grid.subject)]


def selected(grid: Grid) -> tuple[list[HeldOut], list[str]]:
    """Each model's reference, then its best recipe under every selection; none without a choice of those."""
    if len({row["selection"] for row in grid.cells}) < 2:
        return [], []
    references, best = grid.plain("reference"), grid.rows(HELD_OUT, is_best=True)
    references = [row for row in references if not row["is_best"]]
    best.sort(key=lambda row: NAMES.index(row["selection"]))
    rows = references + best
    return rows, [f"{row['recipe']}, {selection_title(row)}{flag_mark(row['flags'])}" for row in rows]


def selection_blocks(grid: Grid) -> list[Block]:
    rows, names = selected(grid)
    caption = f"Each model’s reference, and its best recipe under each selection. {ON_HELD_OUT}"
    return accuracy_figure(grid, "selections", "Selections compared", by_model(grid, rows, names), caption)


def overlap_blocks(grid: Grid) -> list[Block]:
    cells = [
        [
            grid.title(row["model"]),
            row["recipe"],
            f"{selection_title(row)} and {grid.selection_title(row['other'])}",
            percent(row["overlap"]),
            percent(row["chance"]),
            fixed(row["n"], 0),
        ]
        for row in grid.rows(OVERLAP)
    ]
    columns = ["Model", "Recipe", "Selections", "Same choice", "By chance", "Messages"]
    title = "How often two selections chose the same candidate"
    return [Table(grid.named("overlap"), title, columns, cells, "", 3, True, grid.subject)] if cells else []
