"""What a gap means: the source beside comparisons of real posts with real posts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison.analyses import detection, equivalence, gaps
from ringtrue.comparison.analyses.detection import UNTESTED
from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, each_source
from ringtrue.comparison.corpus.samples import cohorts
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.corpus.trials import Trial, against_part, against_synthetic
from ringtrue.comparison.detectors.running import run_quick
from ringtrue.core.schema import POOLED
from ringtrue.core.seeds import generator
from ringtrue.core.settings import QUICK
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table
from ringtrue.core.words import counted
from ringtrue.stats.arrays import Mask
from ringtrue.stats.design import Design
from ringtrue.stats.folds import assign_folds

SOURCE, AUTHORS, TIME = "source", "authors", "time"


class Yardstick(Keys):
    yardstick: str  # `source`, `authors`, `time`, or a file's stem
    median_effect: Number  # of the absolute gaps, in the observed side's standard deviations
    max_effect: Number
    accuracy: Number  # of the quick detector; missing where it could not be tested
    n: Count  # posts on the smaller side
    optimised: Mark


YARDSTICKS = Table("yardsticks", Yardstick, by_event=False)


def _halves(real: Comparison, seed: int) -> Iterator[tuple[str, Mask]]:
    events = real.design.events
    if "author" in real.clustered_by:
        yield AUTHORS, assign_folds(real.column("author_code"), events, 2, generator(seed, "halves")) == 1
    if not real.corpus.posts["moment"].gather(real.rows).has_nulls():
        moments = real.column("moment")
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
    return _accuracy(detection.detection(run_quick(trial), "synthetic", ""))


def _deviations(run: Run, source: str) -> dict[str, float]:
    """Of the measures in focus that were tested, and that every yardstick has."""
    closeness = run.rows(equivalence.ANALYSIS, equivalence.EQUIVALENCE, source)
    tested = {
        row["measure"] for row in closeness if row["event"] == POOLED and row["focus"] and row["varies"]
    }
    shared = tested.intersection(*(each.corpus.measures for each in run.yardsticks))
    rows = run.rows(gaps.ANALYSIS, gaps.GAPS, source)
    return {
        row["measure"]: row["sd_observed"]
        for row in rows
        if row["event"] == POOLED and row["measure"] in shared
    }


def _yardsticks(run: Run, comparison: Comparison) -> Found:
    settings, real = run.settings, comparison.take(~comparison.design.synthetic)
    others = []
    for name, second in _halves(real, settings.seed):
        design = replace(real.design, synthetic=second)
        if (both := design.both_sides(np.ones(len(second), dtype=bool))).any():
            others.append((name, real.take(both), design.take(both)))
    others += [(each.source, each, each.design) for each in run.yardsticks]
    if not others:
        return {}
    deviations = _deviations(run, comparison.source)
    detected = run.rows(detection.ANALYSIS, detection.DETECTION, comparison.source)
    own = _effects(comparison, comparison.design, deviations) | _accuracy(detected)
    is_aimed_at = bool(comparison.optimised & {QUICK, *deviations})
    rows = [comparison.row(yardstick=SOURCE, optimised=is_aimed_at, **own)]
    for name, posts, design in others:
        key = name, posts.corpus is real.corpus, tuple(posts.event_names)
        if key not in run.real_accuracies:
            if posts.corpus is not real.corpus:
                trial = against_synthetic(cohorts([posts], settings.sample)[0].samples[0], settings)
                run.real_accuracies[key] = _detected(trial)
            elif name == TIME:
                run.real_accuracies[key] = _detected(against_part(posts, design, settings))
        accuracy = (
            run.real_accuracies.get(key) if key in run.real_accuracies else _accuracy(detected, "floor")
        )
        cells = _effects(posts, design, deviations) | (accuracy or {})
        rows.append(comparison.row(yardstick=name, optimised=False, **cells))
    note = (
        f"The yardsticks of {comparison.source!r} rest on the {counted(len(deviations), 'measure')} in focus "
        "that vary among real posts and that every yardstick has."
    )
    return {YARDSTICKS: rows, NOTES: [note]}


ANALYSIS = Analysis("yardsticks", (YARDSTICKS,), each_source(_yardsticks))
