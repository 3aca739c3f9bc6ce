"""Whether a simulation holds to the end of a run, and from one run to the next."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.question import IS_TESTED, Question, Verdict
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, Test, adjusted
from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.course import FEWEST, STOCK_PHRASE, Course, words_for
from ringtrue.comparison.society.drift import BREAK, DRIFT, TREND, Series, series_of
from ringtrue.comparison.society.runs import RUNS, standing_out
from ringtrue.core.record import Findings
from ringtrue.core.words import alike, counted, fixed, listed, sentence
from ringtrue.stats.significance import is_significant

UNSTABLE = "unstable"
DRIFTS, STANDS_OUT = "drift", "run"  # the reasons
_SAID = 3


def _needs(case: Case) -> str | None:
    if case.posts.runs or Activity(case).is_timed[1]:
        return None
    return "It needs times or whole steps on the simulated side, or several runs (--time, --run, --as-runs)."


def _decide(case: Case) -> Verdict:
    course = Course(Activity(case))
    if case.posts.design.sizes[:, 0].sum() < FEWEST:
        return Verdict(UNTESTED, [f"It needs {FEWEST} real posts to show how much they change."])
    series = series_of(course)
    drifts = [Test(row, DRIFTS, row["p_value"], each.place) for each in series for row in each.tested()]
    runs = [replace(test, aspect=STANDS_OUT) for test in standing_out(course)]
    for test in runs:
        test.row["outcome"] = UNTESTED
    families = [test for test in drifts if not test.place], [test for test in drifts if test.place], runs
    if not (tests := adjusted(*filter(None, families))):
        return Verdict(
            UNTESTED, [f"It needs a run of {FEWEST} posts at more than one time, or several runs."]
        )
    for test in tests:
        test.row.update(q_value=test.q_value, outcome=UNSTABLE if is_significant(test.q_value) else NOT_SHOWN)
    failed = [test for test in tests if test.row["outcome"] == UNSTABLE]
    on_drift = list(_on_drift([test for test in failed if test.aspect == DRIFTS], series))
    on_runs = list(_on_runs([test for test in failed if test.aspect == STANDS_OUT], course))
    said = (
        [*on_drift, *on_runs]
        if not failed or any(test.aspect == DRIFTS for test in failed)
        else [*on_runs, *on_drift]
    )
    rows = {
        DRIFT: [row for test in drifts for row in test.row["series"].rows(test.row)],
        RUNS: [test.row for test in runs],
    }
    return Verdict(
        UNSTABLE if failed else NOT_SHOWN, said, failed, found=Found(rows, list(_notes(course, series)))
    )


def _on_drift(failed: list[Test], series: list[Series]) -> Iterator[str]:
    if not series:
        yield f"Change through a run was not tested: it needs a run of {FEWEST} posts with times or steps."
        return
    if not failed:
        count = len(series[0].course.measures)
        trends = [each for each in map(series[0].trend, range(count)) if np.isfinite(each.value)]
        if trends:
            yield f"None of {counted(len(trends), 'measure')} was shown to drift more than among real people."
            reach = np.median([each.reach(0.99) for each in trends]) + series[
                0
            ].course.activity.case.settings.margin_of("")
            yield f"A change of {fixed(reach, 1)} standard deviations over the run could well be missed."
        return
    clearest: dict[str, Test] = {}
    for test in sorted(failed, key=lambda test: (bool(test.place), test.q_value, -abs(test.row["change"]))):
        clearest.setdefault(test.row["measure"], test)
    yield f"Over the run, {counted(len(clearest), 'measure')} changed more than among real people."
    yield from map(_described, list(clearest.values())[:_SAID])
    if rest := list(map(words_for, clearest))[_SAID:]:
        yield f"So did {listed(rest, 5)}."


def _described(test: Test) -> str:
    row, where = test.row, f"in {test.place}, " if test.place else ""
    (before, after), start = alike(row["before"], row["after"]), row["series"].starts[row["since"] - 1]
    moved = (
        f"{where}{words_for(row['measure'])} {'rose' if row['after'] > row['before'] else 'fell'} from "
        f"{before}"
    )
    if row["shape"] == TREND:
        return sentence(f"{moved} at the start to {after} at the end, mostly from about {start} on")
    return sentence(
        f"{moved} to {after}{'' if row['shape'] == BREAK else ' for a while,'} from about {start} on"
    )


def _on_runs(failed: list[Test], course: Course) -> Iterator[str]:
    if (count := len(course.runs)) < 2:
        yield "With one run, it is not known whether another would be the same."
    elif not failed:
        yield f"None of {count:,} runs was shown to stand out."
    else:
        top = max(
            failed,
            key=lambda test: (
                test.row["measure"] == STOCK_PHRASE,
                abs(test.row.get("effect", 0)),
                test.row["synthetic"],
            ),
        )
        own, typical = alike(top.row["synthetic"], top.row["typical"])
        other = "in the other run" if count == 2 else "in the typical run"
        yield (
            f"Of {count:,} runs, {top.place} stands out in {words_for(top.row['measure'])}: {own}, against "
            f"{typical} {other}."
        )
        rest = [str(place) for place in dict.fromkeys(test.place for test in failed) if place != top.place]
        if rest and count > 2:
            yield f"So {'does' if len(rest) == 1 else 'do'} {listed(rest, 4)}, in that or another measure."


def _notes(course: Course, series: list[Series]) -> Iterator[str]:
    activity, source = course.activity, course.activity.posts.source
    followed, made = np.count_nonzero(~course.is_real), np.count_nonzero(activity.synthetic)
    if followed < made:
        yield (
            f"Stability follows {followed:,} of the {made:,} posts of {source!r}: long runs are thinned "
            "evenly, "
            "and posts without a time and the smallest runs are left out."
        )
    if series and not activity.is_timed[0]:
        yield "The real posts have no times, so drift was set against their variation from thread to thread."


def _methods(findings: Findings) -> Iterator[str]:
    if len(findings.tables[DRIFT.name].filter(IS_TESTED)):
        yield (
            "Each measure was followed through the tenths of a run, and tested for a trend, a break and an "
            "episode against the variation within stretches of real posts."
        )
    if len(findings.tables[RUNS.name].filter(IS_TESTED)):
        yield "Each run’s means were compared with the other runs’."


QUESTION = Question(
    "stability",
    "Does it drift through a run, or differ between runs?",
    needs=_needs,
    decide=_decide,
    tables=(DRIFT, RUNS),
    methods=_methods,
    outcomes={UNSTABLE: "Yes", NOT_SHOWN: "Not shown"},
    flattered=(),
)
