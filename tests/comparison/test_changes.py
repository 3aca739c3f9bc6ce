"""The rows of `changes` allow for each other."""

import numpy as np
import polars as pl
import pytest
from fixtures.forum import forum
from statsmodels.stats.multitest import multipletests

import ringtrue


def test_measures_that_move_by_chance_are_undecided():
    rng, names = np.random.default_rng(0), [f"x{number}" for number in range(60)]

    def side(seed, shift):
        values = {name: rng.normal(shift, size=200) for name in names}
        return forum(200, seed=seed).select("text").with_columns(**values)

    sources = {"old": side(1, 1), "new": side(2, 1).with_columns(pl.col("x0") - 1)}
    options = {"measure": names, "against": "old", "sample": 40, "no_models": True, "quiet": True}
    rows = ringtrue.audit(side(0, 0), sources, **options).changes.drop_nulls("q_value")
    rows = rows.filter(pl.col("statistic") != "accuracy", ~pl.col("statistic").str.contains(":"))
    seems_moved = (rows["difference_low"] > 0) | (rows["difference_high"] < 0)
    assert seems_moved.sum() > 1 and seems_moved.equals(rows["p_value"] < 0.05)
    assert rows.filter(pl.col("outcome") != "undecided")["statistic", "outcome"].rows() == [("x0", "closer")]
    theirs = multipletests(rows["p_value"].to_numpy(), method="fdr_bh")[1]
    assert rows["q_value"].to_numpy() == pytest.approx(np.minimum(3 * theirs, 1))  # of three families
