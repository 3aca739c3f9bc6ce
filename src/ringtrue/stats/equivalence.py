"""Two one-sided tests, and whether one gap is smaller than another."""

import numpy as np
from scipy import special

from ringtrue.stats.gaps import Interval

EQUIVALENT, DIFFERENT, UNDECIDED = "equivalent", "different", "undecided"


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
