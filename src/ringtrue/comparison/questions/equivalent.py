"""Whether a source is close enough: each gap against a margin."""

from collections.abc import Iterator
from dataclasses import replace

from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.closeness import (
    Decision,
    Stock,
    advise,
    brief,
    decide,
    distances_of,
    faults_of,
    labels,
    spread_distances,
)
from ringtrue.comparison.corpus.sides import MAX_RUNS, MIN_RUN_POSTS, Comparison
from ringtrue.comparison.question import IS_TESTED, Question, Verdict
from ringtrue.comparison.questions.measure_faults import cause_of, with_aim
from ringtrue.comparison.rule import UNTESTED
from ringtrue.comparison.statistic import Statistic, compare
from ringtrue.core.record import Results
from ringtrue.core.settings import AuditSettings, is_meant
from ringtrue.core.tables import Count, Keys, Mark, Number, Table, Text
from ringtrue.core.words import counted, listed, plain
from ringtrue.measures.catalogue import in_a_sentence
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, SPREAD, TAIL, UNDECIDED


class Closeness(Keys):
    measure: str
    effect: Number  # synthetic less observed, in the observed side's standard deviations
    effect_low90: Number
    effect_high90: Number
    margin: Number
    outcome: Text
    smallest_margin: Number
    spread: Number
    spread_low90: Number
    spread_high90: Number
    spread_outcome: Text
    posts_needed: Count  # only where more posts alone would do; otherwise see the last columns
    focus: Mark  # the verdict rests on it
    optimised: Mark
    note: Text
    authors_needed: Count
    parents_needed: Count
    threads_needed: Count
    runs_needed: Count


EQUIVALENCE = Table("equivalence", Closeness)
_CITES = {
    "Lakens, 2017": (
        "Lakens, D. (2017). Equivalence tests: A practical primer for t tests, correlations, and meta- "
        "analyses. Social Psychological and Personality Science, 8(4), 355–362."
    ),
}


def _statistics(case: Case) -> Iterator[Statistic]:
    for name, values in case.audit.corpus.measured.values.items():
        levels = {row["event"]: row for row in case.gaps.rows[GAPS] if row["measure"] == name}
        yield Statistic(
            name, in_a_sentence(name), values, is_optimised=case.posts.is_optimised(name), levels=levels
        )


def _decide(case: Case) -> Verdict:
    settings, posts = case.settings, case.posts.event_sample(case.settings.event_sample)
    compared, stock = compare(posts, list(_statistics(case)), settings), Stock.of(posts)
    for row in compared.rows:
        row |= {"measure": row["statistic"], "focus": settings.is_focus(row["statistic"])}
    # The measures in focus are tested among themselves, so that the others cost them nothing.
    decision, others = (
        decide([row for row in compared.pooled if row["focus"] == each], compared.parts)
        for each in (True, False)
    )
    advice = "" if decision.failed else advise(decision, stock)
    for each in (others, *([decision] if decision.failed else [])):
        advise(replace(each, rows=each.having(UNDECIDED)), stock)
    faults = [with_aim(fault, posts) for each in (decision, others) for fault in faults_of(each, cause_of)]
    return Verdict(
        decision.outcome,
        list(_sentences(decision, advice, settings)),
        decision.failed,
        is_optimised=any(row["optimised"] for row in decision.rows),
        found=Found({EQUIVALENCE: compared.rows}, list(_run_notes(posts))),
        brief=_brief(decision),
        distances=[*distances_of(decision), *distances_of(others), *spread_distances(decision)],
        faults=sorted(faults, key=lambda each: (bool(each.place), each.about != "word_count")),
    )


def _brief(decision: Decision) -> str:
    off = [row for row in decision.rows if DIFFERENT in (row["outcome"], row.get("spread_outcome"))]
    if not decision.failed:
        return brief(decision, "measure")
    names = list(dict.fromkeys(fault.row["label"] for fault in faults_of(decision, cause_of)))
    where = f" in {decision.failed[0].place}" if all(test.place for test in decision.failed) else ""
    return (
        f"Of {counted(len(decision.tested), 'measure')}, {len(off):,} {'are' if len(off) > 1 else 'is'} too "
        f"far off{where}: {listed(names, 4)}."
    )


def _run_notes(posts: Comparison) -> Iterator[str]:
    if posts.n_runs > 1:
        yield f"The source {posts.source!r} has {posts.n_runs:,} runs, and intervals allow for how they vary."
    if posts.n_runs > max(len(posts.runs), 1):
        yield (
            f"Of the runs of {posts.source!r}, {len(posts.runs) or 'none'} were also judged alone. That is "
            f"done for the {MAX_RUNS} largest with at least {MIN_RUN_POSTS} posts."
        )


def _sentences(decision: Decision, advice: str, settings: AuditSettings) -> Iterator[str]:
    rows = decision.rows
    if not (tested := decision.tested) and not decision.failed:
        yield "Whether the posts are close enough could not be tested on any measure."
        causes = [row["note"] for row in rows if row["note"] and row["varies"]]
        yield next(iter(causes), "Too few observed posts vary in them." if rows else "")
        return
    margins = {row["margin"] for row in tested}
    margin = f"{plain(margins.pop())} standard deviations" if len(margins) == 1 else "their margins"
    inside, outside, open_ = map(decision.having, (EQUIVALENT, DIFFERENT, UNDECIDED))
    where = " overall or in an event or run" if decision.needs_places else ""
    parts = [f"within {margin} of the real one for {len(inside):,}"] if inside else []
    if outside:
        beyond = "further away" if inside else f"further than {margin} from the real one"
        parts.append(f"{beyond}{where} for {len(outside):,} ({labels(outside)})")
    if open_:
        parts.append(
            f"undecided for {len(open_):,} ({labels(open_)})"
            if parts
            else f"not shown to be within {margin} for any"
        )
    yield f"Of {counted(len(tested), 'measure')} tested against a margin, the mean is {listed(parts)}."
    yield from (each.sentence for each in faults_of(decision, cause_of)[:2] if not each.place)
    yield from decision.details()
    yield advice
    unknown = sum(row["spread_outcome"] != EQUIVALENT for row in inside)
    if unknown and decision.outcome == EQUIVALENT:
        yield f"For {unknown:,} of them, an equal spread was not shown."
    absent = [name for name in settings.focus if not any(is_meant(name, row["measure"]) for row in rows)]
    if names := [*(row["label"] for row in decision.having(UNTESTED)), *map(in_a_sentence, absent)]:
        yield f"Not tested: {listed(names, 8)}."


def _methods(results: Results) -> Iterator[str]:
    tested = results.tables["equivalence"].filter("focus", IS_TESTED)
    names = list(map(in_a_sentence, tested["measure"].unique(maintain_order=True)))
    focus = f" in {listed(names, 20)}" if results.record["settings"].get("focus") else ""
    if margins := list(map(plain, tested["margin"].drop_nulls().unique().sort())):
        yield (
            f"Equivalence of means{focus} was tested by two one-sided tests at 5%, within "
            f"{listed(margins, conjunction='or')} standard deviations of the observed posts (Lakens, 2017)."
        )
    if not results.predates_rule and (tested["spread_outcome"] != UNTESTED).any():
        yield (
            f"Standard deviations were compared within a ratio of {SPREAD[0]} to {SPREAD[1]}, with the outer "
            f"{plain(100 * TAIL)}% of values at each end pulled in."
        )


QUESTION = Question(
    "equivalent",
    "Are they close enough?",
    decide=_decide,
    tables=(EQUIVALENCE,),
    methods=_methods,
    cites=_CITES,
)
