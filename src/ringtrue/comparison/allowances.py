"""What no column shows, and a failure must allow for: unnamed writers, and a forum's change over time.

An allowance makes a failure harder to show, and never a pass easier.
"""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.measures.catalogue import LEXICAL
from ringtrue.stats.accuracy import symmetric_accuracy
from ringtrue.stats.arrays import Codes, Floats, Mask, divide
from ringtrue.stats.gaps import class_means, moments

# Five or so real people a side, dealt by lot, reach these: the fewest that are allowed for.
MOST_ERROR, _MOST_ACCURACY = 0.17, 0.92
_FEW_WRITERS = 25  # for shares. Groups take that many, and bad text must not excuse a missing one
_TIMES_TYPICAL = 1.5  # writers differ in some measures far more than in the typical one
_LOPSIDED = 0.1  # the accuracy that one distinctive writer adds
_MEASURED_POSTS = 5000
_OF_SPREAD = 1.4  # times the error of the mean
_PERIODS, _LEAST_CHANGE = 4, 0.06  # the months of one real forum differ by about this


class Allowance(NamedTuple):
    """Standard errors that no amount of posts reduces."""

    mean: float = 0  # as a share of the root of the two sides' summed variances
    spread: float = 0  # of a `Spread`'s shortfall


def has_unnamed_writers(posts: Comparison) -> bool:
    """Paired posts stand for the same people on both sides, whoever those are."""
    real = posts.take(~posts.design.synthetic)
    is_named = posts.corpus.posts["author"].is_not_null().to_numpy()[real.rows]
    return bool((is_named | real.column("is_paired")).mean() < 0.5)


def for_writers(posts: Comparison) -> Allowance:
    """Other writers differ in many measures at once, so the typical gap bounds what they could explain."""
    error = typical_gap(posts) if has_unnamed_writers(posts) else 0
    return Allowance(error, _OF_SPREAD * error)


def typical_gap(posts: Comparison) -> float:
    """Between the sides' manner, beyond noise, as an error of a mean."""
    sample, gaps = posts.event_sample(_MEASURED_POSTS), []
    for name in (name for name in LEXICAL if name in posts.corpus.measures):
        if np.isfinite(values := sample.values(name)).all():
            means, variances = moments(sample.design, values)
            gaps += [np.ptp(means) / np.sqrt(variances.sum())] if variances.sum() > 0 else []
    typical = np.median(gaps or 0) / special.ndtri(0.75)
    noise = sample.design.means(sample.design.weights).max()
    return float(min(_TIMES_TYPICAL * np.sqrt(max(typical**2 - noise, 0)), MOST_ERROR))


def share_error(writers: Allowance, share: float) -> float:
    """What it means for the difference between two shares of posts, in its own units."""
    return float(writers.mean / MOST_ERROR * np.sqrt(2 * share * (1 - share) / _FEW_WRITERS))


def writers_accuracy(synthetic: Mask, probabilities: Floats) -> float:
    """What a detector could score by telling unnamed writers apart. They would mark real posts as much."""
    return min(symmetric_accuracy(synthetic, probabilities) + _LOPSIDED, _MOST_ACCURACY)


def for_periods(values: Floats, threads: Codes, opened: Floats, *, is_traffic: bool) -> Allowance:
    """From the real values: how much their consecutive quarters clearly differ.

    What follows a forum's traffic changes from month to month, even if one month shows none of it.
    """
    usual = Allowance(_LEAST_CHANGE if is_traffic else 0, _OF_SPREAD * _LEAST_CHANGE)
    if not np.isfinite(opened).all() or len(values) < 2 * _PERIODS or not values.std():
        return usual
    periods = (_PERIODS * (stats.rankdata(opened, "min") - 1) // len(opened)).astype(np.intp)
    means = class_means(periods, threads, values, _PERIODS)
    noise = stats.chi2.ppf(0.95, _PERIODS - 1) / (_PERIODS - 1) * means.variance.mean()
    change = float(np.nan_to_num(divide(means.value.var(ddof=1) - noise, values.var())))
    return usual._replace(mean=float(np.sqrt(max(change, usual.mean**2))))
