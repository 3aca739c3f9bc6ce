import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from ringtrue.stats.accuracy import auc, balanced_accuracy, credit
from ringtrue.stats.design import Design
from ringtrue.stats.folds import assign_folds, link
from ringtrue.stats.gaps import bootstrap, cohens_d, moments, variance_ratio
from ringtrue.stats.shape import Distributions, Floor
from ringtrue.stats.significance import mann_whitney, q_values, rank_sums

samples = st.lists(st.integers(0, 40).map(lambda value: value / 4), min_size=3, max_size=60).filter(np.ptp)


def sides(observed, synthetic):
    values = np.r_[observed, synthetic].astype(float)
    return Design(np.arange(len(values)) >= len(observed), np.zeros(len(values), dtype=int)), values


@given(samples, samples)
def test_moments_and_effect_sizes_are_numpys(observed, synthetic):
    design, values = sides(observed, synthetic)
    variances = np.var(observed, ddof=1), np.var(synthetic, ddof=1)
    d = (np.mean(synthetic) - np.mean(observed)) / np.sqrt(np.mean(variances))
    assert cohens_d(*moments(design, values)) == pytest.approx(d, abs=1e-9)
    assert variance_ratio(design, values).value == pytest.approx(variances[1] / variances[0])


@given(samples, samples)
def test_ranks_quantiles_and_distances_are_scipys(observed, synthetic):
    both = Distributions.of(*sides(observed, synthetic))
    assert mann_whitney(both) == pytest.approx(
        stats.mannwhitneyu(observed, synthetic, method="asymptotic").pvalue
    )
    levels = [0.05, 0.25, 0.5, 0.95]
    assert both.quantiles(levels) == pytest.approx(
        np.stack([np.quantile(s, levels) for s in (observed, synthetic)])
    )
    edges = both.bin_edges()
    bins = [np.bincount(np.digitize(s, edges[1:-1], right=True), minlength=30) for s in (observed, synthetic)]
    wasserstein, divergence = both.distances(edges, both.mass[:, :1], both.mass[:, 1:])
    assert wasserstein == pytest.approx(stats.wasserstein_distance(observed, synthetic), abs=1e-9)
    assert divergence == pytest.approx(jensenshannon(*bins, base=2) ** 2, abs=1e-9)


def test_the_floor_is_the_distance_between_two_samples_of_one_population():
    rng = np.random.default_rng(0)
    both = Distributions.of(*sides(rng.normal(size=800), rng.normal(5, size=200)))
    fresh = [stats.wasserstein_distance(rng.normal(size=800), rng.normal(size=200)) for _ in range(200)]
    assert Floor(both.design, rng).distances(both, both.bin_edges())[0] == pytest.approx(
        np.mean(fresh), rel=0.2
    )


def test_the_bootstrap_is_scipys_percentile_one():
    rng = np.random.default_rng(1)
    observed, synthetic = rng.exponential(size=300), rng.exponential(2, size=200)
    ours, _ = bootstrap(*sides(observed, synthetic), rng)
    theirs = stats.bootstrap(
        (observed, synthetic), lambda a, b, axis: b.mean(axis) - a.mean(axis), method="percentile", rng=0
    )
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.03)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_q_values_are_statsmodels_and_skip_what_was_not_tested(p_values):
    *ours, untested = q_values(np.array([*p_values, np.nan]))
    assert ours == pytest.approx(multipletests(p_values, method="fdr_bh")[1]) and np.isnan(untested)


def test_accuracy_and_auc_are_scikit_learns():
    rng = np.random.default_rng(2)
    design, scores = sides(rng.beta(2, 3, 300).round(1) + 0.01, rng.beta(3, 2, 120).round(1) + 0.01)
    accuracy = balanced_accuracy(design, credit(design, scores), 1).value
    assert accuracy == pytest.approx(balanced_accuracy_score(design.synthetic, scores > 0.5))
    area = auc(design, scores, np.zeros(420, dtype=int), 1).value
    assert area == pytest.approx(roc_auc_score(design.synthetic, scores))


@pytest.mark.parametrize("right", [400, 500])
def test_independent_answers_get_wilsons_interval(right):
    design, credits = sides(np.arange(500) < right, np.arange(500) < right)
    ours = balanced_accuracy(design, credits, 1)
    assert (ours.low, ours.high) == pytest.approx(
        proportion_confint(2 * right, 1000, method="wilson"), abs=2e-4
    )


@given(st.integers(0, 10**6))
def test_folds_split_no_author_and_no_pair(seed):
    rng = np.random.default_rng(seed)
    authors, pairs = rng.integers(40, size=100), rng.integers(2000, size=100)
    folds = assign_folds(link(authors, pairs), np.arange(100) % 2, 5, rng)
    assert all(len(set(folds[codes == code])) == 1 for codes in (authors, pairs) for code in codes)
    assert set(folds) == set(range(5))


@pytest.mark.parametrize("seed", range(20))
def test_one_error_fewer_never_widens_a_high_accuracys_interval(seed):
    rng = np.random.default_rng(seed)
    design = Design(np.arange(192) >= 96, np.zeros(192, dtype=int), (np.arange(192) // 12,))
    # Errors that are scattered, or that fall on two authors.
    errors = rng.permutation(192 if seed % 2 else 24)[:12]
    intervals = [balanced_accuracy(design, ~np.isin(np.arange(192), errors[:n]), 2.25) for n in range(13)]
    assert np.all(np.diff([each.low for each in intervals]) < 0)
    assert np.all(np.diff([each.high - each.low for each in intervals]) > 0)


@given(samples, samples)
def test_rank_sums_of_one_event_are_scipys(observed, synthetic):
    assert rank_sums(*sides(observed, synthetic)) == pytest.approx(stats.ranksums(observed, synthetic).pvalue)
