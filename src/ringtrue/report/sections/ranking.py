"""Several sources side by side."""

from ringtrue.comparison.analyses.ranking import RANKING, Rank
from ringtrue.comparison.analyses.similarity import COSINES
from ringtrue.core.words import MISSING, fixed, listed, percent, uncertainty
from ringtrue.report.charts.figure import HIGHER_IN, Figure
from ringtrue.report.charts.rows import BOX_CAPTION, RowChart
from ringtrue.report.page import Block, Table
from ringtrue.report.sections.detection import accuracy_chart
from ringtrue.report.sections.gaps import HEATMAP_CAPTION, gap_heatmap
from ringtrue.report.sections.similarity import HUMAN_BASELINES, similarity_chart
from ringtrue.report.source import Source, dagger, is_tied, optimised_note

_RANKED = 60
_MAPPED = 24


def ranking_chart(sources: list[Source]) -> RowChart | None:
    return accuracy_chart(
        (f"{row['rank']}.\N{NO-BREAK SPACE}{source.marked_title}", row) for source, row in _ranked(sources)
    )


def blocks(sources: list[Source]) -> list[Block]:
    parts: list[Block] = []
    ranked = _ranked(sources[:_RANKED])
    if chart := ranking_chart(sources[:_RANKED]):
        by_seed = all(row["accuracy_low"] is None for _, row in ranked)
        spread = "one standard deviation over seeds" if by_seed else "95% intervals"
        caption = f"Hardest to detect first. Lines are {spread}." + _first(_RANKED, sources)
        caption += optimised_note([row for _, row in ranked])
        parts += [
            Figure("ranking", "Detector accuracy by source", chart, caption),
            "Sources are compared on samples of equal size, and on the messages that all of them answer "
            "where that is known. Two are tied when the difference between them is within noise. A source "
            "shares a rank if it is tied with the first source of that rank, and otherwise takes its place.",
            _table(ranked, sources),
        ]
    columns = [(source.title, source.gaps) for source in sources[:_MAPPED]]
    if heatmap := gap_heatmap(columns):
        caption = HEATMAP_CAPTION + _first(_MAPPED, sources)
        caption += optimised_note([row for _, rows in columns for row in rows])
        parts.append(Figure("sources", "Gaps by source", heatmap, caption, HIGHER_IN))
    return parts + _similarities(sources)


def _similarities(sources: list[Source]) -> list[Block]:
    paired = [
        (source.title, row)
        for source in sources[:_RANKED]
        for row in source.rows(COSINES)
        if row["comparison"] == "human_vs_synthetic"
    ]
    human = [row for row in sources[0].rows(COSINES) if row["comparison"] in HUMAN_BASELINES]
    chart = similarity_chart([*paired, *((None, row) for row in human)]) if paired else None
    if chart is None:
        return []
    caption = f"Each source’s replies against the real ones, then real against real. {BOX_CAPTION}"
    caption += _first(_RANKED, sources) + optimised_note([row for _, row in paired])
    return [Figure("source-similarity", "Similarity in meaning by source", chart, caption)]


def _ranked(sources: list[Source]) -> list[tuple[Source, Rank]]:
    return [(source, row) for source in sources for row in source.rows(RANKING) if row["rank"] is not None]


def _first(limit: int, sources: list[Source]) -> str:
    return f" The first {limit} of {len(sources):,} sources are shown." if len(sources) > limit else ""


def _table(ranked: list[tuple[Source, Rank]], sources: list[Source]) -> Table:
    rows = [
        [
            str(row["rank"]),
            source.marked_title + dagger(row),
            listed([other.title for other in sources if is_tied(row, other)], 4) or MISSING,
            percent(row["accuracy"]),
            uncertainty(row) or MISSING,
            fixed(row["n"], 0),
            fixed(row["n_train"], 0),
        ]
        for source, row in ranked
    ]
    columns = ["Rank", "Source", "Tied with", "Accuracy", "Uncertainty", "Tested on", "Trained on"]
    caption = optimised_note([row for _, row in ranked]).strip()
    return Table("ranking", "Ranking and ties", columns, rows, caption, 3, folded=len(rows) > 4)
