"""Whether a simulation holds to the end of a run, and from one run to the next."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison import causes
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import Fault
from ringtrue.comparison.question import FAIL, IS_TESTED, LARGE, PASS, Question, Verdict
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, Distance, Test, adjusted
from ringtrue.comparison.society.activity import Activity
from ringtrue.comparison.society.course import FEWEST, REPETITION, STOCK_PHRASE, Course, mean_of, words_for
from ringtrue.comparison.society.drift import BREAK, DRIFT, TREND, Series, series_of
from ringtrue.comparison.society.runs import RUNS, standing_out
from ringtrue.comparison.wording import COUNTED, placed
from ringtrue.core.record import Results
from ringtrue.core.words import alike, counted, fixed, listed
from ringtrue.stats.significance import is_significant

UNSTABLE = "unstable"
DRIFTS, STANDS_OUT = "drift", "run"  # the reasons
_SAID = 3
_ROOTS = REPETITION, "word_count"
_ONE_RUN = " Another run might differ."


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
    tried = [
        *(["drift through the run"] if series else []),
        *([f"odd one among {len(course.runs):,} runs"] if runs else []),
    ]
    reach = _reach(series[0]) if series else 0
    return Verdict(
        UNSTABLE if failed else NOT_SHOWN,
        said,
        failed,
        found=Found(rows, list(_notes(course, series))),
        brief="" if failed else f"No {' and no '.join(tried)} was found.{'' if runs else _ONE_RUN}",
        faults=_faults(failed, len(course.runs)),
        distances=[
            Distance(
                name, f"the drift of {words_for(name)}", each.trend(place), case.settings.margin_of(name)
            )
            for each in series[:1]
            for place, name in enumerate(course.measures)
        ],
        doubt=f"a drift of {fixed(reach, 1)} standard deviations could be missed" if reach > LARGE else "",
    )


def _reach(series: Series) -> float:
    """The change over a run that would usually be found."""
    trends = (series.trend(each) for each in range(len(series.course.measures)))
    reaches = [each.reach(0.99) for each in trends if np.isfinite(each.value)]
    return float(np.median(reaches or np.inf)) + series.course.activity.case.settings.margin_of("")


def _faults(failed: list[Test], runs: int) -> list[Fault]:
    drifts = [test for test in failed if test.aspect == DRIFTS]
    # The plainest account of a collapse is that the posts repeat, and of a change of length the words.
    drifts.sort(
        key=lambda test: (test.row["measure"] not in _ROOTS, bool(test.place), -abs(test.row["change"]))
    )
    odd = sorted((test for test in failed if test.aspect == STANDS_OUT), key=_oddness, reverse=True)
    faults = []
    for test in (*drifts, *odd):
        row, is_drift = test.row, test.aspect == DRIFTS
        real = mean_of(row["series"].course.real_values(row["measure"])) if is_drift else row["observed"]
        usual, off = (row["before"], row["after"]) if is_drift else (row["typical"], row["synthetic"])
        faults.append(
            Fault(
                causes.DRIFT if is_drift else causes.ODD_RUN,
                _described(test) if is_drift else _odd(test, runs),
                row["measure"],
                test.place,
                test.q_value,
                # It accounts for the gap of all posts only if the rest of them are nearly right.
                distorts=(row["measure"],) if abs(usual - real) < abs(off - real) / 2 else (),
            )
        )
    return faults


def _oddness(test: Test) -> tuple[bool, float, float]:
    return test.row["measure"] == STOCK_PHRASE, abs(test.row.get("effect", 0)), test.row["synthetic"]


def _odd(test: Test, runs: int) -> str:
    own, typical = alike(test.row["synthetic"], test.row["typical"])
    other = "the other run" if runs == 2 else "the typical run"
    return (
        f"Of {runs:,} runs, {test.place} stands out in {words_for(test.row['measure'])}: it has {own}, and "
        f"{other} {typical}."
    )


def _on_drift(failed: list[Test], series: list[Series]) -> Iterator[str]:
    if not series:
        yield f"Change through a run was not tested: it needs a run of {FEWEST} posts with times or steps."
        return
    if not failed:
        if np.isfinite(reach := _reach(series[0])):
            yield "No measure was shown to drift more than among real people."
            yield f"A change of {fixed(reach, 1)} standard deviations over the run could well be missed."
        return
    clearest: dict[str, Test] = {}
    for test in sorted(failed, key=lambda test: (bool(test.place), test.q_value, -abs(test.row["change"]))):
        clearest.setdefault(test.row["measure"], test)
    yield f"Over the run, {counted(len(clearest), 'measure')} changed more than among real people."
    yield from map(_described, list(clearest.values())[:_SAID])
    if rest := list(map(words_for, clearest))[_SAID:]:
        yield f"So did {listed(rest, 5)}."


def _followed(measure: str) -> str:
    if measure == REPETITION:
        return "the share of simulated posts that repeat an earlier one"
    if measure in COUNTED and " a " not in COUNTED[measure]:
        return f"the mean number of {COUNTED[measure]} in a simulated post"
    return f"the simulated mean for {words_for(measure)}"


def _described(test: Test) -> str:
    row = test.row
    (before, after), start = alike(row["before"], row["after"]), row["series"].starts[row["since"] - 1]
    moved = f"{_followed(row['measure'])} {'rose' if row['after'] > row['before'] else 'fell'} from {before}"
    if row["shape"] == TREND:
        return placed(test.place, f"{moved} at the start to {after} at the end, mostly from about {start} on")
    lasting = "" if row["shape"] == BREAK else " for a while,"
    return placed(test.place, f"{moved} to {after}{lasting} from about {start} on")


def _on_runs(failed: list[Test], course: Course) -> Iterator[str]:
    if (count := len(course.runs)) < 2:
        yield "With one run, it is not known whether another would be the same."
    elif not failed:
        yield f"None of {count:,} runs was shown to stand out."
    else:
        yield _odd(top := max(failed, key=_oddness), count)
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


def _methods(results: Results) -> Iterator[str]:
    if len(results.tables[DRIFT.name].filter(IS_TESTED)):
        yield (
            "Each measure was followed through the tenths of a run, and tested for a trend, a break and an "
            "episode against the variation within stretches of real posts."
        )
    if len(results.tables[RUNS.name].filter(IS_TESTED)):
        yield "Each run’s means were compared with the other runs’."


QUESTION = Question(
    "stability",
    "Does it hold to the end of a run, and across runs?",
    needs=_needs,
    flag="--time or --run",
    decide=_decide,
    tables=(DRIFT, RUNS),
    methods=_methods,
    outcomes={UNSTABLE: FAIL, NOT_SHOWN: PASS},
    flattered=(),
)
