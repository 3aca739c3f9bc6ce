"""How close in meaning synthetic replies are to real ones, beside the baselines."""

from collections.abc import Sequence

from ringtrue.comparison.analyses.similarity import COSINES, Similarity
from ringtrue.core.words import counted, fixed, span
from ringtrue.report.charts import rows as charts
from ringtrue.report.charts.axis import Axis, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.charts.rows import BOX_CAPTION, BoxPlot, RowChart
from ringtrue.report.charts.shapes import INK, OBSERVED, SYNTHETIC
from ringtrue.report.page import Block, Table
from ringtrue.report.source import Source, dagger, optimised_note

_COMPARISONS = {
    "human_vs_synthetic": ("Synthetic and real reply to one message", INK),
    "human_vs_synthetic_random": ("A random synthetic and a random real post", INK),
    "human_random": ("Two random real posts", OBSERVED),
    "human_same_author": ("Two posts by one real person", OBSERVED),
    "human_same_parent": ("Two real people on one message", OBSERVED),
    "synthetic_random": ("Two random synthetic posts", SYNTHETIC),
    "synthetic_same_parent": ("Two simulated people on one message", SYNTHETIC),
    "synthetic_same_pair": ("Two samples of one synthetic reply", SYNTHETIC),
}
HUMAN_BASELINES = ("human_random", "human_same_author", "human_same_parent")
_FEW_PAIRS = 30
_LEGEND = (("Across sides", INK), ("Both observed", OBSERVED), ("Both synthetic", SYNTHETIC))


def similarity_chart(rows: Sequence[tuple[str | None, Similarity | None]]) -> RowChart | None:
    """A row without a label takes that of its comparison. A label without a row is a heading."""
    lines, values = [], [0.0]
    for name, row in rows:
        if row is None:
            lines.append(charts.Row(name or ""))
        elif row["median"] is not None:
            title, colour = _COMPARISONS[row["comparison"]]
            box = BoxPlot(row["p05"], row["q1"], row["median"], row["q3"], row["p95"], colour)
            pairs = counted(row["n"], "pair") if row["n"] else ""
            lines.append(charts.Row((name or title) + dagger(row), (box,), fixed(row["median"]), pairs))
            values += [row["p05"], row["median"], row["p95"]]
    return RowChart(Axis(ticks(values), "Cosine similarity", 0), lines) if len(values) > 1 else None


def blocks(source: Source) -> list[Block]:
    found = {row["comparison"]: row for row in source.rows(COSINES) if row["median"] is not None}
    rows = [found[name] for name in _COMPARISONS if name in found]
    chart = similarity_chart([(None, row) for row in rows])
    if chart is None:
        return []
    cells = [
        [
            _COMPARISONS[row["comparison"]][0],
            fixed(row["median"], 3),
            span(fixed(row["median_low"], 3), fixed(row["median_high"], 3)),
            span(fixed(row["q1"]), fixed(row["q3"])),
            fixed(row["n"], 0),
        ]
        for row in rows
    ]
    columns = ["Comparison", "Median", "95% interval", "Quartiles", "Pairs"]
    name = source.named("similarity")
    return [
        _opening(found),
        Figure(
            name, "Similarity in meaning", chart, BOX_CAPTION + optimised_note(rows), _LEGEND, source.subject
        ),
        Table(name, "Cosine similarities", columns, cells, folded=True, subject=source.subject),
    ]


def _median(row: Similarity) -> str:
    few = row["n"] and row["n"] < _FEW_PAIRS
    return fixed(row["median"]) + (f", on only {counted(row['n'], 'pair')}" if few else "")


def _opening(found: dict[str, Similarity]) -> str:
    medians = {name: _median(row) for name, row in found.items()}
    if "human_vs_synthetic" not in medians:
        return "No synthetic post is paired with a real one, so there are only baselines."
    text = f"The median cosine between a synthetic reply and the real one is {medians['human_vs_synthetic']}."
    if "human_same_parent" in medians:
        text += f" Two real people who answer the same message reach {medians['human_same_parent']}."
    if "human_random" in medians:
        text += f" Two real posts drawn at random reach {medians['human_random']}."
    return text
