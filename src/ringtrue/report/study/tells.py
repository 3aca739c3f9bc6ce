"""Which measures and topics give each model's replies away."""

from collections import Counter
from collections.abc import Iterator

from ringtrue.comparison.analyses.importance import IMPORTANCE, Importance
from ringtrue.comparison.analyses.topics import TOPICS
from ringtrue.core.words import MISSING, fixed, listed, percent
from ringtrue.report.charts import HIGHER_IN, Heatmap, TintedCell
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block
from ringtrue.report.sections.detection import forest_caption
from ringtrue.report.sections.words import topic_cell, topic_title
from ringtrue.report.source import Source, dagger, measure_label
from ringtrue.report.study.grid import Grid, recipe_title
from ringtrue.stats.significance import is_significant

_SHOWN = 10


def blocks(grid: Grid) -> Iterator[Block]:
    has_choice = len({row["recipe"] for row in grid.cells}) > 1
    for role in ("reference", "best") if has_choice else ("reference",):
        if cells := grid.plain(role):
            recipes = "; ".join(f"{grid.title(cell['model'])}: {recipe_title(cell)}" for cell in cells)
            sources = {grid.title(cell["model"]): grid.sources[cell["source"]] for cell in cells}
            yield _importance(sources, role, f"On all authors. {recipes}.")
            yield _topics(sources, role, f"On all authors. {recipes}.")


def _importance(sources: dict[str, Source], role: str, caption: str) -> Figure:
    columns = {
        title: {row["measure"]: row for row in each.rows(IMPORTANCE) if row["impurity"] is not None}
        for title, each in sources.items()
    }
    rows = [row for own in columns.values() for row in own.values()]
    totals = {
        row["measure"]: sum(each["impurity"] for each in rows if each["measure"] == row["measure"])
        for row in rows
    }
    most = max((row["impurity"] for row in rows), default=0)

    def cell(row: Importance | None) -> TintedCell:
        if row is None or not most:
            return TintedCell(MISSING)
        sign = {"synthetic": 1, "observed": -1}.get(row["higher_in"])
        return TintedCell(
            fixed(row["impurity"]) + dagger(row), sign * row["impurity"] / most if sign else None
        )

    names = sorted(totals, key=lambda measure: -totals[measure])[:_SHOWN]
    lines = [(measure_label(name), [cell(own.get(name)) for own in columns.values()]) for name in names]
    accuracies = {
        f"{percent(row['accuracy'])} for {title}": None
        for title, own in columns.items()
        for row in own.values()
    }
    caption = f"A random forest’s mean decrease in impurity. {caption} "
    caption += forest_caption(listed(list(accuracies), 20), totals)
    title, chart = (
        f"Which measures give each model away, with the {role} recipe",
        Heatmap(list(columns), lines),
    )
    return Figure(f"{role}-importance", title, chart if most else None, caption, HIGHER_IN)


def _topics(sources: dict[str, Source], role: str, caption: str) -> Block:
    if not (sources := {title: each for title, each in sources.items() if each.rows(TOPICS)}):
        return ""  # the replies are not in English
    columns = [{row["topic"]: row for row in each.rows(TOPICS)} for each in sources.values()]
    tested = [
        row for own in columns for row in own.values() if row["q_value"] is not None and row["difference"]
    ]
    found = sorted(
        (row for row in tested if is_significant(row["q_value"])), key=lambda row: -abs(row["difference"])
    )
    if not found:
        nothing = "no topic differs beyond noise. Smaller differences are not ruled out."
        return f"With the {role} recipe, {nothing if tested else 'no difference in topic could be tested.'}"
    counts, most = Counter(row["topic"] for row in found), abs(found[0]["difference"])
    lines = [
        (topic_title(name), [topic_cell(own[name], None, most) for own in columns])
        for name, _ in counts.most_common(_SHOWN)
    ]
    caption = (
        f"Differences per 1,000 words, for {len(lines)} of the {len(counts)} topics that differ for some "
        f"model. Grey cells are within noise or untested. {caption}"
    )
    chart = Heatmap(list(sources), lines)
    return Figure(f"{role}-topics", f"Topics that differ, with the {role} recipe", chart, caption, HIGHER_IN)
