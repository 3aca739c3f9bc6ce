"""The papers' rank tests, which take posts to be independent."""

import numpy as np
from scipy import special, stats

from ringtrue.stats.arrays import Floats
from ringtrue.stats.design import Design
from ringtrue.stats.shape import Distributions


def rank_sums(design: Design, values: Floats) -> float:
    """SciPy's `ranksums`, which does not correct for ties.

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
    """Two-sided p, by the normal approximation with corrections for ties and continuity.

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
