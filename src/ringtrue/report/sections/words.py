"""The words that each side favours, and how varied they are."""

from collections.abc import Iterator

from ringtrue.comparison.analyses.checks import DIVERSITY
from ringtrue.comparison.analyses.markers import MARKERS, SHARED_MARKERS, Marker
from ringtrue.core.schema import POOLED
from ringtrue.core.words import fixed, label, number, percent
from ringtrue.report.charts import SIDE_COLOURS, Axis, Bar, Panel, Panels, Row, RowChart, ticks
from ringtrue.report.page import Block, Figure, Table
from ringtrue.report.source import Source, dagger

_SHOWN = 15
_Z = 3  # among thousands of terms, many pass 2 by chance
_DIVERSITY = {
    "distinct_1": "Share of distinct words",
    "distinct_2": "Share of distinct bigrams",
    "distinct_3": "Share of distinct trigrams",
    "compression_ratio": "Compression ratio",
}


def blocks(source: Source) -> Iterator[Block]:
    if SHARED_MARKERS in source.findings.record["notes"]:
        yield SHARED_MARKERS
    yield marker_figure(source, "markers", "Words that mark each side", POOLED, _SHOWN)
    cells = [
        {"Term": label(row["term"]) + dagger(row), "More in": row["higher_in"]}
        | {
            "Observed posts": percent(row["share_observed"]),
            "Synthetic posts": percent(row["share_synthetic"]),
        }
        | {
            "TF-IDF difference": fixed(row["tfidf_difference"], 3, signed=True),
            "z": fixed(row["z"], 1, signed=True),
        }
        for side in _markers(source, POOLED, _SHOWN).values()
        for row in side
    ]
    yield Table("markers", "How many posts use each word", cells, text_columns=2, folded=True)
    cells = [
        {"Statistic": _DIVERSITY[row["statistic"]] + dagger(row), "Observed": number(row["observed"])}
        | {"Synthetic": number(row["synthetic"]), "Words a side": fixed(row["n"], 0)}
        for row in source.rows(DIVERSITY)
    ]
    yield Table(
        "diversity", "Variety across posts", cells, "On equal samples. Repetitive text compresses further."
    )


def _markers(source: Source, event: str, limit: int) -> dict[str, list[Marker]]:
    rows = [row for row in source.rows(MARKERS, event) if row["tfidf_difference"] and row["term"]]
    rows.sort(key=lambda row: -abs(row["tfidf_difference"]))
    sides = {side: [row for row in rows if row["higher_in"] == side][:limit] for side in SIDE_COLOURS}
    return {side: own for side, own in sides.items() if own}


def marker_figure(source: Source, name: str, title: str, event: str, limit: int) -> Figure:
    sides = _markers(source, event, limit)
    largest = [abs(own[0]["tfidf_difference"]) for own in sides.values()]
    axis = Axis(ticks([0, *largest], 3), "Difference in mean TF-IDF", 0)
    panels = [
        Panel(f"More in {side} posts", RowChart(axis, list(map(_marker, own)))) for side, own in sides.items()
    ]
    caption = f"On the right is the log-odds z-score. Pale bars, with a score under {_Z}, may be noise."
    return Figure(name, title, Panels(panels, 2) if panels else None, caption)


def _marker(row: Marker) -> Row:
    colour, is_faint = SIDE_COLOURS[row["higher_in"]], abs(row["z"] or 0) < _Z
    bar = Bar(abs(row["tfidf_difference"]), colour, is_faint)
    return Row(label(row["term"], 28) + dagger(row), (bar,), fixed(row["z"], 1, signed=True))
