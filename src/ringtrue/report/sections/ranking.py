"""Several sources side by side: their ranking, and their answers to the other questions."""

from collections.abc import Iterator, Sequence

from ringtrue.comparison.analyses.ranking import RANKING, Rank
from ringtrue.comparison.analyses.similarity import COSINES, FIDELITY
from ringtrue.comparison.persons.attribution import ATTRIBUTION
from ringtrue.comparison.question import ANSWERS, VERDICTS, Question
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.comparison.questions.persons import PERSONS
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED
from ringtrue.core.settings import RELATION
from ringtrue.core.tables import is_listed
from ringtrue.core.words import MISSING, fixed, listed, percent
from ringtrue.report.charts import SYNTHETIC, Axis, PointRange, Row, RowChart, ticks
from ringtrue.report.charts.figure import Figure
from ringtrue.report.page import Block, PageTable
from ringtrue.report.sections.detection import accuracy_cells, accuracy_figure
from ringtrue.report.sections.gaps import gap_heatmap
from ringtrue.report.sections.similarity import human_baselines, similarity_figure
from ringtrue.report.source import Source, dagger, flag_mark
from ringtrue.stats.equivalence import EQUIVALENT, UNDECIDED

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

    shown, by_relation = sources[:_RANKED], ""
    if any(row["detector"] == RELATION for _, row in ranked(shown)):
        by_relation = (
            " A source flagged for relation has the accuracy of the detector that reads its messages."
        )
    yield accuracy_figure(
        "ranking",
        "Detector accuracy by source",
        ranked_rows(shown),
        f"Hardest to detect first.{first(_RANKED)}{by_relation}",
    )
    cells = [
        {"Rank": str(row["rank"]), "Source": source.marked_title + dagger(row)}
        | {
            "Tied with": listed(
                [other.title for other in sources if is_listed(other.name, row["tied_with"])], 4
            )
            or MISSING
        }
        | accuracy_cells(row)
        | {"Tested on": fixed(row["n"], 0), "Trained on": fixed(row["n_train"], 0)}
        for source, row in ranked(shown)
    ]
    caption = (
        "Sources are compared on samples of equal size, and on the messages that all of them answer where "
        "that is known. Two are tied when the difference between them is within noise. A source shares a "
        "rank if it is tied with the first source of that rank, and otherwise takes its place."
    )
    yield PageTable("ranking", "Ranking and ties", cells, caption, 3, folded=len(cells) > 4)
    yield gap_heatmap(
        "sources", "Gaps by source", [(each.title, each.gaps) for each in sources[:_MAPPED]], first(_MAPPED)
    )
    if paired := [
        (each.title, row) for each in shown for row in each.rows(COSINES) if row["comparison"] == FIDELITY
    ]:
        caption = f"Each source’s replies against the real ones, then real against real.{first(_RANKED)}"
        lines = [*paired, *human_baselines(sources[0])]
        yield similarity_figure("source-similarity", "Similarity in meaning by source", lines, caption)


_UNTESTED = "not tested"


def side_by_side(named: Sequence[tuple[str, Source]]) -> Iterator[Block]:
    lines, ends = [], [0.0, 1.0]
    for name, source in named:
        for row in source.rows(PERSONS):
            if row["statistic"] == ATTRIBUTION and row["retained"] is not None:
                mark = PointRange(row["retained"], row["retained_low"], row["retained_high"], SYNTHETIC)
                lines.append(Row(name, (mark,), percent(row["retained"])))
                ends += [row["retained"]]
    chart = RowChart(
        Axis(ticks(ends), "Share retained of what makes a person recognisable", 0, percent), lines
    )
    caption = "100% is as recognisable as people’s own posts. Lines are 95% intervals, cut at the edges."
    yield Figure("retained", "Persons, side by side", chart if lines else None, caption)
    columns = {
        each.name.capitalize(): [_answer(each, source) for _, source in named] for each in QUESTIONS[2:]
    }
    asked = {title: answers for title, answers in columns.items() if set(answers) != {_UNTESTED}}
    shown = [
        {"Source": name} | {title: answers[place] for title, answers in asked.items()}
        for place, (name, _) in enumerate(named if asked else ())
    ]
    caption = (
        "Yes is good news. The counts are of the failed among the tested statistics. Fewer posts show "
        "fewer faults."
    )
    yield PageTable("societies", "The other questions", shown, caption, 1 + len(asked))


def _answer(question: Question, source: Source) -> str:
    verdict = next((row for row in source.rows(VERDICTS) if row["question"] == question.name), None)
    if not verdict or verdict["outcome"] in (None, UNTESTED):
        return _UNTESTED
    tested = [
        own for row in source.rows(question.tables[0]) if (own := row.get("outcome")) not in (None, UNTESTED)
    ]
    failed = sum(outcome not in (EQUIVALENT, UNDECIDED, NOT_SHOWN) for outcome in tested)
    count = f" ({failed:,} of {len(tested):,})" if failed else ""
    standing = verdict["standing"] or question.outcomes.get(verdict["outcome"], UNDECIDED)
    return ANSWERS[standing].lower() + count + flag_mark(verdict["flags"])
