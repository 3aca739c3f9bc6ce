import numpy as np
import polars as pl
import pytest

from ringtrue.comparison.analyses.similarity import couples, similarity
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.sides import Corpus


def test_each_comparison_pairs_the_posts_that_its_name_says(make_replies):
    real = make_replies(6, 10).with_columns(
        pair="id", parent_text=pl.format("message {}", pl.int_range(60) % 10), parent_id=None
    )
    simulated = real.with_columns(text="made " + pl.col("text"), source=pl.lit("s")).reverse()
    aligned = align(real, simulated, origins=("", ""), seed=0)
    both, posts = Corpus(aligned.posts, ["s"], []).measure().comparison("s"), aligned.posts
    found = couples(both, both.rows, 2000, 0)

    def shared(name):
        first, second = posts[found[name].first], posts[found[name].second]
        kinds = ("side", "author", "parent_text")
        assert all((first[kind] == second[kind]).n_unique() == 1 for kind in kinds)
        return [kind for kind in kinds if first[kind][0] == second[kind][0]]

    assert {name: shared(name) for name in found} == {
        "human_vs_synthetic": ["author", "parent_text"],
        "human_random": ["side"],
        "human_same_author": ["side", "author"],
        "human_same_parent": ["side", "parent_text"],
        "synthetic_same_parent": ["side", "parent_text"],
        "synthetic_random": ["side"],
        "human_vs_synthetic_random": [],
    }
    angles = np.random.default_rng(0).random(120)
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    row = similarity(both, found, lambda rows: vectors[rows])[0]
    quartiles = np.quantile(np.cos(angles[:60] - angles[:59:-1]), [0.25, 0.5, 0.75])
    assert [row["q1"], row["median"], row["q3"], row["n"]] == pytest.approx([*quartiles, 60])
