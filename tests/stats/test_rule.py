"""The parts of the rule for verdicts: against SciPy, by hand and by simulation."""

import numpy as np
import pytest
from scipy import stats

from ringtrue.comparison import rule
from ringtrue.stats.design import Design
from ringtrue.stats.equivalence import spread
from ringtrue.stats.gaps import mean_difference, share_difference
from ringtrue.stats.planning import Precision, plan
from ringtrue.stats.significance import p_outsized


def design_of(real, made, *clusterings, runs=None):
    synthetic = np.arange(real + made) >= real
    return Design(synthetic, np.zeros(real + made, dtype=np.intp), clusterings, runs, lends=True)


def with_runs(n_runs, each=100, real=2000):
    return design_of(real, n_runs * each, runs=np.r_[np.arange(real), real + np.repeat(range(n_runs), each)])


def test_without_a_margin_the_p_value_is_welchs_and_with_one_about_the_one_sided():
    values, design = (
        np.random.default_rng(0).normal(size=300) + 0.6 * (np.arange(300) >= 100),
        design_of(100, 200),
    )
    estimate, sides = mean_difference(design, values), (values[100:], values[:100])
    assert rule.beyond(estimate) == pytest.approx(stats.ttest_ind(*sides, equal_var=False).pvalue)
    shifted = stats.ttest_ind(sides[0] - 0.3, sides[1], equal_var=False, alternative="greater")
    assert rule.beyond(estimate, 0.3) == pytest.approx(shifted.pvalue, rel=1e-3)
    assert rule.beyond(estimate, 0.3, unknown=0.2) > rule.beyond(estimate, 0.3)


def test_families_share_the_error_and_a_missing_test_costs_nothing():
    first, second = ([rule.Test({}, "", p) for p in own] for own in ([0.02, np.nan], [0.004, 0.02, 0.9]))
    found = {(test.p_value, round(test.q_value, 6)) for test in rule.adjusted(first, second)}
    assert found == {(0.02, 0.04), (0.004, 0.024), (0.02, 0.06), (0.9, 1)}
    assert [test.p_value for test in rule.failures(first, second)] == [0.004, 0.02]


def test_parts_that_are_each_a_little_off_fail_together():
    tests = [rule.Test({}, "mean", 0.1, rule.Place(rule.EVENT, str(n))) for n in range(20)]
    assert not rule.failures(tests)
    (together,) = rule.together(tests, {})
    assert together.p_value == pytest.approx(stats.chi2.sf(-40 * np.log(0.1), 40))


@pytest.mark.parametrize("n_runs", [2, 4, 5, 10])
def test_runs_that_differ_much_give_the_t_test_of_their_means(n_runs):
    design, rng = with_runs(n_runs), np.random.default_rng(n_runs)
    values = rng.normal(size=len(design.events))
    values[2000:] += np.repeat(5 * np.arange(n_runs), 100)
    estimate, means = mean_difference(design, values), values[2000:].reshape(n_runs, -1).mean(axis=1)
    assert estimate.margin.item() == pytest.approx(
        stats.t.ppf(0.975, n_runs - 1) * stats.sem(means), rel=0.03
    )
    assert estimate.for_these_runs.standard_error < estimate.standard_error / 5


@pytest.mark.parametrize(("n_runs", "least"), [(2, 0.78), (4, 0.9), (5, 0.9), (12, 0.92)])
@pytest.mark.parametrize("between", [0, 0.3])
def test_intervals_cover_with_any_number_of_runs(n_runs, least, between):
    """Two runs that vary a lot can happen to agree, and nothing then shows it."""
    design, rng = with_runs(n_runs), np.random.default_rng(0)
    values = rng.normal(size=(len(design.events), 1000))
    values[2000:] += np.repeat(between * rng.normal(size=(n_runs, 1000)), 100, axis=0)
    estimate = design.difference.estimate(values)
    assert least < np.mean(np.abs(estimate.value) < estimate.margin) < 0.99


@pytest.mark.parametrize("sizes", [[500], [350] + [10] * 15, [100] * 5])
def test_few_synthetic_clusters_borrow_an_interval_that_covers(sizes):
    clusters = np.repeat(range(100 + len(sizes)), [10] * 100 + sizes)
    design, rng = design_of(1000, 500, clusters), np.random.default_rng(0)
    values = rng.normal(size=(1500, 1000)) + 0.5 * rng.normal(size=(clusters.max() + 1, 1000))[clusters]
    estimate = design.difference.estimate(values)
    assert np.mean(np.abs(estimate.value) < estimate.margin) > 0.93
    assert np.median(estimate.margin) < 1.3


def test_few_real_clusters_lend_nothing():
    design = design_of(300, 300, np.repeat(range(4), [100, 100, 100, 300]))
    assert np.isnan(mean_difference(design, np.random.default_rng(0).normal(size=600)).margin)


def test_the_spread_is_the_ratio_of_clipped_deviations_and_ignores_an_outlier():
    rng, design = np.random.default_rng(0), design_of(2000, 2000)
    values = rng.normal(size=4000) * np.where(design.synthetic, 2, 1)
    clipped = np.clip(values, *np.quantile(values[2000:], [0.025, 0.975]))
    ratio = spread(design, values).ratio90
    assert ratio.value == pytest.approx(clipped[2000:].std() / clipped[:2000].std())
    values[np.argmax(values[:2000])] = 1e6
    assert spread(design, values).ratio90.value == pytest.approx(ratio.value, rel=0.01)


def test_a_side_that_never_varies_differs_in_spread():
    found = spread(design_of(200, 200), np.r_[np.random.default_rng(0).normal(size=200), np.zeros(200)])
    assert found.ratio90.value == 0 and rule.beyond(found.shortfall, found.margin) < 1e-6


@pytest.mark.parametrize("ratio", [0.8, 1.25])
def test_a_spread_at_its_limit_seldom_fails_with_heavy_tails_and_clusters(ratio):
    authors, rng, p_values = np.arange(600) // 15, np.random.default_rng(0), []
    design = design_of(300, 300, authors)
    for _ in range(300):
        values = np.exp(rng.normal(size=600) + 0.6 * rng.normal(size=40)[authors])
        found = spread(design, values * np.where(design.synthetic, ratio, 1))
        p_values.append(rule.beyond(found.shortfall, found.margin))
    assert np.mean(np.array(p_values) < 0.05) < 0.07


def test_ten_authors_who_all_happen_to_be_of_one_group_are_no_finding():
    authors = np.arange(1100) // 10
    design, marked = design_of(1000, 100, authors), (authors < 100) & (authors % 5 == 0)
    assert rule.beyond(mean_difference(design, marked * 1.0)) < 0.001
    assert rule.beyond(share_difference(design, marked)) > 0.04


@pytest.mark.parametrize(
    ("index", "sizes"), [(1, (300, 300)), (1, (600, 20)), (2, (600, 20)), (3, (30, 300))]
)
def test_pareto_threads_are_seldom_outsized(index, sizes):
    rng = np.random.default_rng(0)
    p_values = [p_outsized(*(1 + rng.pareto(index, size) for size in sizes)) for _ in range(2000)]
    assert np.mean(np.array(p_values) < 0.01) < 0.015
    assert p_outsized(1 + rng.geometric(0.4, 600), np.array([300, 80, *[1] * 17])) < 1e-4


def precision(independent, clustered=0.0, runs=0.0, gap=0.0):
    return Precision(gap, np.full(2, independent / 0.04), np.full(2, clustered / 0.04), runs / 0.04, 0, 200)


def test_independent_posts_need_about_430_a_side():
    # 2 × ((1.645 + 1.282) / 0.2)² = 428
    found = plan([precision(1 / 100)], np.array([100, 100]), 0, 0.05)
    assert 380 < found.size < 500 and not (found.new_clusters or found.new_runs)


def test_a_plan_asks_for_what_is_scarce_and_for_more_where_all_must_pass():
    sizes = np.array([1000, 1000])
    assert plan([precision(0.001, clustered=0.01)], sizes, 0, 0.05).new_clusters
    assert plan([precision(0.001, runs=0.01)], sizes, 3, 0.05).new_runs
    one, many = (plan([precision(0.01)] * n, sizes, 0, 0.05 / n).size for n in (1, 20))
    assert 1.8 < many / one < 2.8
