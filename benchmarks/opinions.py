"""Shares that a hundred labels correct: their intervals' coverage and width, and ppi-python beside them.

python benchmarks/opinions.py DATA_FOLDER [--draws 200]

Each draw takes both sides afresh from the corpus, by whole threads where it has any, and labels 100 posts of
each. The truth is the corpus's share.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import RidgeCV

from ringtrue.comparison.content.views import Held
from ringtrue.measures.tokens import words_of
from ringtrue.measures.word_vectors import unit, uses_of, word_vectors
from ringtrue.posts.text.language import ENGLISH, Languages
from ringtrue.stats.corrected import corrected
from ringtrue.stats.design import Design

LABELS = 100


def models(truth, vectors, sides, known, rng):
    """Guesses for every post."""
    good = np.where(rng.random(len(truth)) < 0.1, 1 - truth, truth)
    learned, folds = np.zeros(len(truth)), rng.integers(5, size=len(truth))
    for fold in range(5):
        learns = known & (folds != fold)
        fitted = RidgeCV(np.geomspace(0.3, 30, 5)).fit(vectors[learns], truth[learns])
        learned[folds == fold] = fitted.predict(vectors[folds == fold]) - truth[learns].mean()
    return {
        "labels alone": np.zeros(len(truth)),
        "the default classifier": learned,
        "a model that is right 9 times in 10": good,
        "one that errs on one side": np.where(sides & (rng.random(len(truth)) < 0.5), 1, good),
        "a useless one": rng.random(len(truth)).round(),
    }


def coverage(name, posts, draws):
    truth, rng = posts["truth"].to_numpy().astype(float), np.random.default_rng(0)
    uses, words = uses_of(words_of(posts["text"], Languages.all_in(ENGLISH, len(posts))))
    vectors = unit(uses @ word_vectors(words))
    threads = [
        each.to_numpy()
        for each in posts.with_row_index().group_by("thread", maintain_order=True).agg("index")["index"]
    ]
    found, half = {}, len(threads) // 2
    for _ in range(draws):
        chosen = [threads[each] for each in rng.integers(len(threads), size=2 * half)]
        rows, clusters = np.concatenate(chosen), np.repeat(np.arange(2 * half), list(map(len, chosen)))
        sides, known = clusters >= half, np.zeros(len(rows), dtype=bool)
        for side in (sides, ~sides):
            known[rng.choice(np.flatnonzero(side), LABELS, replace=False)] = True
        design = Design(sides, np.zeros(len(rows), dtype=np.intp), (clusters,), lends=True)
        for model, guesses in models(truth[rows], vectors[rows], sides, known, rng).items():
            values = corrected(np.where(known, truth[rows], np.nan), guesses, design.cells, design.cells)
            held = Held(values, design, np.array([LABELS, LABELS]))
            share, gap = held.shift(0, 1), held.shift(-1, 1)
            holds = abs(share.value - truth.mean()) <= share.reach(0.95), abs(gap.value) <= gap.reach(0.95)
            found.setdefault(model, []).append([*holds, gap.reach(0.95)])
    means = {model: np.mean(own, axis=0) for model, own in found.items()}
    for model, (share, gap, reach) in means.items():
        narrower = 1 - reach / means["labels alone"][2]
        print(
            f"{name:8}{model:37} share {share:.1%}, gap {gap:.1%}; ±{100 * reach:.1f} points, "
            f"{narrower:.0%} narrower"
        )


def beside_ppi_python():
    try:
        from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
    except ImportError:
        print("ppi-python is not installed, so it was not compared.")
        return
    rng, gaps = np.random.default_rng(0), []
    for _ in range(100):
        truth = (rng.random(2000) < 0.35).astype(float)
        guesses, known = np.where(rng.random(2000) < 0.15, 1 - truth, truth), np.arange(2000) % 1000 < LABELS
        design = Design(np.arange(2000) >= 1000, np.zeros(2000, dtype=np.intp))
        values = corrected(np.where(known, truth, np.nan), guesses, design.cells, design.cells)
        ours = Held(values, design, np.array([LABELS, LABELS])).shift(1, 0)
        given = truth[:LABELS], guesses[:LABELS], guesses[LABELS:1000]
        low, high = ppi_mean_ci(*given, alpha=0.05)
        gaps.append(
            [
                abs(ours.value - ppi_mean_pointestimate(*given).item()),
                2 * ours.reach(0.95) / (high - low).item(),
            ]
        )
    off, wider = np.mean(gaps, axis=0)
    print(
        f"Beside ppi-python, shares differ by {100 * off:.2f} points on average, and intervals are "
        f"{wider:.2f} times as wide."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=200)
    given = parser.parse_args()
    tweets = pl.read_csv(given.data / "opinions/tweets.csv")
    debates = pl.read_csv(given.data / "threads/debates.csv").drop_nulls("stance")
    coverage(
        "tweets",
        tweets.select("text", truth=pl.col("stance") == "favour", thread=pl.int_range(pl.len())),
        given.draws,
    )
    coverage(
        "debates",
        debates.select(pl.col("text").str.head(400), truth=pl.col("stance") == "pro", thread="thread_id"),
        given.draws,
    )
    beside_ppi_python()
