"""The first screen, which the page, the notebook and the terminal share."""

from dataclasses import dataclass

import polars as pl

from ringtrue.core.record import AuditRecord, Results, by_reason
from ringtrue.core.schema import POOLED
from ringtrue.core.words import counted, listed, sentence
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.posts.text.language import ENGLISH, language
from ringtrue.report.charts import Histogram, RowChart
from ringtrue.report.differences import Difference, differences, remarks
from ringtrue.report.remarks import remark
from ringtrue.report.scorecard import Scorecard, scorecard
from ringtrue.report.sections.advice import Advice, advice
from ringtrue.report.sections.checks import Doubt, doubts
from ringtrue.report.sections.detection import accuracy_chart, verdict_chart
from ringtrue.report.sections.gaps import histograms
from ringtrue.report.sections.ranking import ranked_rows
from ringtrue.report.source import Source, kept_posts

_RANKED = 8
_DETAILED = 3  # sources. Of more, only the hardest to detect


@dataclass(frozen=True)
class LargestDifferences:
    source: str  # empty where the page has already named it
    differences: list[Difference]
    histograms: dict[str, Histogram]
    remarks: str


@dataclass(frozen=True)
class Overview:
    facts: list[str]
    notice: str | None
    scorecard: Scorecard
    advice: list[Advice]
    remark: str
    chart: RowChart | None  # of one source
    ranking: RowChart | None  # of several
    ranking_title: str
    largest: list[LargestDifferences]
    doubts: list[Doubt]
    no_doubts: str
    not_measured: list[tuple[str, str]]


def overview(results: Results, sources: list[Source]) -> Overview:
    first, record = sources[0], results.record
    several = len(sources) > 1
    # The baseline of a change is the simulation as it was.
    current = [each for each in sources if each.name != record["settings"].get("against")] or sources
    detailed = current if len(current) <= _DETAILED else current[:1]
    advised = [advice(source, named=several) for source in detailed]
    return Overview(
        facts=_facts(results, sources),
        notice=record["notice"],
        scorecard=scorecard(sources),
        advice=advised,
        remark=remark(sources),
        chart=None if several else verdict_chart(first),
        ranking=accuracy_chart(ranked_rows(sources[:_RANKED])) if several else None,
        ranking_title=f"The {_RANKED} hardest to detect"
        if len(sources) > _RANKED
        else "Hardest to detect first",
        largest=[largest(source, named=several) for source in detailed],
        doubts=doubts(sources, set() if several else advised[0].checks),
        no_doubts="Nothing beyond the findings above." if advised[0].checks else "No check was flagged.",
        not_measured=not_measured(record),
    )


def largest(source: Source, *, named: bool = False) -> LargestDifferences:
    drawn = histograms(source, 34)
    return LargestDifferences((source.title if named else ""), differences(source), drawn, remarks(source))


def _facts(results: Results, sources: list[Source]) -> list[str]:
    observed, synthetic = kept_posts(results)
    origin = sources[0].title if len(sources) == 1 else counted(len(sources), "source")
    origin = "" if origin == "synthetic" else f" from {origin}"
    facts = [counted(observed, "real post"), counted(synthetic, "simulated post") + origin]
    dropped = results.tables["counts"].filter(pl.col("status") != "kept", event=POOLED)
    if len(sources) == 1 and (count := dropped["posts"].sum()):
        facts.append(f"{count:,} more left out")
    if events := results.record["events"]:
        facts.append(counted(len(events), "event"))
    if (codes := results.record.get("languages", [ENGLISH.code])) != [ENGLISH.code]:
        facts.append(f"in {listed([language(code).name for code in codes], 4)}")
    if results.record["settings"]["protocol"] == "paper":
        facts.append("paper protocol")
    return facts


def not_measured(record: AuditRecord) -> list[tuple[str, str]]:
    reasons = by_reason(record["not_measured"]).items()
    return [(sentence(listed(list(map(in_a_sentence, names)), 10)), reason) for reason, names in reasons]
