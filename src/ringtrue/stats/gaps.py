"""Means, their differences and the ratios of variances, with their intervals."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ringtrue.stats.arrays import Codes, Floats, Mask, cross, divide
from ringtrue.stats.contrast import Estimate
from ringtrue.stats.design import Design

_RARE = 10
_RESAMPLES = 2000


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float
    p_value: float = np.nan

    @classmethod
    def of(cls, estimate: Estimate) -> "Interval":
        value, margin = estimate.value.item(), estimate.margin.item()
        return cls(value, value - margin, value + margin, estimate.p_value.item())


def mean_difference(design: Design, values: Any) -> Estimate:
    """Synthetic less observed, for a vector or for each column of a sparse matrix."""
    return design.difference.estimate(values).widened(_unseen_variance(design, values))


def _unseen_variance(design: Design, values: Any) -> Floats | float:
    """What a small side lacks when a rare measure happens hardly to occur in it.

    Fifty posts without a hashtag have no variance, and would differ "significantly" from 5,000 with 2%.
    Such a side is given the other's variance, as it would have if they did not differ.
    """
    sizes = design.sizes.sum(axis=0)
    small = int(sizes.argmin())
    if 2 * sizes[small] > sizes[1 - small]:
        return 0.0
    matrix = values if sparse.issparse(values) else values.reshape(len(values), -1)
    is_small = design.synthetic == small
    occurrences = is_small.astype(float) @ (matrix != 0)
    if (occurrences >= _RARE).all():
        return 0.0
    weights = np.stack([design.weights * is_small, design.weights * ~is_small])
    own, other = weights @ (matrix * matrix) - (weights @ matrix) ** 2
    return np.where(occurrences < _RARE, np.maximum(other - own, 0), 0) * (weights[0] ** 2).sum()


def share_difference(design: Design, marked: Mask) -> Estimate:
    """Synthetic less observed, with at least the error that the two sides' common share would have.

    A few authors who all happen to be of one kind show no variance of their own.
    """
    values = marked.astype(float)
    shares = design.means(values)
    varied, common = int(np.argmax(shares * (1 - shares))), shares.mean()
    estimate, variances = design.difference.estimate_like(values, varied)
    if_alike = common * (1 - common) * variances.sum(axis=0)
    return estimate.widened(np.maximum(if_alike - estimate.sides.sum(axis=0), 0))


def moments(design: Design, values: Floats) -> tuple[Floats, Floats]:
    """Each side's mean and unbiased variance."""
    means = design.means(values)
    spread = design.means((values - design.of_side(means)) ** 2)
    spread[spread <= (1e-10 * means) ** 2] = 0
    return means, divide(spread, 1 - design.squared_weights)


def cohens_d(means: Floats, variances: Floats) -> float:
    """Over the root of the mean of the two variances, which does not move with the sample sizes."""
    return float(divide(means[1] - means[0], np.sqrt(variances.mean())))


def variance_ratio(design: Design, values: Floats) -> Interval:
    """Synthetic over observed, with a cluster jackknife on the log scale."""
    means, variances = moments(design, values)
    ratio = float(divide(variances[1], variances[0]))
    if not ratio > 0:
        return Interval(ratio, np.nan, np.nan)
    squares = (values - design.of_side(means)) ** 2
    squares /= design.of_side(design.means(squares))
    estimate = design.difference.log_ratio(squares)
    # A sample that missed a heavy tail also understates its own error, so each side is given
    # at least the other's kurtosis.
    kurtoses = design.means(squares**2)
    unseen = (kurtoses.max() - kurtoses) @ design.squared_weights
    degrees = np.minimum(estimate.degrees_of_freedom, design.expected_degrees)
    margin = replace(estimate.widened(unseen), degrees_of_freedom=degrees).margin.item()
    return Interval(ratio, ratio * np.exp(-margin), ratio * np.exp(margin))


def bootstrap(design: Design, values: Floats, rng: np.random.Generator) -> tuple[Interval, Interval]:
    """Percentile intervals for the difference and the variance ratio, as if posts were independent."""
    means, variances = moments(design, values)
    difference, ratio = float(means[1] - means[0]), float(divide(variances[1], variances[0]))
    if design.sizes.min() < 2 or not variances.any():
        p_value = 1.0 if difference == 0 else np.nan
        return Interval(difference, np.nan, np.nan, p_value), Interval(ratio, np.nan, np.nan)
    first, second = np.zeros((2, 2, _RESAMPLES))
    for cell in range(2 * design.n_events):
        centred = values[design.cells == cell] - means[cell % 2]
        drawn = centred[rng.integers(len(centred), size=(_RESAMPLES, len(centred)), dtype=np.int32)]
        first[cell % 2] += drawn.mean(axis=1) / design.n_events
        second[cell % 2] += np.einsum("ij,ij->i", drawn, drawn) / len(centred) / design.n_events
    differences = difference + first[1] - first[0]
    beyond = min((differences <= 1e-12).sum(), (differences >= -1e-12).sum())
    p_value = min(1.0, 2 * (beyond + 1) / (_RESAMPLES + 1))
    spread = (second - first**2) / (1 - design.squared_weights)[:, None]
    spread[spread <= 1e-12 * variances[:, None]] = 0
    low, high = np.quantile(differences, [0.025, 0.975])
    ratio_low, ratio_high = np.quantile(divide(spread[1], spread[0]), [0.025, 0.975])
    return Interval(difference, low, high, p_value), Interval(ratio, ratio_low, ratio_high)


def class_means(classes: Codes, clusters: Codes, values: Floats, n_classes: int) -> Estimate:
    """Many means at once, for a picture. The errors are CR2, on the effective clusters less one."""
    cells, counts = cross(classes, clusters), np.bincount(classes, minlength=n_classes).astype(float)
    means = divide(np.bincount(classes, values, n_classes).astype(float), counts)
    owner = np.empty(cells.max(initial=-1) + 1, dtype=np.intp)
    owner[cells] = classes
    shares = np.bincount(cells) / counts[owner]
    scores = np.bincount(cells, values - means[classes]) / counts[owner]
    variances = np.bincount(owner, divide(scores**2, 1 - shares), n_classes).astype(float)
    return Estimate(means, variances, divide(1, np.bincount(owner, shares**2, n_classes).astype(float)) - 1)
