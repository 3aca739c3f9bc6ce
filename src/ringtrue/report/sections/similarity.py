"""How close in meaning synthetic replies are to real ones, beside the baselines."""

from collections.abc import Iterator, Sequence

from ringtrue.comparison.analyses.similarity import COSINES, FIDELITY, Similarity
from ringtrue.core.words import counted, fixed, span
from ringtrue.report.charts import BOX_CAPTION, INK, OBSERVED, SYNTHETIC, Axis, BoxPlot, Row, RowChart, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.source import Source, dagger

Lines = Sequence[tuple[str | None, Similarity | None]]

_COMPARISONS = {
    FIDELITY: ("Real and synthetic reply to one message", INK),
    "human_vs_synthetic_random": ("A random real and a random synthetic post", INK),
    "human_random": ("Two random real posts", OBSERVED),
    "human_same_author": ("Two posts by one real person", OBSERVED),
    "human_same_parent": ("Two real people on one message", OBSERVED),
    "synthetic_random": ("Two random synthetic posts", SYNTHETIC),
    "synthetic_same_parent": ("Two simulated people on one message", SYNTHETIC),
    "synthetic_same_pair": ("Two samples of one synthetic reply", SYNTHETIC),
}
_SENTENCES = {
    FIDELITY: "The median cosine between a real reply and its synthetic one is {}.",
    "human_same_parent": "Two real people who answer the same message reach {}.",
    "human_random": "Two real posts drawn at random reach {}.",
}
_FEW_PAIRS = 30
_LEGEND = ("Across sides", INK), ("Both observed", OBSERVED), ("Both synthetic", SYNTHETIC)


def human_baselines(source: Source) -> Lines:
    return [(None, row) for row in source.rows(COSINES) if _COMPARISONS[row["comparison"]][1] == OBSERVED]


def similarity_figure(name: str, title: str, rows: Lines, caption: str = "") -> Figure:
    """A row without a label takes that of its comparison. A label without a row is a heading."""
    lines, values = [], [0.0]
    for own, row in rows:
        if row is None:
            lines.append(Row(own or ""))
        elif row["median"] is not None:
            usual, colour = _COMPARISONS[row["comparison"]]
            box = BoxPlot(row["p05"], row["q1"], row["median"], row["q3"], row["p95"], colour)
            pairs = counted(row["n"], "pair") if row["n"] else ""
            lines.append(Row((own or usual) + dagger(row), (box,), fixed(row["median"]), pairs))
            values += [row["p05"], row["median"], row["p95"]]
    chart = (
        RowChart(Axis(ticks(values, within=(-1, 1)), "Cosine similarity", 0), lines) if values[1:] else None
    )
    return Figure(name, title, chart, f"{caption} {BOX_CAPTION}".strip(), _LEGEND)


def blocks(source: Source) -> Iterator[Block]:
    found = {row["comparison"]: row for row in source.rows(COSINES) if row["median"] is not None}
    rows = [found[name] for name in _COMPARISONS if name in found]
    yield similarity_figure("similarity", "Similarity in meaning", [(None, row) for row in rows])
    if FIDELITY in found:
        yield " ".join(
            text.format(_median(found[name])) for name, text in _SENTENCES.items() if name in found
        )
    elif found:
        yield "No synthetic post is paired with a real one, so there are only baselines."
    yield on_one_message(source)
    cells = [
        {"Comparison": _COMPARISONS[row["comparison"]][0] + dagger(row), "Median": fixed(row["median"], 3)}
        | {"95% interval": span(fixed(row["median_low"], 3), fixed(row["median_high"], 3))}
        | {"Quartiles": span(fixed(row["q1"]), fixed(row["q3"])), "Pairs": fixed(row["n"], 0)}
        for row in rows
    ]
    yield PageTable("similarity", "Cosine similarities", cells, folded=True)


def on_one_message(source: Source) -> str:
    """How alike two agents answer, beside two people."""
    found = {row["comparison"]: row for row in source.rows(COSINES) if row["median"] is not None}
    if not (agents := found.get("synthetic_same_parent")) or not (people := found.get("human_same_parent")):
        return ""
    is_clear = None not in (low := agents["median_low"], high := people["median_high"]) and low > high
    return (
        f"In meaning, two real people who answer one message have a median cosine of {_median(people)}, "
        f"and two agents {_median(agents)}." + (" The agents answer clearly more alike." if is_clear else "")
    )


def _median(row: Similarity) -> str:
    few = row["n"] and row["n"] < _FEW_PAIRS
    return fixed(row["median"]) + (f", on only {counted(row['n'], 'pair')}" if few else "")
