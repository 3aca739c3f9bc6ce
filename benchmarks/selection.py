"""Select from a pool by each method, and judge the result against the true replies.

    python benchmarks/selection.py POOL [--methods first population] [--bert population] [--audit]

POOL holds candidates.csv, reference.csv and observed.csv, as `ringtrue simulate` writes them. Both judges are
tested on blocks of authors that they did not train on. No selection uses BERT. The method `selector` is
`ringtrue.Selector`, given the messages one by one.
"""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import torch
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
from ringtrue.selection.methods import NAMES

METHODS = (*NAMES, "selector")
TUNED = 3  # blocks on which the weights of `population` were chosen, and the number that BERT trains on


def ngram_judge(texts, labels, blocks):
    judge = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 4), lowercase=False, min_df=2, sublinear_tf=True),
        LogisticRegression(C=4, max_iter=1000),
    )
    return cross_val_predict(judge, texts, labels, groups=blocks, cv=LeaveOneGroupOut()) == labels


def bert_judge(texts, labels, blocks, seed, model):
    """Each seed tests on two other blocks."""
    tested = (blocks - 1 + 2 * seed) % 5 >= TUNED
    fold = Fold(np.flatnonzero(~tested), np.flatnonzero(tested), seed=seed)
    right = (EncoderDetector(texts, model).predict(fold, labels, blocks) > 0.5) == labels[tested]
    return f"{right.mean():.3f} on {len(right)} posts"


@contextmanager
def products(given):
    torch.backends.mkldnn.matmul.fp32_precision = "bf16" if given.amx else "none"
    # A cache of rounded weights would outlive the optimiser's steps.
    with torch.autocast("cpu", torch.bfloat16, enabled=given.autocast, cache_enabled=False):
        yield
    torch.backends.mkldnn.matmul.fp32_precision = "none"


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


def print_audit(pool, chosen):
    result = ringtrue.audit(
        pool / "observed.csv", chosen, reference=pool / "reference.csv", no_models=True, quiet=True
    )
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200):
        print(result.persons.filter(statistic="attribution").select(pl.selectors.float()))
        print(result.checks.select("check", pl.selectors.float(), pl.selectors.boolean()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--bert", nargs="*", choices=METHODS, default=[], help="those for BERT to judge too")
    parser.add_argument("--bert-seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--bert-model", default=BERT)
    parser.add_argument("--amx", action="store_true", help="BERT multiplies in bfloat16, if on a Xeon")
    parser.add_argument("--autocast", action="store_true", help="BERT runs in bfloat16, as on a GPU")
    parser.add_argument("--audit", action="store_true", help="also give `retained` and an audit's checks")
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
        if given.audit:
            print_audit(given.pool, chosen)
        for seed in given.bert_seeds if method in given.bert else ():
            with products(given):
                print(
                    f"{method}: BERT, seed {seed}, {bert_judge(*sample, seed, given.bert_model)}", flush=True
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ.setdefault("RINGTRUE_CACHE", empty)
        main()
