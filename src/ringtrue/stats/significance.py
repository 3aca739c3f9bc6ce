"""Tests beyond those of a mean: of ranks and of tails; and the correction for many tests."""

import numpy as np
from scipy import special, stats

from ringtrue.core.settings import SIGNIFICANT
from ringtrue.stats.arrays import Floats
from ringtrue.stats.design import Design
from ringtrue.stats.shape import Distributions

_LARGEST = 3
_TIMES = 2  # the largest observed value
_TAIL_VALUES = 50


def is_significant(p_value: float | None) -> bool:
    """Of a p-value or a q-value. A test that was not made is not."""
    return p_value is not None and p_value < SIGNIFICANT


def q_values(p_values: Floats) -> Floats:
    """Benjamini–Hochberg over the tests that were made; NaN stays NaN."""
    result = np.array(p_values, dtype=float)
    tested = ~np.isnan(result)
    if tested.any():
        result[tested] = stats.false_discovery_control(result[tested])
    return result


def rank_sums(design: Design, values: Floats) -> float:
    """SciPy's `ranksums`, which takes posts to be independent and does not correct for ties.

    Unless the events already weigh the same on each side, posts are ranked within their event and the
    events are given equal weights.
    """
    strata = design.events if np.ptp(design.sizes, axis=0).any() else np.zeros_like(design.events)
    shift = variance = 0.0
    for stratum in range(strata.max() + 1):
        synthetic, ranks = design.synthetic[strata == stratum], stats.rankdata(values[strata == stratum])
        pairs = float(synthetic.sum()) * (~synthetic).sum()
        shift += (ranks[synthetic] - ranks.mean()).sum() / pairs
        variance += (len(ranks) + 1) / (12 * pairs)
    return float(2 * special.ndtr(-abs(shift) / np.sqrt(variance)))


def mann_whitney(distributions: Distributions) -> float:
    """Two-sided p for independent posts: the normal approximation, with corrections for ties and continuity.

    Where the sides differ in their mix of events, posts are ranked within their event and the
    events weigh the same, as a plain pool would show a difference under perfect imitation.
    """
    design, n_levels = distributions.design, len(distributions.levels)
    same_mix = (design.sizes * design.sizes.sum(axis=0)[::-1]).std(axis=1).max() == 0
    keys = 2 * distributions.codes + design.synthetic
    strata = [keys] if same_mix else map(keys.take, design.event_rows)
    shift = variance = step = 0.0
    for stratum in strata:
        observed, synthetic = np.bincount(stratum, minlength=2 * n_levels).reshape(-1, 2).T.astype(float)
        pairs, n, ties = observed.sum() * synthetic.sum(), len(stratum), observed + synthetic
        shift += synthetic @ (np.cumsum(observed) - observed / 2) / pairs - 0.5
        variance += (n + 1 - (ties**3 - ties).sum() / (n * (n - 1))) / (12 * pairs)
        step = max(step, 0.5 / pairs)
    if n_levels == 1 or variance <= 0:
        return 1.0
    return min(1.0, float(2 * special.ndtr((step - abs(shift)) / np.sqrt(variance))))


def p_outsized(observed: Floats, synthetic: Floats) -> float:
    """Whether the largest synthetic values lie beyond anything that the observed tail would give.

    For positive values. A mean cannot show this, since one huge value also makes its error huge. In a Pareto
    tail, each of the largest synthetic values lies so far beyond all observed ones with a chance that follows
    from the two sample sizes and the tail's index.
    """
    times = np.sort(synthetic)[::-1][:_LARGEST] / observed.max()
    odds = len(observed) / len(synthetic) * times ** _tail_index(observed)
    p_values = (1 + odds) ** -np.arange(1.0, len(times) + 1)
    return float(min(_LARGEST * p_values[times >= _TIMES].min(initial=1), 1))


def _tail_index(values: Floats) -> float:
    """Hill's (1975), less two standard errors. At least 1, which is as heavy as threads' sizes get."""
    top = np.log(np.sort(values)[::-1][: min(len(values) // 4, _TAIL_VALUES) + 1])
    excess, n = (top - top[-1]).sum(), len(top) - 1
    return max((n - 2 * np.sqrt(n)) / excess, 1) if excess else 1
