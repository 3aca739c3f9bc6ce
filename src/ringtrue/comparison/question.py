"""What a question of the scorecard is, and how any is answered."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import FAILED, OTHER, Fault
from ringtrue.comparison.checks.check import CHECKS, FLATTERING
from ringtrue.comparison.closeness import Stock, brief, decide, distances_of, faults_of, summary
from ringtrue.comparison.corpus.alignment import ONE_SIDED
from ringtrue.comparison.rule import UNTESTED, Distance, Test
from ringtrue.comparison.statistic import Statistic, StatisticRow, compare
from ringtrue.core.record import Results
from ringtrue.core.schema import POOLED
from ringtrue.core.tables import Keys, Mark, Table, Text, list_cell
from ringtrue.core.words import counted, label, listed, sentence
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, UNDECIDED

MISSING, TOO_FEW = "missing input", "too little data"  # the reasons for `untested`
PASS, FAIL = "pass", "fail"  # with `undecided` and `untested`, how an outcome stands for the simulation
ANSWERS = {FAIL: "No", UNDECIDED: "Undecided", PASS: "Yes", UNTESTED: "Not tested"}  # the worst first
CLOSENESS = {EQUIVALENT: PASS, DIFFERENT: FAIL, UNDECIDED: UNDECIDED}
LARGE = 1  # standard deviations. To find no fault is no pass where one of this size could be missed
TELLING_ACCURACY = 0.7  # likewise, where an interval reaches beyond this
SIGHTED = "these replies were chosen with sight of the real ones"
IS_TESTED = pl.col("outcome") != UNTESTED


class VerdictRow(Keys):
    question: str
    outcome: Text
    sentence: Text
    optimised: Mark
    flags: Text  # the checks that flatter this source
    reason: Text  # what failed, or why nothing was tested
    place: Text  # the event or run that failed, where all posts together did not
    standing: Text  # `pass`, `fail`, `undecided` or `untested`, with one meaning for every question
    brief: Text  # the scorecard's line


VERDICTS = Table("verdicts", VerdictRow, by_event=False)


@dataclass(frozen=True)
class Verdict:
    outcome: str
    sentences: Sequence[str]
    failed: Sequence[Test] = ()  # the clearest first
    cause: str | None = None  # of an outcome that no test gave
    flags: Sequence[str] = ()  # beside the case's
    is_optimised: bool = False
    found: Found = field(default_factory=Found)
    brief: str = ""  # by default the first fault, or else the first sentence
    faults: Sequence[Fault] = ()  # the most telling first
    distances: Sequence[Distance] = ()  # what a change of the simulation may narrow
    doubt: str = ""  # why it is no pass if nothing failed, in words that follow "but"
    standing: str = ""  # where it is not the outcome's usual one

    @property
    def deciding(self) -> Test | None:
        return min(self.failed, key=lambda test: bool(test.place), default=None)

    @property
    def reason(self) -> str | None:
        if self.cause or not self.deciding:
            return self.cause or (TOO_FEW if self.outcome == UNTESTED else None)
        return self.deciding.aspect


@dataclass(frozen=True)
class Question:
    name: str
    words: str  # as the scorecard asks it, so that yes is good news
    # Says what a case lacks, and the flag that gives it. The question is then `untested`.
    needs: Callable[[Case], str | None] = lambda case: None
    flag: str = ""  # that most often gives what it needs
    # These alone make a question of closeness, with a table of its name.
    statistics: Callable[[Case], Iterable[Statistic]] | None = None
    decide: Callable[[Case], Verdict] | None = None  # in their place: code of its own, which fills `tables`
    tables: tuple[Table[Any], ...] = ()
    margins: Collection[str] = ()  # the statistics that `--margin` may name
    methods: str | Callable[[Results], Iterable[str]] = ""  # a text is used only if a source was tested
    cites: Mapping[str, str] = field(default_factory=dict)  # the words that cite a work -> its entry
    outcomes: Mapping[str, str] = field(default_factory=CLOSENESS.copy)  # each with its usual standing
    flattered: tuple[str, ...] = (EQUIVALENT,)  # the outcomes that a flagged check puts in doubt

    def __post_init__(self) -> None:
        object.__setattr__(self, "tables", self.tables or (Table(self.name, StatisticRow),))

    def answer(self, case: Case) -> Verdict:
        if lack := self.needs(case):
            return Verdict(UNTESTED, [lack], cause=MISSING, standing=UNTESTED)
        verdict = self.decide(case) if self.decide else self._close_enough(case)
        standing = verdict.standing or self.outcomes.get(verdict.outcome, UNTESTED)
        line = verdict.brief or next((each.sentence for each in verdict.faults if standing == FAIL), "")
        if standing == PASS and (doubt := next(_doubts(case, verdict), "")):
            standing, line = UNDECIDED, f"No fault was shown, but {doubt}."
        return replace(verdict, standing=standing, brief=line)

    def found(self, case: Case, verdict: Verdict) -> Found:
        cautions = _cautions(case, verdict) if verdict.outcome in self.flattered else ()
        row = case.posts.row(
            question=self.name,
            outcome=verdict.outcome,
            sentence=" ".join(filter(None, [*verdict.sentences, *cautions])),
            optimised=verdict.is_optimised,
            flags=list_cell([*case.flags, *verdict.flags]),
            reason=verdict.reason,
            place=str(verdict.deciding.place) if verdict.deciding and verdict.deciding.place else None,
            standing=verdict.standing,
            brief=verdict.brief or next(filter(None, verdict.sentences)),
        )
        return replace(verdict.found, rows={**verdict.found.rows, VERDICTS: [row]})

    def _close_enough(self, case: Case) -> Verdict:
        assert self.statistics
        compared = compare(case.posts, list(self.statistics(case)), case.settings)
        decision, (real, made) = decide(compared.pooled, compared.parts), case.posts.design.sizes.sum(axis=0)
        said = summary(decision, Stock.of(case.posts), f"{real:,} real and {counted(made, 'simulated post')}")
        return Verdict(
            decision.outcome,
            list(said),
            decision.failed,
            found=Found({self.tables[0]: compared.rows}),
            brief=brief(decision, "statistic"),
            faults=faults_of(decision, lambda _: replace(OTHER, name=self.name)),
            distances=distances_of(decision),
        )

    def methods_of(self, results: Results) -> Iterable[str]:
        if not isinstance(self.methods, str):
            return self.methods(results)
        return [self.methods] if self.methods and was_tested(results, self.name) else []


@dataclass(frozen=True)
class Answered:
    """A source with its verdicts, by the question's name."""

    case: Case
    verdicts: Mapping[str, Verdict]


@dataclass(frozen=True)
class Review:
    """Tables that are made from every source's verdicts."""

    tables: tuple[Table[Any], ...]
    compute: Callable[[Sequence[Answered]], Found]


def was_tested(results: Results, question: str) -> bool:
    return not results.tables[VERDICTS.name].filter(IS_TESTED, question=question).is_empty()


def among_them(cited: Mapping[str, str], statistics: Collection[str]) -> str:
    """For a methods sentence: the words that cite each statistic, of those that were tested."""
    names = listed([words for name, words in cited.items() if name in statistics])
    return f", among them {names}," if names else ""


def absent_events(case: Case) -> list[str]:
    lone = case.audit.counts.filter(source=case.posts.source, side="observed", status=ONE_SIDED)["event"]
    return [label(name, 32) for name in lone if name != POOLED]


def _doubts(case: Case, verdict: Verdict) -> Iterator[str]:
    """Why a good result is no evidence."""
    yield from (FLATTERING[name] for name in case.flags)
    if any(
        fault.cause == FAILED
        for row in case.checks.rows[CHECKS]
        for fault in row["faults"]
        if not fault.place
    ):
        yield "some of the posts are failed generations"
    if absent := absent_events(case):
        yield f"the source has no post in {listed(absent, 3, 'or')}"
    yield from (verdict.doubt,) if verdict.doubt else ()
    if case.posts.source in case.audit.oracles:
        yield SIGHTED


def _cautions(case: Case, verdict: Verdict) -> Iterator[str]:
    source = case.posts.source
    if verdict.outcome == EQUIVALENT and (names := absent_events(case)):
        yield f"This says nothing of {listed(names, 3, 'or')}, in which the source has no post."
    yield from (sentence(f"flagged for {name}: {FLATTERING[name]}") for name in case.flags)
    if source in case.audit.oracles:
        yield "This source is an oracle: its replies were chosen with sight of the real ones."
