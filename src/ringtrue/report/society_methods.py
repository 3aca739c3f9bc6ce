"""The methods paragraph's sentences on conversations, persons and groups, and on the rule for verdicts."""

from collections.abc import Iterator

import polars as pl

from ringtrue.comparison.persons.attribution import ATTRIBUTION
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.record import AuditRecord, Findings
from ringtrue.core.settings import CHANCE
from ringtrue.core.words import label, listed

_IS_TESTED = pl.col("outcome") != UNTESTED
_CITED = {
    "structural_virality": "structural virality (Goel et al., 2016)",
    "style_matching": "style matching (Danescu-Niculescu-Mizil et al., 2011)",
}


def society_sentences(findings: Findings) -> Iterator[str]:
    tables = findings.tables
    tested = set(tables["verdicts"].filter(_IS_TESTED)["question"])
    if "conversations" in tested:
        statistics = set(tables["conversations"].filter(_IS_TESTED)["statistic"])
        cited = listed([words for name, words in _CITED.items() if name in statistics])
        among = f", among them {cited}," if cited else ""
        yield (
            f"Reply trees were built before any post was filtered out. Statistics of threads{among} were "
            "tested for equivalence with standard errors clustered by thread."
        )
    apart = tables["persons"].filter(statistic=ATTRIBUTION)["held_out"].fill_null("")
    if "persons" in tested and len(apart):
        others = {"thread": " from other threads", "parent": " that answer other messages"}
        which = next((words for kind, words in others.items() if apart.str.contains(kind).all()), "")
        yield (
            "To see whether simulated users are recognisable, a classifier of authors was trained on the "
            f"n-grams of real posts{which}, without names or signatures. Its accuracy above chance on "
            "synthetic posts that are no copies is given as a share of that on real posts, with authors as "
            "the unit (Fieller, 1954)."
        )
    groups = f"the groups of {label(findings.record['settings'].get('group') or 'authors')}"
    if len(tables["groups"].filter(_IS_TESTED)):
        yield f"Contrasts between {groups} were compared across the sides as differences in differences."
    if len(tables["group_shares"].filter(_IS_TESTED)):
        yield f"We compared the shares of posts that {groups} wrote."


def predates_rule(record: AuditRecord) -> bool:
    """A stored audit keeps its verdicts, and those of these releases were not adjusted."""
    return record["versions"]["ringtrue"] in ("0.1.0", "0.2.0")


def rule_sentences(findings: Findings) -> Iterator[str]:
    record = findings.record
    if predates_rule(record) or not len(findings.tables["verdicts"].filter(_IS_TESTED)):
        return
    has_runs = any("run" in kinds for kinds in record["clustered_by"].values())
    parts = [*(["event"] if len(record["events"]) > 1 else []), *(["run"] if has_runs else [])]
    where = f", on all posts and in each {listed(parts)} that was large enough," if parts else ""
    yield (
        f"A question was failed only where one of its tests{where} stood out at a false discovery rate of 5% "
        "over all of them (Benjamini and Hochberg, 1995)."
    )
    thresholds = findings.tables["detection"].filter(comparison="synthetic")["threshold"]
    if (thresholds > CHANCE).any():
        yield "Where related posts could not be held out, a failure had to exceed what they could explain."
