"""Select from a pool by each method, and judge the result against the true replies.

    python benchmarks/selection.py POOL [--methods first population]

POOL holds candidates.csv, reference.csv and observed.csv, as `ringtrue simulate` writes them. The judge is
tested on blocks of authors that it did not train on. The method `selector` is `ringtrue.Selector`, given the
messages one by one.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

import ringtrue
from ringtrue.measures.embedding import embed
from ringtrue.posts.text.prepare import prepare
from ringtrue.selection.methods import NAMES

METHODS = (*NAMES, "selector")
TUNED = 3  # blocks on which the weights of `population` were chosen


def ngram_judge(texts, labels, blocks):
    judge = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, min_df=2, sublinear_tf=True),
        LogisticRegression(C=4, max_iter=1000),
    )
    return cross_val_predict(judge, texts, labels, groups=blocks, cv=LeaveOneGroupOut()) == labels


def duplicates(texts):
    return len(texts) - len(set(texts))


def one_by_one(candidates, reference, **options):
    selector, seconds = ringtrue.Selector(reference, **options), []
    messages = (
        ringtrue.read(candidates, quiet=True).group_by("pair").agg(pl.first("parent_text", "author"), "text")
    )
    for pair, parent, author, texts in messages.sort("pair").sample(fraction=1, shuffle=True, seed=0).rows():
        start = time.process_time()
        selector.choose(texts, parent=parent, author=author, pair=pair)
        seconds.append(time.process_time() - start)
    middle, slow = np.quantile(seconds, [0.5, 0.95]) * 1000
    print(f"selector: a choice takes {middle:.1f} ms of CPU time (95% within {slow:.1f})")
    return selector.choices()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--no-models", action="store_true", help="select without embeddings")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    truths = ringtrue.read(given.pool / "observed.csv", quiet=True).select("pair", truth="text")
    for method in given.methods:
        reference = given.pool / ("observed.csv" if method == "cosine" else "reference.csv")
        start = time.perf_counter()
        options = {"reference": reference, "no_models": given.no_models, "seed": given.seed, "quiet": True}
        if method == "selector":
            chosen = one_by_one(given.pool / "candidates.csv", **options)
        else:
            chosen = ringtrue.select(given.pool / "candidates.csv", method=method, **options)
        seconds = time.perf_counter() - start
        pairs = chosen.join(truths, on="pair").sort("pair")
        real, made = (prepare(pairs[name])["prepared"].to_list() for name in ("truth", "text"))
        labels = np.arange(2 * len(pairs)) >= len(pairs)
        sample = real + made, labels, np.tile(pairs["block"].cast(pl.Int64), 2)
        cosines = np.einsum("ij,ij->i", embed(real).values, embed(made).values)
        right, later = ngram_judge(*sample), sample[2] > TUNED
        print(
            f"{method}: {len(pairs)} messages in {seconds:.0f} s; "
            f"n-gram judge {right.mean():.3f} (later blocks {right[later].mean():.3f}); "
            f"median cosine {np.median(cosines):.3f} ({np.median(cosines[later[labels]]):.3f}); "
            f"duplicates {duplicates(made)} (real {duplicates(real)})",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ.setdefault("RINGTRUE_CACHE", empty)
        main()
