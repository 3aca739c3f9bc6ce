"""What a gap means: the source beside comparisons of real posts with real posts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ringtrue.comparison.analyses import detection, equivalence, gaps
from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, Task, each_source
from ringtrue.comparison.corpus.samples import cohorts
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.corpus.trials import Trial, against_part, against_synthetic
from ringtrue.comparison.detectors.running import run_quick
from ringtrue.comparison.rule import UNTESTED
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


def _halves(comparison: Comparison, seed: int, *names: str) -> Iterator[tuple[str, Comparison, Design]]:
    real = comparison.take(~comparison.design.synthetic)
    for name, second in _second_halves(real, seed, names):
        design = replace(real.design, synthetic=second)
        if (both := design.both_sides(np.ones(len(second), dtype=bool))).any():
            yield name, real.take(both), design.take(both)


def _second_halves(real: Comparison, seed: int, names: tuple[str, ...]) -> Iterator[tuple[str, Mask]]:
    events = real.design.events
    if AUTHORS in names and "author" in real.clustered_by:
        yield AUTHORS, assign_folds(real.column("author_code"), events, 2, generator(seed, "halves")) == 1
    if TIME in names and not real.corpus.posts["moment"].gather(real.rows).has_nulls():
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


def _detections(run: Run) -> Iterator[Task]:
    """Sources with the same events share their yardsticks. That of the authors is the detector's floor."""

    def of_time(alike: list[Comparison]) -> Found:
        halves = _halves(alike[0], run.settings.seed, TIME)
        rows = [_detected(against_part(posts, design, run.settings)) for _, posts, design in halves]
        return {
            f"yardstick {TIME}": [{"source": each.source, "cells": row} for row in rows for each in alike]
        }

    def of_file(other: Comparison) -> Found:
        row = _detected(against_synthetic(cohorts([other], run.settings.sample)[0].samples[0], run.settings))
        return {
            f"yardstick {other.source}": [{"source": each.source, "cells": row} for each in run.comparisons]
        }

    for events in dict.fromkeys(tuple(each.event_names) for each in run.comparisons):
        yield partial(of_time, [each for each in run.comparisons if tuple(each.event_names) == events])
    yield from (partial(of_file, other) for other in run.yardsticks)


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
    others = list(_halves(comparison, run.settings.seed, AUTHORS, TIME))
    others += [(each.source, each, each.design) for each in run.yardsticks]
    if not others:
        return {}
    deviations = _deviations(run, comparison.source)
    detected = run.rows(detection.ANALYSIS, detection.DETECTION, comparison.source)
    own = _effects(comparison, comparison.design, deviations) | _accuracy(detected)
    is_aimed_at = bool(comparison.optimised & {QUICK, *deviations})
    rows = [comparison.row(yardstick=SOURCE, optimised=is_aimed_at, **own)]
    for name, posts, design in others:
        found = run.rows(DETECTING, f"yardstick {name}", comparison.source)
        accuracy = found[0]["cells"] if found else _accuracy(detected, "floor")
        cells = _effects(posts, design, deviations) | accuracy
        rows.append(comparison.row(yardstick=name, optimised=False, **cells))
    note = (
        f"The yardsticks of {comparison.source!r} rest on the {counted(len(deviations), 'measure')} in focus "
        "that vary among real posts and that every yardstick has."
    )
    return {YARDSTICKS: rows, NOTES: [note]}


# Apart, so that these long tasks start first and no core waits for them at the end.
DETECTING = Analysis("detectors of yardsticks", (), _detections)
ANALYSIS = Analysis("yardsticks", (YARDSTICKS,), each_source(_yardsticks))
