"""What a gap means: the source beside comparisons of real posts with real posts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ringtrue.comparison.analyses.gaps import GAPS
from ringtrue.comparison.case import Case, Found, JointAnalysis
from ringtrue.comparison.closeness import varies
from ringtrue.comparison.corpus.samples import cohorts
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.detectors.accuracy import detection
from ringtrue.comparison.detectors.running import run_quick
from ringtrue.comparison.detectors.trials import Trial, against_part, against_synthetic
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.schema import POOLED
from ringtrue.core.seeds import generator
from ringtrue.core.settings import QUICK
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table
from ringtrue.core.words import counted
from ringtrue.stats.arrays import Mask, recode
from ringtrue.stats.design import Design
from ringtrue.stats.folds import assign_folds

SOURCE, AUTHORS, TIME = "source", "authors", "time"
_EVEN_BY_CHANCE = 50_000  # so many authors need no balancing, which is slow


class Yardstick(Keys):
    yardstick: str  # `source`, `authors`, `time`, or a file's stem
    median_effect: Number  # of the absolute gaps, in the observed side's standard deviations
    max_effect: Number
    accuracy: Number  # of the quick detector; missing where it could not be tested
    n: Count  # posts on the smaller side
    optimised: Mark


YARDSTICKS = Table("yardsticks", Yardstick, by_event=False)


def _halves(comparison: Comparison, seed: int) -> Iterator[tuple[str, Comparison, Design]]:
    real = comparison.take(~comparison.design.synthetic)
    for name, second in _second_halves(real, seed):
        design = replace(real.design, synthetic=second)
        if (both := design.both_sides(np.ones(len(second), dtype=bool))).any():
            yield name, real.take(both), design.take(both)


def _second_halves(real: Comparison, seed: int) -> Iterator[tuple[str, Mask]]:
    events = real.design.events
    if "author" in real.clustered_by:
        authors, rng = recode(real.column("author_code")), generator(seed, "halves")
        if authors.max() > _EVEN_BY_CHANCE:
            yield AUTHORS, (rng.random(authors.max() + 1) < 0.5)[authors]
        else:
            yield AUTHORS, assign_folds(authors, events, 2, rng) == 1
    clock, steps = (real.corpus.times(name, real.rows) for name in ("clock", "step"))
    if np.isfinite(moments := clock if np.isfinite(clock).any() else steps).all():
        middles = np.array([np.median(moments[events == event]) for event in range(real.design.n_events)])
        yield TIME, moments > middles[events]


def _effects(posts: Comparison, design: Design, deviations: dict[str, float]) -> Row:
    effects = []
    for measure, deviation in deviations.items():
        values = posts.values(measure)
        if not (known := design.both_sides(~np.isnan(values))).any():
            return {}
        means = design.means(values) if known.all() else design.take(known).means(values[known])
        effects.append(np.ptp(means) / deviation)
    summary = {"median_effect": np.median(effects), "max_effect": np.max(effects)} if effects else {}
    return summary | {"n": design.sizes.sum(axis=0).min()}


def _accuracy(rows: list[Row], comparison: str = "synthetic") -> Row:
    row = next(row for row in rows if (row["detector"], row["comparison"]) == (QUICK, comparison))
    return {} if row["outcome"] == UNTESTED else {"accuracy": row["accuracy"]}


def _detected(trial: Trial) -> Row:
    return _accuracy(detection(run_quick(trial), "synthetic", ""))


def _deviations(case: Case) -> dict[str, float]:
    """Of the measures in focus that vary among real posts, and that every yardstick has."""
    shared = set(case.audit.corpus.measures).intersection(
        *(each.corpus.measures for each in case.audit.yardsticks)
    )
    posts, found = case.posts.event_sample(case.settings.event_sample), {}
    for row in case.gaps.rows[GAPS]:
        if row["event"] == POOLED and (name := row["measure"]) in shared and case.settings.is_focus(name):
            own = posts.having(posts.corpus.measured.values[name])
            if varies(own.values(name)[~own.design.synthetic], row["median_observed"]):
                found[name] = row["sd_observed"]
    return found


def yardsticks(cases: Sequence[Case]) -> Found:
    """That of the authors is the detector's floor. Sources with the same events share that of time."""
    audit, settings, rows, notes = cases[0].audit, cases[0].settings, [], []
    samples = {each.source: cohorts([each], settings.sample)[0].samples[0] for each in audit.yardsticks}
    of_files = {name: _detected(against_synthetic(sample, settings)) for name, sample in samples.items()}
    of_time: dict[tuple[str, ...], Row] = {}
    for case in cases:
        whole, events = case.posts, tuple(case.posts.event_names)
        others = [
            *_halves(whole, settings.seed),
            *((each.source, each, each.design) for each in audit.yardsticks),
        ]
        if not others:
            continue
        deviations = _deviations(case)
        own = _effects(whole, whole.design, deviations) | _accuracy(case.detected.rows)
        is_aimed_at = QUICK in whole.aims or any(map(whole.is_optimised, deviations))
        rows.append(whole.row(yardstick=SOURCE, optimised=is_aimed_at, **own))
        for name, posts, design in others:
            if name == TIME and events not in of_time:
                of_time[events] = _detected(against_part(posts, design, settings))
            known = of_files | {
                AUTHORS: _accuracy(case.detected.rows, "floor"),
                TIME: of_time.get(events, {}),
            }
            rows.append(
                whole.row(
                    yardstick=name, optimised=False, **_effects(posts, design, deviations), **known[name]
                )
            )
        notes.append(
            f"The yardsticks of {whole.source!r} rest on the {counted(len(deviations), 'measure')} in focus "
            "that vary among real posts and that every yardstick has."
        )
    return Found({YARDSTICKS: rows}, notes)


ANALYSIS = JointAnalysis((YARDSTICKS,), yardsticks)
