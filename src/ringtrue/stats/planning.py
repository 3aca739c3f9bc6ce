"""How much more data would settle a set of tests of equivalence, found by simulating them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from ringtrue.stats.arrays import Floats
from ringtrue.stats.contrast import Estimate, satterthwaite

_GROWTHS = 1.12 ** np.arange(2, 61)  # of the smaller side, up to about 900 times
_DRAWS = 400
_USUALLY = 0.87  # for four times in five, since a small sample misses some of the variance
_CLEAR = 4  # squared standard errors, for one gap alone
_WASTE = 2  # times as many posts as the quickest way, which a way without new clusters or runs may take


@dataclass(frozen=True)
class Precision:
    """What limits one test. All is in units of its margin, and the arrays are by side."""

    gap: float
    independent: Floats  # the variance that any further observations reduce
    clustered: Floats  # that only further clusters reduce
    between_runs: float
    unknown: float  # that a failure must also exceed, and that nothing reduces
    degrees: float

    @classmethod
    def of(cls, estimate: Estimate, independent: Floats, margin: float, unknown: float) -> "Precision":
        """`independent` is each side's variance had it no clusters."""
        fixed = estimate.for_these_runs
        variance, sides = fixed.variance.item(), estimate.sides[:, 0]
        # Pairing makes the whole less than its sides.
        independent = np.minimum(independent, sides) * min(variance / sides.sum(), 1)
        clustered = np.maximum(sides * variance / sides.sum() - independent, 0)
        return cls(
            estimate.value.item() / margin,
            independent / margin**2,
            clustered / margin**2,
            (estimate.variance.item() - variance) / margin**2,
            (unknown / margin) ** 2,
            fixed.degrees_of_freedom.item(),
        )


@dataclass(frozen=True)
class Plan:
    size: float  # that each side must reach
    new_clusters: bool
    new_runs: bool


def plan(tests: Sequence[Precision], sizes: Floats, runs: int, level: float) -> Plan | None:
    """The least that settles them four times in five: all pass, or one fails at this one-sided `level`."""
    rng = np.random.default_rng(0)
    gaps, independent, clustered, between, unknown, degrees = (
        np.array([getattr(test, name) for test in tests])
        for name in ("gap", "independent", "clustered", "between_runs", "unknown", "degrees")
    )
    truths = _plausible(gaps, (independent + clustered).sum(axis=1) + between, degrees, rng)
    noise = rng.standard_normal(truths.shape)

    def settles(each: Plan) -> bool:
        growth = np.maximum(each.size / sizes, 1)
        of_clusters, of_runs = (growth if each.new_clusters else 1), (growth[1] if each.new_runs else 1)
        within = (independent / growth + clustered / of_clusters).sum(axis=1)
        own = degrees * (growth.max() if each.new_clusters or not clustered.any() else 1)
        error = np.sqrt(within + between / of_runs)
        mixed = satterthwaite((within, own), (between / of_runs, max(runs * of_runs - 1, 1)))
        seen = np.abs(truths + noise * error)
        passes = (seen + special.stdtrit(mixed, 0.95) * error < 1).all(axis=1)
        fails = (seen + special.stdtrit(own, level) * np.sqrt(within + unknown) > 1).any(axis=1)
        return bool((passes | fails).mean() >= _USUALLY)

    ways = product(
        (False, True) if clustered.any() else (False,), (False, True) if between.any() else (False,)
    )
    found = (
        next(filter(settles, (Plan(size, *way) for size in sizes.min() * _GROWTHS)), None) for way in ways
    )
    plans = [each for each in found if each]
    return next((each for each in plans if each.size <= _WASTE * min(one.size for one in plans)), None)


def _plausible(gaps: Floats, variances: Floats, degrees: Floats, rng: np.random.Generator) -> Floats:
    """Draws of the true gaps. Those that noise could have given, among so many, are taken to be 0."""
    squares = special.ndtri(special.stdtr(degrees, -np.abs(gaps) / np.sqrt(variances))) ** 2
    is_clear = squares > _CLEAR + 2 * np.log(len(gaps))
    if len(gaps) > 4 and np.median(squares) > _CLEAR / 2:  # so many stand out that the rest are no 0 either
        is_clear[:] = True
    kept = is_clear * (1 - 1 / np.maximum(squares, 1))
    return kept * gaps + np.sqrt(kept * variances) * rng.standard_normal((_DRAWS, len(gaps)))
