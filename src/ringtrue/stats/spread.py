"""Whether two sides vary alike, in a way that heavy tails cannot upset."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ringtrue.stats.arrays import Floats, divide
from ringtrue.stats.contrast import Estimate
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval, moments

SPREAD = 0.8, 1.25  # synthetic standard deviation over observed
TAIL = 0.025
_LIMIT = SPREAD[0] ** 2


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
    """Values are first pulled in to the outer of the two sides' 2.5th and 97.5th percentiles."""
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
