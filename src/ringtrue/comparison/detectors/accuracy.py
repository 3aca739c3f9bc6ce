"""How well a detector tells the sides apart."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from ringtrue.comparison import allowances
from ringtrue.comparison.corpus.samples import MIN_POSTS
from ringtrue.comparison.corpus.sides import EVENT, Place, interval_cells
from ringtrue.comparison.detectors.trials import BY_ROW, Predictions
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, YES, Test, failures
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import CHANCE, QUICK
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text, list_cell
from ringtrue.core.words import percent
from ringtrue.stats.accuracy import auc, balanced_accuracy, credit, paired_difference
from ringtrue.stats.arrays import Floats, Mask, divide
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM, Estimate
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval

ACCURACY, REPETITION = "accuracy", "repetition"  # the ways to fail

# A detector that fails on fewer training posts has shown nothing.
_MIN_TRAINING = 40


class Detection(Keys):
    detector: str
    comparison: str  # `synthetic`, or `floor`
    accuracy: Number
    accuracy_low: Number
    accuracy_high: Number
    accuracy_sd: Number
    auc: Number
    auc_low: Number
    auc_high: Number
    false_positive_rate: Number
    false_negative_rate: Number
    n: Count
    n_train: Count
    optimised: Mark
    note: Text
    outcome: Text
    held_out: Text  # what training and test posts never share
    n_purged: Count
    threshold: Number  # what real people could score: chance, or more where they are not named


DETECTION = Table("detection", Detection)


def headline_detector(table: pl.DataFrame, settings: Mapping[str, Any]) -> str:
    """The one that a verdict rests on: the detector that was asked for, if it ran."""
    return settings["detector"] if settings["detector"] in table["detector"] else QUICK


def detection(outcome: Predictions, comparison: str, source: str) -> list[Row]:
    """The pooled row, then that same detector's score on each event."""
    posts = outcome.trial.posts
    optimised = comparison == "synthetic" and outcome.detector in posts.aims
    head: Row = {
        "source": source,
        "detector": outcome.detector,
        "comparison": comparison,
        "optimised": optimised,
    }
    parts = list[tuple[Place, Row]]()
    pooled: Row
    if outcome.trial.obstacle:
        pooled = head | {"event": POOLED} | _not_measured(outcome.trial.obstacle)
    else:
        pooled = head | {"event": POOLED} | _score(outcome, outcome.scored)
        parts += [
            (place, head | {"event": place.name} | _score(outcome, own)) for place, own in _parts(outcome)
        ]
    others = [Test(row, ACCURACY, row.get("p_value", np.nan), place) for place, row in parts]
    others.append(Test(outcome.trial.repetition, REPETITION, outcome.trial.repetition.get("p_value", np.nan)))
    pooled["failed"] = failures([Test(pooled, ACCURACY, pooled.get("p_value", np.nan))], others)
    for test in pooled["failed"]:
        if test.aspect == ACCURACY:
            test.row["outcome"] = YES
    if pooled["failed"] and pooled["outcome"] == NOT_SHOWN:
        first = pooled["failed"][0]
        pooled |= {"outcome": YES, "note": f"The posts are told apart by their {first.aspect}."}
        pooled |= {"note": f"The posts are told apart in {first.place}."} if first.place else {}
    return [pooled, *(row for place, row in parts if place.kind == EVENT)]


def _parts(outcome: Predictions) -> Iterator[tuple[Place, Mask]]:
    """The test posts of each of several events; and of each run, with all the observed ones."""
    posts, design = outcome.trial.posts, outcome.design
    for code, name in enumerate(posts.event_names if len(posts.event_names) > 1 else ()):
        yield Place(EVENT, name), outcome.scored & (design.events == code)
    numbers = posts.column("run_number")[outcome.tested]
    for number, place in posts.runs.items():
        yield place, design.both_sides(~design.synthetic | (numbers == number))


def _not_measured(reason: str) -> Row:
    return {"n": 0} | _untested("Not measured", f"{reason}.")


def _untested(lacking: str, cause: str) -> Row:
    return {"outcome": UNTESTED, "cause": cause, "note": f"{lacking}: {cause}"}


def _score(outcome: Predictions, keep: Mask) -> Row:
    if not keep.any():
        return _not_measured("the test posts do not hold both sides")
    parts = [keep & (outcome.folds == fold) for fold in range(len(outcome.predictions))]
    parts = [part for part in map(outcome.design.both_sides, parts) if part.any()]
    each = [_hit_rates(outcome, part).mean() for part in parts]
    design, probabilities = outcome.design.take(keep), outcome.probabilities[keep]
    if design.n_events > 1 and not design.expected_degrees >= MIN_DEGREES_OF_FREEDOM:
        # Tiny events cannot each count the same. The sample has as many posts of each on both sides.
        design = replace(design, events=np.zeros_like(design.events))
    accuracy = balanced_accuracy(design, credit(design, probabilities), outcome.inflation)
    area = auc(design, probabilities, outcome.folds[keep], outcome.inflation)
    false_positive, false_negative = np.clip(1 - _hit_rates(outcome, keep), 0, 1)
    row = {
        "n_events": design.n_events,
        "accuracy_sd": np.std(each, ddof=1) if len(each) > 1 else np.nan,
        "false_positive_rate": false_positive,
        "false_negative_rate": false_negative,
        "n": len(np.unique(outcome.tested[keep])),
        "n_train": outcome.n_train,
        "n_purged": outcome.n_purged,
        "held_out": list_cell(outcome.trial.held_out),
    }
    if outcome.trial.split_by == BY_ROW:
        row |= {"accuracy": np.mean(each or accuracy.value), "auc": area.value}
        return row | _judged_by_row(outcome, keep, n_splits=len(each))
    row |= interval_cells("accuracy", accuracy) | interval_cells("auc", area)
    return row | _judged(outcome, accuracy, keep)


def _judged(outcome: Predictions, accuracy: Interval, keep: Mask) -> Row:
    """No outcome is `yes` yet: the rule settles that from all the rows’ `p_value`."""
    if np.isnan(accuracy.low):
        units = [f"{kind}s" for kind in outcome.trial.posts.clustered_by]
        cause = f"too few {' or '.join(units or ['distinct texts'])} among the test posts."
        return _untested("No interval", f"{cause} {outcome.trial.posts.scarcest}")
    threshold = CHANCE
    if outcome.trial.has_unknown_relatives:
        threshold = allowances.writers_accuracy(outcome.design.synthetic[keep], outcome.probabilities[keep])
    # One-sided, and 2.5% just where the 95% interval ends at chance. The allowance is one more error.
    reaches = divide(accuracy.value - CHANCE, np.hypot(accuracy.value - accuracy.low, threshold - CHANCE))
    row: Row = {"threshold": threshold, "p_value": float(special.ndtr(special.ndtri(0.025) * reaches))}
    if outcome.n_train < _MIN_TRAINING and not reaches > 1:
        return row | _untested("No test", f"{outcome.n_train} posts are too few to train on.")
    return row | {"outcome": NOT_SHOWN}


def _judged_by_row(outcome: Predictions, keep: Mask, n_splits: int) -> Row:
    """A split by row trains on the relatives of test posts, so the test rests on those that had none."""
    note = f"No interval: {'the mean of three splits' if n_splits > 1 else 'one split'} by row."
    is_first = np.zeros(len(keep), dtype=bool)  # the splits overlap, and a post counts once
    clean = np.flatnonzero(keep & outcome.trial.unrelated)
    is_first[clean[np.unique(outcome.tested[clean], return_index=True)[1]]] = True
    fair = outcome.design.both_sides(is_first)
    if np.bincount(outcome.design.synthetic[fair], minlength=2).min() < MIN_POSTS:
        cause = "too few test posts are free of an author, parent, thread or near-copy in training."
        return _untested(f"{note} No test", cause)
    design = outcome.design.take(fair)
    accuracy = balanced_accuracy(design, credit(design, outcome.probabilities[fair]), outcome.inflation)
    judged = _judged(outcome, accuracy, fair)
    if judged["outcome"] == NOT_SHOWN and accuracy.low <= CHANCE and fair.sum() < keep.sum() / 2:
        judged = _untested("No test", "most test posts have a relative in training.")
    tested = (
        f"The test rests on the {fair.sum():,} posts with no relative in training, where the accuracy is "
        f"{percent(accuracy.value)} (95% interval {percent(accuracy.low)} to {percent(accuracy.high)})."
    )
    return judged | {"note": f"{note} {judged.get('note', tested)}", "basis": tested}


def _hit_rates(outcome: Predictions, keep: Mask) -> Floats:
    design = outcome.design.take(keep)
    return design.means(credit(design, outcome.probabilities[keep]))


def accuracy_difference(first: Predictions, second: Predictions) -> Estimate:
    """In accuracy. Posts, authors, parents and threads that the two share are paired."""
    kinds = list(dict.fromkeys(first.trial.posts.clustered_by + second.trial.posts.clustered_by))
    has_runs, parts = any(each.trial.posts.run_codes is not None for each in (first, second)), []
    for outcome in (first, second):
        posts = outcome.trial.posts.take(outcome.tested[outcome.scored])
        clusterings = tuple(posts.column(f"{kind}_code") for kind in kinds) or (posts.rows,)
        runs = posts.column("run_code") if has_runs else None
        design = Design(posts.design.synthetic, posts.design.events, clusterings, runs)
        parts.append((design, credit(design, outcome.probabilities[outcome.scored])))
    return paired_difference(parts[0], parts[1], max(first.inflation, second.inflation))
