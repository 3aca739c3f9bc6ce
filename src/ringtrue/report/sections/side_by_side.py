"""Several sources, or a study's models and recipes, on conversations, persons and groups."""

from collections.abc import Iterator, Sequence

from ringtrue.comparison.analyses.groups import GROUPS
from ringtrue.comparison.analyses.persons import PERSONS
from ringtrue.comparison.analyses.verdicts import VERDICTS
from ringtrue.comparison.conversations.tables import CONVERSATIONS
from ringtrue.comparison.groups.answer import DISTORTIONS
from ringtrue.comparison.persons.attribution import ATTRIBUTION
from ringtrue.core.words import percent
from ringtrue.report.charts import SYNTHETIC, Axis, PointRange, Row, RowChart, ticks
from ringtrue.report.page import Block, Figure, Table
from ringtrue.report.source import Source, flag_mark
from ringtrue.stats.equivalence import DIFFERENT

_UNTESTED = "not tested"


def blocks(named: Sequence[tuple[str, Source]]) -> Iterator[Block]:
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
    records = [{"Source": name} | _answers(source) for name, source in named]
    asked = [
        key
        for key in ("Conversations", "Persons", "Groups")
        if any(each[key] != _UNTESTED for each in records)
    ]
    shown = [{key: each[key] for key in ("Source", *asked)} for each in records] if asked else []
    caption = (
        "The counts are of the statistics, or the contrasts, that were tested. Fewer posts show fewer faults."
    )
    yield Table("societies", "Conversations, persons and groups", shown, caption, 1 + len(asked))


def _answers(source: Source) -> dict[str, str]:
    verdicts = {
        row["question"]: row for row in source.rows(VERDICTS) if row["outcome"] not in (None, "untested")
    }
    answers = {}
    for table, faults in ((CONVERSATIONS, (DIFFERENT,)), (PERSONS, ()), (GROUPS, DISTORTIONS)):
        answer = _UNTESTED
        if verdict := verdicts.get(table.name):
            answer = verdict["outcome"].replace("_", " ")
            outcomes = [dict(row).get("outcome") for row in source.rows(table)]  # type: ignore[misc]
            if found := sum(outcome in faults for outcome in outcomes):
                answer += f" ({found:,} of {sum(outcome != 'untested' for outcome in outcomes):,})"
            answer += flag_mark(verdict["flags"])
        answers[table.name.capitalize()] = answer
    return answers
