"""Balanced accuracy and AUC of held-out predictions, with intervals that allow for training."""

import numpy as np
from scipy import optimize, special, stats

from ringtrue.stats.arrays import Codes, Floats, Mask
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM, Contrast, Estimate
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval


def training_inflation(n_tested: int, n_train: float) -> float:
    """How far the variance exceeds that of fixed predictions (Nadeau and Bengio, 2003).

    Folds share their training posts, so their errors move together. For five folds this is 2.25.
    """
    return 1 + n_tested / n_train


def credit(design: Design, probabilities: Floats) -> Floats:
    """1 for each right answer, 0 for each wrong one, and a half for no opinion."""
    return (1 + np.sign(probabilities - 0.5) * np.where(design.synthetic, 1, -1)) / 2


def balanced_accuracy(design: Design, credits: Floats, inflation: float) -> Interval:
    return _wilson(design, credits, inflation)


def auc(design: Design, probabilities: Floats, folds: Codes, inflation: float) -> Interval:
    """From DeLong's placements. Posts are compared only within a fold and an event, as scales differ."""
    placements = np.full(len(folds), np.nan)
    blocks = folds * design.n_events + design.events
    for block in np.unique(blocks):
        rows = np.flatnonzero(blocks == block)
        synthetic, ranks = design.synthetic[rows], stats.rankdata(probabilities[rows])
        if synthetic.all() or not synthetic.any():
            continue
        for side in (synthetic, ~synthetic):
            below = (ranks[side] - stats.rankdata(ranks[side])) / (~side).sum()
            placements[rows[side]] = below if side is synthetic else 1 - below
    compared = ~np.isnan(placements)
    if not compared.any():
        return Interval(np.nan, np.nan, np.nan)
    design = design.take(compared)
    # Either side's mean placement estimates the AUC, and the errors of the two add up.
    return _wilson(design, placements[compared], inflation, scale=4)


def _wilson(design: Design, values: Floats, inflation: float, scale: float = 1) -> Interval:
    """Wilson's interval, with the clustered variance. For independent posts it is the usual one.

    A few errors cannot show how errors cluster. So the degrees of freedom, and the variance of errors
    that were not seen, come from the design alone. One error fewer then never lowers the lower bound.
    """
    contrast = design.contrast(0.5, 0.5)
    estimate, (unseen, degrees) = contrast.estimate(values), contrast.expected()
    share = float(np.clip(round(estimate.value.item(), 12), 0, 1))
    if not degrees >= MIN_DEGREES_OF_FREEDOM:
        return Interval(share, np.nan, np.nan)
    binomial = share * (1 - share)
    seen = max(estimate.variance.item() * scale, binomial * (design.weights**2).sum() / 4)
    reach = special.stdtrit(degrees, 0.975) * np.sqrt(inflation)

    def beyond(truth: float) -> float:
        own = truth * (1 - truth)
        variance = seen * own / binomial if own < binomial else seen + unseen * (own - binomial)
        return abs(truth - share) - reach * np.sqrt(variance)

    def bound(end: float) -> float:
        start = share + 1e-9 * (end - share)
        return optimize.brentq(beyond, start, end) if beyond(start) < 0 < beyond(end) else end

    return Interval(share, bound(0.0), bound(1.0))


def symmetric_accuracy(synthetic: Mask, probabilities: Floats) -> float:
    """What the accuracy would be, were synthetic posts only as distinctive as the observed ones are.

    That is judged by the observed posts that score below nine tenths of the synthetic, for normal scores.
    """
    distinctive = np.mean(probabilities[~synthetic] <= np.quantile(probabilities[synthetic], 0.1))
    return float(special.ndtr(max(special.ndtri(distinctive) - special.ndtri(0.1), 0) / 2))


def paired_difference(
    first: tuple[Design, Floats], second: tuple[Design, Floats], inflation: float
) -> Estimate:
    """The second balanced accuracy less the first, each given as a design and its credits."""
    (a, a_credits), (b, b_credits) = first, second
    coefficients = np.zeros(4 * max(a.n_events, b.n_events))
    coefficients[0 : 4 * a.n_events : 2] = -0.5 / a.n_events
    coefficients[1 : 4 * b.n_events : 2] = 0.5 / b.n_events
    clusterings = tuple(map(np.concatenate, zip(a.clusterings, b.clusterings, strict=True)))
    runs = None if a.runs is None or b.runs is None else np.concatenate([a.runs, b.runs])
    contrast = Contrast(np.concatenate([2 * a.cells, 2 * b.cells + 1]), coefficients, clusterings, runs)
    estimate = contrast.estimate(np.concatenate([a_credits, b_credits]))
    return estimate.widened(estimate.for_these_runs.variance * (inflation - 1))
