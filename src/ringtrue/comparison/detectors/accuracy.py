"""How well a detector tells the sides apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from ringtrue.comparison import allowances
from ringtrue.comparison.corpus.samples import MIN_POSTS
from ringtrue.comparison.corpus.sides import EVENT, Place, by_side, interval_cells
from ringtrue.comparison.detectors.relation import CLOSENESS, RESTATING
from ringtrue.comparison.detectors.trials import BY_ROW, Predictions
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, YES, Test, beyond, failures
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import CHANCE, NGRAMS, QUICK, RELATION, SIMILARITY
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text, list_cell
from ringtrue.core.words import percent
from ringtrue.stats.accuracy import auc, balanced_accuracy, credit, paired_difference
from ringtrue.stats.arrays import Floats, Mask, divide
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM, Estimate
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval, mean_difference
from ringtrue.stats.significance import is_significant

ACCURACY, REPETITION = "accuracy", "repetition"  # the ways to fail, with `RELATION`
TOO_FAR, TOO_CLOSE, BOTH, OTHER = "too_far", "too_close", "both", "other"  # how a relation is off

# A detector that fails on fewer training posts has shown nothing.
_MIN_TRAINING = 40
# Five real people a side, dealt by lot, differ up to nearly this much in how they take up a message.
_WRITERS_RELATION = 0.6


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
    # The rest are the relation detector's.
    direction: Text  # where it tells the sides apart
    closeness_observed: Number  # the share of other messages that are further from a reply than its own
    closeness_synthetic: Number
    restating_observed: Number  # the share of replies that say much the same as their message
    restating_synthetic: Number


DETECTION = Table("detection", Detection)


def headline_detector(table: pl.DataFrame, settings: Mapping[str, Any]) -> str:
    """The one that a verdict rests on: the detector that was asked for, if it ran."""
    return settings["detector"] if settings["detector"] in table["detector"] else QUICK


def pooled_relation(rows: Sequence[Row]) -> Row:
    """The relation detector's row for all posts. It is empty in an audit of an earlier release."""
    return next((row for row in rows if row["detector"] == RELATION), {})


def stronger_relation(headline: Row, relation: Row) -> Row | None:
    """The relation detector's row, where it tells the sides apart and the headline would flatter them."""
    is_stronger = relation.get("outcome") == YES and relation["accuracy"] > (headline.get("accuracy") or 1)
    return relation if is_stronger else None


def detection(
    outcome: Predictions, comparison: str, source: str, relation: Predictions | None = None
) -> list[Row]:
    """The pooled row, then that same detector's score on each event; then likewise for `relation`.

    The two are judged as one, and the first row holds the outcome and all that `failed`.
    """
    tests = [_tests(each, comparison, source) for each in (outcome, relation) if each]
    repeats = Test(outcome.trial.repetition, REPETITION, outcome.trial.repetition.get("p_value", np.nan))
    parts = [test for own in tests for test in own[1:]]
    failed = failures([own[0] for own in tests], parts + ([] if outcome.detector == RELATION else [repeats]))
    for test in failed:
        if test.aspect != REPETITION:
            test.row.update(outcome=YES, direction=test.row.get("leaning"))
    _settle(tests[0][0].row, failed)
    if relation:
        _settle(tests[1][0].row, [test for test in failed if test.aspect == RELATION])
    return [test.row for own in tests for test in own if not test.place or test.place.kind == EVENT]


def _settle(pooled: Row, failed: list[Test]) -> None:
    pooled["failed"] = failed
    if failed and pooled["outcome"] == NOT_SHOWN:
        first = failed[0]
        how = "relation to their messages" if first.aspect == RELATION else first.aspect
        how = f"in {first.place}" if first.place else f"by their {how}"
        pooled |= {"outcome": YES, "note": f"The posts are told apart {how}."}
        pooled |= {"direction": first.row["direction"]} if pooled["detector"] == RELATION else {}


def _tests(outcome: Predictions, comparison: str, source: str) -> list[Test]:
    """Of all posts, and then of each event and run."""
    is_relation = outcome.detector == RELATION
    # The selections with these aims also choose replies by their closeness to the message.
    aims = {SIMILARITY, NGRAMS} if is_relation else {outcome.detector}
    optimised = comparison == "synthetic" and bool(aims & outcome.trial.posts.aims)
    head: Row = {
        "source": source,
        "detector": outcome.detector,
        "comparison": comparison,
        "optimised": optimised,
    }
    parts = list[tuple[Place | None, Row]]()
    pooled: Row
    if outcome.trial.obstacle:
        pooled = head | {"event": POOLED} | _not_measured(outcome.trial.obstacle)
    else:
        pooled = head | {"event": POOLED} | _score(outcome, outcome.scored)
        parts += [
            (place, head | {"event": place.name} | _score(outcome, own)) for place, own in _parts(outcome)
        ]
    aspect = RELATION if is_relation else ACCURACY
    return [Test(row, aspect, row.get("p_value", np.nan), place) for place, row in [(None, pooled), *parts]]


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
    row |= _described(outcome, design, keep) if outcome.figures else {}
    if outcome.trial.split_by == BY_ROW:
        row |= {"accuracy": np.mean(each or accuracy.value), "auc": area.value}
        return row | _judged_by_row(outcome, keep, n_splits=len(each))
    row |= interval_cells("accuracy", accuracy) | interval_cells("auc", area)
    return row | _judged(outcome, accuracy, keep)


def _described(outcome: Predictions, design: Design, keep: Mask) -> Row:
    """How close each side's replies are to their messages, and which way the synthetic ones lean."""
    row, signs = dict[str, Any](), {}
    for name in (CLOSENESS, RESTATING):
        values = outcome.figures[name][outcome.tested[keep]]
        row |= by_side(name, design.means(values))
        gap = mean_difference(design, values)
        signs[name] = np.sign(gap.value.item()) if is_significant(beyond(gap)) else 0
    if signs[CLOSENESS] < 0:
        return row | {"leaning": BOTH if signs[RESTATING] > 0 else TOO_FAR}
    return row | {"leaning": {1: TOO_CLOSE, -1: TOO_FAR, 0: OTHER}[signs[CLOSENESS] or signs[RESTATING]]}


def _judged(outcome: Predictions, accuracy: Interval, keep: Mask) -> Row:
    """No outcome is `yes` yet: the rule settles that from all the rows’ `p_value`."""
    if np.isnan(accuracy.low):
        units = [f"{kind}s" for kind in outcome.trial.posts.clustered_by]
        cause = f"too few {' or '.join(units or ['distinct texts'])} among the test posts."
        return _untested("No interval", f"{cause} {outcome.trial.posts.scarcest}")
    threshold = CHANCE
    if outcome.trial.has_unknown_relatives and outcome.detector == RELATION:
        threshold = _WRITERS_RELATION
    elif outcome.trial.has_unknown_relatives:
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
