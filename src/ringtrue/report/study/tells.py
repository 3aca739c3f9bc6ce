"""Which measures and topics give each model's replies away."""

from collections import Counter
from collections.abc import Callable

from ringtrue.comparison.analyses.importance import IMPORTANCE, Importance
from ringtrue.comparison.analyses.topics import TOPICS, Topic
from ringtrue.comparison.study_tables import HeldOut
from ringtrue.core.tables import AnyRow, Table
from ringtrue.core.words import MISSING, fixed, label, number, p_value, percent
from ringtrue.report.charts.figure import HIGHER_IN, Figure
from ringtrue.report.charts.heatmap import Cell, Heatmap
from ringtrue.report.page import Block
from ringtrue.report.source import (
    dagger,
    measure_label,
    optimised_note,
)
from ringtrue.report.study.grid import Grid, recipe_title
from ringtrue.stats.multiplicity import is_significant

_SHOWN = 10


def blocks(grid: Grid) -> list[Block]:
    found: list[Block] = []
    for role in ("reference", "best")[: 1 + (len({row["recipe"] for row in grid.cells}) > 1)]:
        if cells := grid.plain(role):
            recipes = "; ".join(f"{grid.title(cell['model'])}: {recipe_title(cell)}" for cell in cells)
            caption = f"On all authors. {recipes}."
            found += _importance(grid, role, cells, caption)
            found += _topics(grid, role, cells, caption)
    return found


def _columns(
    grid: Grid, cells: list[HeldOut], table: Table[AnyRow], key: Callable[[AnyRow], str]
) -> list[tuple[str, dict[str, AnyRow]]]:
    """Each model's title, and its rows by measure or topic."""
    return [
        (grid.title(cell["model"]), {key(row): row for row in grid.rows(table, source=cell["source"])})
        for cell in cells
    ]


def _importance(grid: Grid, role: str, cells: list[HeldOut], caption: str) -> list[Block]:
    columns = _columns(grid, cells, IMPORTANCE, lambda row: row["measure"])
    totals: dict[str, float] = {}
    for _, rows in columns:
        for measure, row in rows.items():
            totals[measure] = totals.get(measure, 0) + (row["impurity"] or 0)
    if not any(totals.values()):
        return []
    most = max(row["impurity"] or 0 for _, rows in columns for row in rows.values())

    def cell(row: Importance | None) -> Cell:
        if row is None or row["impurity"] is None:
            return Cell(MISSING)
        sign = {"synthetic": 1, "observed": -1}.get(row["higher_in"])
        return Cell(
            fixed(row["impurity"]) + dagger(row),
            sign * row["impurity"] / most if sign else None,
        )

    lines = [
        (measure_label(measure), [cell(rows.get(measure)) for _, rows in columns])
        for measure in sorted(totals, key=lambda measure: -totals[measure])[:_SHOWN]
    ]
    chart = Heatmap([title for title, _ in columns], lines)
    title = f"Which measures give each model away, with the {role} recipe"
    forests = [(name, next(iter(rows.values()))) for name, rows in columns if rows]
    accuracies = "; ".join(f"{name} {percent(row['accuracy'])}" for name, row in forests)
    caption = (
        f"A random forest’s mean decrease in impurity; the largest {len(lines)}. {caption} The forests’ own "
        f"accuracies: {accuracies}. Near 50% these mean nothing."
    )
    caption += "" if "toxicity" in totals else " Unlike CHAT’s, they did not see toxicity."
    caption += optimised_note([row for _, rows in columns for row in rows.values()])
    return [Figure(grid.named(f"{role}-importance"), title, chart, caption, HIGHER_IN, grid.subject)]


def _topics(grid: Grid, role: str, cells: list[HeldOut], caption: str) -> list[Block]:
    columns = _columns(grid, cells, TOPICS, lambda row: row["topic"])
    found = [
        row
        for _, rows in columns
        for row in rows.values()
        if is_significant(row["q_value"]) and row["difference"]
    ]
    if not any(
        row["q_value"] is not None and row["difference"] for _, rows in columns for row in rows.values()
    ):
        return [f"With the {role} recipe, no difference in topic could be tested."]
    if not found:
        return [
            f"With the {role} recipe, no topic differs beyond noise. Smaller differences are not ruled out."
        ]
    found.sort(key=lambda row: -abs(row["difference"]))
    counts, most = Counter(row["topic"] for row in found), abs(found[0]["difference"])

    def cell(row: Topic | None) -> Cell:
        if row is None or row["difference"] is None:
            return Cell(MISSING)
        strength = row["difference"] / most if is_significant(row["q_value"]) else None
        return Cell(
            number(1000 * row["difference"], 2, signed=True), strength, f"q {p_value(row['q_value'])}"
        )

    lines = [
        (label(topic.replace("_", " ")), [cell(rows.get(topic)) for _, rows in columns])
        for topic, _ in counts.most_common(_SHOWN)
    ]
    chart = Heatmap([title for title, _ in columns], lines)
    caption = (
        f"Differences per 1,000 words, for {len(lines)} of the {len(counts)} topics that differ for some "
        f"model. Grey cells are within noise (q of 0.05 or more). {caption}"
    )
    title = f"Topics that differ, with the {role} recipe"
    return [Figure(grid.named(f"{role}-topics"), title, chart, caption, HIGHER_IN, grid.subject)]
