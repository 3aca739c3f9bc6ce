"""Two one-sided tests, and whether one gap is smaller than another."""

import math

import numpy as np
from scipy import special

from ringtrue.stats.gaps import Interval

EQUIVALENT, DIFFERENT, UNDECIDED = "equivalent", "different", "undecided"

# Standard errors that a margin must span for both tests at 5% to pass four times in five.
_REACH = special.ndtri(0.95) + special.ndtri(0.9)


def interval90(value: float, error: float, degrees: float) -> Interval:
    """It lies inside a margin just when both one-sided tests reject at 5% (Lakens, 2017)."""
    reach = float(special.stdtrit(degrees, 0.95)) * error
    return Interval(value, value - reach, value + reach)


def deviation_ratio90(variance_ratio: Interval) -> Interval:
    """From the variance ratio's 95% interval. The normal quantiles narrow it less than t's would."""
    share = special.ndtri(0.95) / special.ndtri(0.975)
    value = variance_ratio.value
    bounds = (variance_ratio.low, variance_ratio.high)
    return Interval(math.sqrt(value), *(math.sqrt(value ** (1 - share) * end**share) for end in bounds))


def against_bounds(interval: Interval, lowest: float, highest: float) -> str | None:
    if np.isnan(interval.low):
        return None
    if lowest < interval.low and interval.high < highest:
        return EQUIVALENT
    return DIFFERENT if interval.high < lowest or interval.low > highest else UNDECIDED


def posts_needed(margin: float, variance_ratio: float, design_effect: float) -> int:
    """A side, to pass a true difference of zero four times in five. Rounded up to tens."""
    return 10 * math.ceil(design_effect * (1 + variance_ratio) * (_REACH / margin) ** 2 / 10)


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
