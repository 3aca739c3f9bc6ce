"""How detectable each model, recipe and selection is, and what that costs in fidelity."""

from collections.abc import Iterator
from itertools import cycle

from ringtrue.core.settings import CHANCE
from ringtrue.core.words import fixed, listed, percent, span
from ringtrue.report.charts import INK, Axis, Point, PointRange, Scatter, ticks
from ringtrue.report.page import Block, Figure, Table
from ringtrue.report.sections.detection import accuracy_cells
from ringtrue.report.source import dagger, flag_mark
from ringtrue.report.study.grid import Grid, selection_title
from ringtrue.selection.methods import NAMES

# More of Okabe and Ito's colours; blue and vermilion stay with the two sides.
_COLOURS = dict(zip(NAMES, cycle((INK, "#e69f00", "#009e73", "#cc79a7", "#56b4e9"))))
_LABELLED = 12  # models and recipes, at most, whose points carry their number


def blocks(grid: Grid) -> Iterator[Block]:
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
    yield Table("grid", "Every model, recipe and selection", cells, caption, 3, len(cells) > 8)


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
    fidelity = Axis(ticks(cosines, 8), "Fidelity: median cosine to the real reply")
    detectability = Axis(ticks(accuracies, 8), "Detectability: balanced accuracy", CHANCE, percent)
    caption = "Lower is harder to detect, and further right is more faithful. Lines are 95% intervals."
    if any(row["optimised"] for row in rows):
        caption += " A ring was selected against this detector, which flatters it."
    if flagged := [grid.cell_title(row) for row in rows if row["flags"]]:
        caption += f" Flattered by a fault: {listed(flagged, 4)}."
    caption += "".join(f" {n}: {grid.title(model)}, {recipe}." for (model, recipe), n in numbers.items())
    legend = tuple({selection_title(row): _COLOURS[row["selection"]] for row in rows}.items())
    yield Figure(
        "trade-off",
        "Detectability against fidelity",
        Scatter(fidelity, detectability, points),
        caption,
        legend,
    )
