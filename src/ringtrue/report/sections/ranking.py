"""Several sources side by side."""

from collections.abc import Iterator

from ringtrue.comparison.analyses.ranking import RANKING, Rank
from ringtrue.comparison.analyses.similarity import COSINES, FIDELITY
from ringtrue.core.words import MISSING, fixed, listed
from ringtrue.report.page import Block, Table
from ringtrue.report.sections.detection import accuracy_cells, accuracy_figure
from ringtrue.report.sections.gaps import gap_heatmap
from ringtrue.report.sections.similarity import human_baselines, similarity_figure
from ringtrue.report.source import Source, dagger, is_tied

_RANKED = 60
_MAPPED = 24


def ranked_rows(sources: list[Source]) -> list[tuple[str, Rank]]:
    return [
        (f"{row['rank']}.\N{NO-BREAK SPACE}{source.marked_title}", row) for source, row in ranked(sources)
    ]


def ranked(sources: list[Source]) -> list[tuple[Source, Rank]]:
    return [(source, row) for source in sources for row in source.rows(RANKING) if row["rank"] is not None]


def blocks(sources: list[Source]) -> Iterator[Block]:
    def first(limit: int) -> str:
        return f" The first {limit} of {len(sources):,} sources are shown." if len(sources) > limit else ""

    shown = sources[:_RANKED]
    yield accuracy_figure(
        "ranking",
        "Detector accuracy by source",
        ranked_rows(shown),
        f"Hardest to detect first.{first(_RANKED)}",
    )
    cells = [
        {"Rank": str(row["rank"]), "Source": source.marked_title + dagger(row)}
        | {"Tied with": listed([other.title for other in sources if is_tied(row, other)], 4) or MISSING}
        | accuracy_cells(row)
        | {"Tested on": fixed(row["n"], 0), "Trained on": fixed(row["n_train"], 0)}
        for source, row in ranked(shown)
    ]
    caption = (
        "Sources are compared on samples of equal size, and on the messages that all of them answer where "
        "that is known. Two are tied when the difference between them is within noise. A source shares a "
        "rank if it is tied with the first source of that rank, and otherwise takes its place."
    )
    yield Table("ranking", "Ranking and ties", cells, caption, 3, folded=len(cells) > 4)
    yield gap_heatmap(
        "sources", "Gaps by source", [(each.title, each.gaps) for each in sources[:_MAPPED]], first(_MAPPED)
    )
    if paired := [
        (each.title, row) for each in shown for row in each.rows(COSINES) if row["comparison"] == FIDELITY
    ]:
        caption = f"Each source’s replies against the real ones, then real against real.{first(_RANKED)}"
        lines = [*paired, *human_baselines(sources[0])]
        yield similarity_figure("source-similarity", "Similarity in meaning by source", lines, caption)
