"""Each run's own figures, and whether one stands out from the others."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ringtrue.comparison.rule import Shift, Test
from ringtrue.comparison.society.course import (
    STOCK_PHRASE,
    Course,
    at_least_typical,
    class_sums,
    mean_of,
    variance_of,
)
from ringtrue.comparison.society.drift import UNKNOWN
from ringtrue.core.tables import Count, Keys, Number, Table, Text
from ringtrue.stats.arrays import Floats, divide, recode

_FEWEST = {"author": 5, "thread": 1}  # a run of fewer agents gets no more allowance than one of five
_DEGREES = 30
_PHRASE_MARGIN, _PHRASE_UNKNOWN = 0.25, 0.05  # of a run's posts


class RunRow(Keys):
    run: str
    measure: str
    posts: Count
    synthetic: Number  # this run's mean
    typical: Number  # the median of the runs' means; of two, the other's
    observed: Number
    effect: Number  # this run less the typical one, in standard deviations
    q_value: Number
    outcome: Text


RUNS = Table("runs", RunRow, by_event=False)


def _typical(means: Floats) -> Floats:
    """Measure × run."""
    if means.shape[1] == 2:
        return means[:, ::-1]
    return np.array([np.full(len(own), pl.Series(own).drop_nans().median() or 0) for own in means])


def _of_difference(variances: Floats) -> Floats:
    count = variances.shape[1]
    return variances + (variances[:, ::-1] if count == 2 else mean_of(variances)[:, None] * np.pi / 2 / count)


def _by_clusters(course: Course, kind: str) -> Floats:
    """Measure × run: the variance that so few of these clusters would give real posts of variance 1."""
    codes = course.activity.posts.column(f"{kind}_code")[course.places]
    real, gaps = recode(codes[course.is_real]), course.gaps[:, course.is_real]
    sums, counts = class_sums(real, gaps := gaps - mean_of(gaps)[:, None], real.max() + 1)
    products = divide((sums**2).sum(axis=1) - np.nansum(gaps**2, axis=1), (counts * (counts - 1)).sum(axis=1))
    sizes = (
        np.unique(codes[course.stretch == run], return_counts=True)[1] for run in range(len(course.runs))
    )
    concentration = [min(((each / each.sum()) ** 2).sum(), 1 / _FEWEST[kind]) for each in sizes]
    return np.outer(at_least_typical(divide(products, course.real_variance)), concentration)


def _stock_shares(course: Course) -> Floats:
    """Of each stretch's posts, that hold its commonest three words in a row."""
    words = course.words
    posts = words.rows[:-2][words.rows[:-2] == words.rows[2:]]
    thirds = [pl.col("word").shift(-step).alias(str(step)) for step in range(3)]
    phrases = pl.DataFrame({"word": words.ids}).select(phrase=pl.struct(thirds).hash())[:-2]
    uses = phrases.filter(words.rows[:-2] == words.rows[2:]).with_columns(
        post=posts, stretch=course.stretch[posts]
    )
    most = uses.unique().group_by("stretch", "phrase").len().group_by("stretch").agg(pl.col("len").max())
    shares = np.zeros(course.stretch.max() + 1)
    shares[most["stretch"].to_numpy()] = most["len"].to_numpy()
    return shares / np.bincount(course.stretch)


def standing_out(course: Course) -> Iterator[Test]:
    """A test of each measure in each of several runs."""
    if (count := len(course.runs)) < 2:
        return
    posts, made = course.activity.posts, ~course.is_real
    (levels, counts), (gaps, _), (scores, _) = (
        class_sums(course.stretch[made], values[:, made], count)
        for values in (course.values, course.gaps, course.scores)
    )
    levels, gaps, scores = (divide(sums, counts) for sums in (levels, gaps, scores))
    # Runs of different events may differ as those do, or not at all.
    gaps, scores, typical = gaps - _typical(gaps), scores - _typical(scores), _typical(levels)
    effects = np.where(gaps * scores > 0, np.sign(gaps) * np.minimum(abs(gaps), abs(scores)), 0 * gaps)
    shared = np.maximum.reduce([_by_clusters(course, kind) for kind in _FEWEST])
    within = mean_of(
        np.stack([variance_of(course.scores[:, course.stretch == run]) for run in range(count)], axis=1)
    )
    variances = (divide(1, counts) + np.maximum(shared, _by_time(course)[:, None])) * np.fmax(
        within, course.real_variance
    )[:, None]
    errors, real = np.sqrt(_of_difference(variances) + UNKNOWN**2), mean_of(course.values[:, course.is_real])

    shares, sizes = _stock_shares(course), np.bincount(course.stretch)[:count]
    usual, share_errors = (
        _typical(shares[None, :count])[0],
        np.sqrt(_of_difference(0.25 / sizes[None])[0] + _PHRASE_UNKNOWN**2),
    )
    for run, stretch in enumerate(course.runs):
        assert stretch.place
        keys = posts.row(run=stretch.place.name, posts=len(stretch.places))
        for measure, name in enumerate(course.measures):
            shift = Shift(effects[measure, run], errors[measure, run], _DEGREES)
            row = {"measure": name, "synthetic": levels[measure, run], "typical": typical[measure, run]}
            row |= {"observed": real[measure], "effect": shift.value}
            yield Test(
                keys | row, name, shift.p_beyond(course.activity.case.settings.margin_of(name)), stretch.place
            )
        row = {
            "measure": STOCK_PHRASE,
            "synthetic": shares[run],
            "typical": usual[run],
            "observed": shares[count:].mean(),
        }
        shift = Shift(shares[run] - usual[run], share_errors[run], _DEGREES)
        yield Test(keys | row, STOCK_PHRASE, shift.p_beyond(_PHRASE_MARGIN), stretch.place)


def _by_time(course: Course) -> Floats:
    """The variance between real stretches as long as a run, beyond chance, for posts of variance 1."""
    means, counts = course.real_periods
    if (count := len(course.real)) < 2:
        return course.wander / 3  # a tenth of it, were the periods independent
    between = divide(variance_of(mean_of(means)) * count / (count - 1), course.real_variance)
    return at_least_typical(between - mean_of(divide(1, counts.sum(axis=-1))))
