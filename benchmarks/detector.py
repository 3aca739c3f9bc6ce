"""The quick detector on TweepFake (Fagni et al., 2021): trained on train.csv, scored on validation.csv.

python benchmarks/detector.py DATA_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.quick import QuickDetector
from ringtrue.measures.lexical import lexical_pass
from ringtrue.posts.text.prepare import prepare


def main():
    start = time.perf_counter()
    folder = Path(sys.argv[1]) / "tweepfake"
    parts = [
        pl.read_csv(folder / f"{name}.csv", separator=";", infer_schema=False)
        for name in ("train", "validation")
    ]
    tweets = pl.concat(parts)
    prepared = prepare(tweets["text"])
    measures = lexical_pass(prepared["prepared"], prepared["link_count"]).values.to_numpy().astype(float)
    labels, rows = (tweets["account.type"] == "bot").to_numpy(), np.arange(tweets.height)
    fold = Fold(rows[: parts[0].height], rows[parts[0].height :], seed=0)
    # The published split is by tweet, with the same accounts on both sides, so each tweet is its own group.
    probabilities = QuickDetector(prepared["prepared"].to_list(), measures).predict(fold, labels, rows)
    accuracy = np.mean((probabilities > 0.5) == labels[fold.test])
    print(f"accuracy {accuracy:.4f} on {len(fold.test):,} tweets, in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
