"""Whether two sides are alike in level and in spread, and whether one gap is smaller than another."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ringtrue.stats.arrays import Floats, divide
from ringtrue.stats.contrast import Estimate
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval, moments

EQUIVALENT, DIFFERENT, UNDECIDED = "equivalent", "different", "undecided"
SPREAD = 0.8, 1.25  # synthetic standard deviation over observed
TAIL = 0.025
_LIMIT = SPREAD[0] ** 2


def interval90(value: float, error: float, degrees: float) -> Interval:
    """It lies inside a margin just when both one-sided tests reject at 5% (Lakens, 2017)."""
    reach = float(special.stdtrit(degrees, 0.95)) * error
    return Interval(value, value - reach, value + reach)


def is_inside(interval: Interval, lowest: float, highest: float) -> bool:
    return bool(lowest < interval.low and interval.high < highest)


def p_beyond(value: float, error: float, degrees: float, lowest: float, highest: float) -> float:
    """The chance of a value this far outside the bounds, were the truth on the nearer of them.

    With equal bounds it is the usual two-sided p-value, and with an infinite one the one-sided.
    """
    distance = max(lowest - value, value - highest)
    tails = special.stdtr(degrees, -np.array([distance, distance + highest - lowest]) / error)
    return float(tails.sum())


def absolute_change(difference: Interval, total: Interval) -> Interval:
    """|b| − |a|, from the intervals of b − a and b + a.

    It is the smaller of those two in size, with the sign of their product. So it is beyond noise only if
    both are, which also holds near a gap of zero, where a bootstrap of absolute values does not.
    """

    def change(first: float, second: float) -> float:
        return float(np.sign(first * second) * np.minimum(abs(first), abs(second)))

    # The least and the greatest value lie at corners, since the change is monotone in each of the two.
    corners = [change(u, v) for u in (difference.low, difference.high) for v in (total.low, total.high)]
    return Interval(change(difference.value, total.value), float(np.min(corners)), float(np.max(corners)))


@dataclass(frozen=True)
class Spread:
    """`shortfall` is 1 less the smaller variance over the larger, negative where the synthetic is smaller.

    On that scale a side that does not vary at all can be tested like any other.
    """

    shortfall: Estimate
    margin: float = 1 - _LIMIT

    @property
    def ratio90(self) -> Interval:
        """Of the standard deviations."""
        own = self.shortfall
        reach = special.stdtrit(own.degrees_of_freedom, 0.95) * own.standard_error
        points = np.clip(own.value + np.array([0, -1, 1]) * reach, -1, 1)
        points[0] = own.value.item()
        with np.errstate(divide="ignore"):
            return Interval(*np.sqrt(np.where(points > 0, 1 / (1 - points), 1 + points)).tolist())


def spread(design: Design, values: Floats) -> Spread | None:
    """Heavy tails are first pulled in to the outer of the two sides' 2.5th and 97.5th percentiles."""
    ends = [np.quantile(values[side], (TAIL, 1 - TAIL)) for side in (~design.synthetic, design.synthetic)]
    values = np.clip(values, np.min(ends), np.max(ends))
    means, variances = moments(design, values)
    if not (np.isfinite(variances).all() and variances.any()):
        return None
    wider = int(variances.argmax())
    ratio = float(divide(variances[1 - wider], variances[wider]))
    squares = (values - design.of_side(means)) ** 2 / variances[wider]
    # The error is that which the sides would have at the limit, if they are beyond it.
    np.multiply(squares, max(ratio, _LIMIT), out=squares, where=design.synthetic == bool(wider))
    estimate, if_alike = design.difference.estimate_like(squares, wider)
    # A side that missed a tail understates its own error, so the narrower has at least that of the wider.
    own = if_alike[1 - wider] * moments(design, squares)[1][wider]
    estimate = estimate.widened(np.maximum(own - estimate.sides[1 - wider], 0))
    value = np.array([1 - ratio if wider else ratio - 1])

    def placed(each: Estimate) -> Estimate:
        degrees = np.minimum(each.degrees_of_freedom, design.expected_degrees)
        return replace(each, value=value, variance=each.variance * _skew(ratio), degrees_of_freedom=degrees)

    return Spread(replace(placed(estimate), within_runs=placed(estimate.for_these_runs)))


def _skew(ratio: float) -> float:
    """A variance cannot fall below 0, so it seldom falls far: at worst as a Poisson count does."""
    share = ratio / _LIMIT
    return 1 if share > 0.999 else (1 - share) ** 2 / (2 * special.kl_div(share, 1))
