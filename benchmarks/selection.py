"""Select from a pool by each method, and judge the result against the true replies.

    python benchmarks/selection.py POOL [--methods first population] [--bert population]

POOL holds candidates.csv, reference.csv and observed.csv, as `ringtrue simulate` writes them. Both judges are
tested on blocks of authors that they did not train on. No selection uses BERT.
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
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.encoder import EncoderDetector
from ringtrue.core.settings import BERT
from ringtrue.measures.embedding import embed
from ringtrue.posts.text.prepare import prepare
from ringtrue.selection.methods import NAMES as METHODS

TUNED = 3  # blocks on which the weights of `population` were chosen, and on which BERT trains


def ngram_judge(texts, labels, blocks):
    judge = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, min_df=2, sublinear_tf=True),
        LogisticRegression(C=4, max_iter=1000),
    )
    return cross_val_predict(judge, texts, labels, groups=blocks, cv=LeaveOneGroupOut()) == labels


def bert_judge(texts, labels, blocks):
    tested = blocks > TUNED
    fold = Fold(np.flatnonzero(~tested), np.flatnonzero(tested), seed=0)
    right = (EncoderDetector(texts, BERT).predict(fold, labels, blocks) > 0.5) == labels[tested]
    return f"{right.mean():.3f} on {len(right)} posts"


def duplicates(texts):
    return len(texts) - len(set(texts))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--bert", nargs="*", choices=METHODS, default=[], help="those for BERT to judge too")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    truths = ringtrue.read(given.pool / "observed.csv", quiet=True).select("pair", truth="text")
    for method in given.methods:
        reference = given.pool / ("observed.csv" if method == "cosine" else "reference.csv")
        start = time.perf_counter()
        chosen = ringtrue.select(
            given.pool / "candidates.csv", reference=reference, method=method, seed=given.seed, quiet=True
        )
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
        if method in given.bert:
            print(f"{method}: BERT {bert_judge(*sample)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ.setdefault("RINGTRUE_CACHE", empty)
        main()
