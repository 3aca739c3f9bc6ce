"""The values of the smaller tables, each from an independent calculation."""

import zlib

import numpy as np
import polars as pl
import pytest
from fixtures.forum import forum
from scipy import stats

import ringtrue


def audit(observed, synthetic):
    return ringtrue.audit(observed, synthetic, no_models=True, quiet=True)


def of_lengths(lengths, name):
    """Distinct posts with these numbers of words."""
    return [" ".join([f"{name}{number}", *["word"] * (length - 1)]) for number, length in enumerate(lengths)]


def test_robustness_without_duplicates_and_by_medians_is_numpys():
    rng = np.random.default_rng(0)
    real, made = rng.integers(2, 30, 60), rng.integers(8, 14, 40)
    repeated = ["the same long post " * 10] * 20
    table = audit(of_lengths(real, "a"), of_lengths(made, "b") + repeated).robustness.filter(
        measure="word_count"
    )
    rows = {row["variant"]: row for row in table.to_dicts()}
    once, all_ = np.r_[made, 40], np.r_[made, [40] * 20]
    expected = {
        "without_duplicates": (once.mean() - real.mean(), once.var(ddof=1) / real.var(ddof=1)),
        "median": (np.median(all_) - np.median(real), (stats.iqr(all_) / stats.iqr(real)) ** 2),
        "equal_size": (all_.mean() - real.mean(), all_.var(ddof=1) / real.var(ddof=1)),
    }
    for variant, values in expected.items():
        assert (rows[variant]["difference"], rows[variant]["variance_ratio"]) == pytest.approx(values)
    assert [rows[variant]["same_direction"] for variant in expected] == [False, False, True]


@pytest.mark.parametrize(("shifts", "reverses"), [((4, -6, 1), True), ((4, 6, 1), False)])
def test_a_reversal_and_the_mean_absolute_gap_are_found_by_hand(shifts, reverses):
    lengths = np.tile([9, 10, 11], 10)

    def side(name, changes):
        parts = (
            pl.DataFrame({"text": of_lengths(lengths + each, f"{name}{event}x"), "event": str(event)})
            for event, each in enumerate(changes)
        )
        return pl.concat(parts)

    result = audit(side("a", (0, 0, 0)), side("b", shifts))
    pooled = result.gaps.filter(measure="word_count", event="all").row(0, named=True)
    assert pooled["reverses"] is reverses
    assert (pooled["difference"], pooled["mean_absolute_gap"]) == pytest.approx((sum(shifts) / 3, 11 / 3))
    assert pooled["mean_absolute_d"] == pytest.approx(11 / 3 / lengths.std(ddof=1))
    assert result.robustness.filter(measure="word_count", event="all")[
        "rank_correlation"
    ].to_list() == pytest.approx([1] * 3)


def test_diversity_is_counted_with_sets_and_zlib():
    posts = [f"one two w{number % 7} v{number % 3}" for number in range(30)]
    found = dict(audit(["a b c d"] * 30, posts).diversity.select("statistic", "synthetic").rows())
    for size in (1, 2, 3):
        grams = [tuple(post.split()[at : at + size]) for post in posts for at in range(5 - size)]
        assert found[f"distinct_{size}"] == pytest.approx(len(set(grams)) / len(grams))
    text = " ".join(["a b c d"] * 30).encode()
    ratio = audit(["a b c d"] * 30, posts).diversity.filter(statistic="compression_ratio")["observed"].item()
    assert ratio == pytest.approx(len(text) / len(zlib.compress(text, 6)))


def test_shuffling_the_only_telling_measure_costs_half_of_a_perfect_accuracy():
    """Links are removed before any other measure is taken, so nothing can stand in for their count."""
    texts = forum(2000)["text"]
    table = audit(texts[:1000].to_list(), (texts[1000:] + " https://example.org/a").to_list()).importance
    first, *others = table.to_dicts()
    assert (first["measure"], first["higher_in"], first["accuracy"]) == ("link_count", "synthetic", 1)
    # A shuffled label is right half of the time, with a standard error of 0.5 / sqrt(400 × 3 shuffles).
    assert first["permutation"] == pytest.approx(0.5, abs=0.05)
    assert [row["permutation"] for row in others] == pytest.approx([0] * len(others), abs=0.005)
