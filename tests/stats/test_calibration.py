"""A quick version of benchmarks/calibration.py, on simulated authors who have habits."""

import numpy as np
import pytest

from ringtrue.comparison.analyses.similarity import summary
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.quick import LengthDetector
from ringtrue.stats.accuracy import balanced_accuracy, credit, training_inflation
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import mean_difference, variance_ratio
from ringtrue.stats.shape import Distributions
from ringtrue.stats.significance import mann_whitney

SCHEMES = {
    "halves": ([20] * 25, [20] * 25),
    "five a side": ([40] * 5, [40] * 5),
    "one dominant": ([200] + [8] * 25, [20] * 25),
}


def people(observed, synthetic):
    authors = np.repeat(np.arange(len(observed) + len(synthetic)), observed + synthetic)
    return Design(authors >= len(observed), np.zeros(len(authors), dtype=int), (authors,))


def lengths(design, rng):
    authors = design.clusterings[0]
    return np.exp(0.25 * rng.normal(size=authors.max() + 1)[authors] + 0.5 * rng.normal(size=len(authors)))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_false_alarms_are_rare_where_mann_whitneys_are_not(scheme):
    design, rng = people(*SCHEMES[scheme]), np.random.default_rng(0)
    draws = [lengths(design, rng) for _ in range(600)]
    alarms = np.mean([mean_difference(design, values).p_value.item() < 0.05 for values in draws])
    assert (0.03 if scheme == "halves" else 0) <= alarms <= 0.07
    assert np.mean([mann_whitney(Distributions.of(design, values)) < 0.05 for values in draws[:100]]) > 0.25


def test_intervals_of_variance_ratios_and_medians_cover_the_truth():
    design, rng = people(*SCHEMES["halves"]), np.random.default_rng(1)
    ratios, medians = [], []
    for _ in range(400):
        values = lengths(design, rng)
        ratio = variance_ratio(design, values * (1 + design.synthetic))
        median = summary(values, design.events, list(design.clusterings))
        ratios.append(ratio.low <= 4 <= ratio.high)
        medians.append(median["median_low"] <= 1 <= median["median_high"])
    assert min(np.mean(ratios), np.mean(medians)) >= 0.92


def test_the_interval_of_a_detectors_accuracy_covers_chance():
    design, rng = people([10] * 20, [10] * 20), np.random.default_rng(2)
    folds, covered = design.clusterings[0] % 5, []
    for _ in range(80):
        detector, answers = LengthDetector(20 * lengths(design, rng)[:, None]), np.empty(len(folds))
        for number in range(5):
            fold = Fold(np.flatnonzero(folds != number), np.flatnonzero(folds == number), 0)
            answers[fold.test] = detector.predict(fold, design.synthetic, design.clusterings[0])
        interval = balanced_accuracy(design, credit(design, answers), training_inflation(400, 320))
        covered.append(interval.low <= 0.5 <= interval.high)
    assert np.mean(covered) >= 0.92


def test_a_fifth_of_a_standard_deviation_is_found():
    design, rng = Design(np.arange(2000) >= 1000, np.zeros(2000, dtype=int)), np.random.default_rng(3)
    draws = (rng.exponential(size=2000) + 0.2 * design.synthetic for _ in range(200))
    assert np.mean([mean_difference(design, values).p_value.item() < 0.05 for values in draws]) >= 0.9


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_variance_ratio_of_a_heavy_tailed_measure_is_covered(scheme):
    design, rng = people(*SCHEMES[scheme]), np.random.default_rng(4)
    ratios = [variance_ratio(design, lengths(design, rng) ** 2.5) for _ in range(400)]
    assert np.mean([each.low <= 1 <= each.high for each in ratios if not np.isnan(each.low)]) >= 0.9
