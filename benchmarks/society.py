"""The questions `community` and `stability`: each real month against the others, and their cost.

python benchmarks/society.py DATA_FOLDER [--only months|cost]
"""

import argparse
import time
import tracemalloc
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from trials import only

import ringtrue
from ringtrue.comparison.question import Question

ASKED = "community", "stability"


def months(data):
    """The file has no text, so each post gets one that says nothing."""
    posts = pl.read_csv(data / "threads/voat_months.csv").with_columns(text=pl.format("Post number {}", "id"))
    outcomes = Counter()
    for month in posts["window"].unique().sort():
        is_one = pl.col("window") == month
        with only(["community"]):
            result = ringtrue.audit(posts.filter(~is_one), posts.filter(is_one), no_models=True, quiet=True)
        outcomes[result.verdicts["outcome"].item()] += 1
    print(f"One month against the other 29: {dict(outcomes)}")


def forum(texts, size, rng, *, runs=1, has_star=False):
    """Threads of ten posts, by a tenth as many authors of very unequal activity."""
    number = np.arange(size)
    place, authors = number % 10, (size // 10 * rng.random(size) ** 3).astype(int)
    parents = number - (place if has_star else 1 + (rng.random(size) * place).astype(int))
    return pl.DataFrame(
        {
            "id": number,
            "parent_id": pl.Series(parents).set(pl.Series(place == 0), None),
            "author": np.where(has_star & (place == 0), 0, authors),
            "time": (1.7e9 + np.cumsum(rng.exponential(60, size))).astype(int),
            "text": texts.gather(rng.integers(len(texts), size=size)),
            **({"run": number // 10 % runs} if runs > 1 else {}),
        }
    )


def cost(data):
    texts = pl.read_csv(data / "replies/ubuntu.csv")["reply_text"].drop_nulls()
    answer = Question.answer
    for size, options in (
        (100_000, {}),
        (1_000_000, {}),
        (100_000, {"has_star": True}),
        (1_000_000, {"has_star": True}),
        (100_000, {"runs": 10}),
        (100_000, {"runs": 100}),
    ):
        rng, asked = np.random.default_rng(0), []
        real = forum(texts, size // 2, rng, has_star=options.get("has_star", False))
        made = forum(texts, size // 2, rng, **options)

        def noted(question, case, asked=asked):
            asked.append((question, case))
            return answer(question, case)

        with only(ASKED), patch.object(Question, "answer", noted):
            ringtrue.audit(real, made, no_models=True, quiet=True)
        # The reply trees are built for `conversations` in any case.
        start = time.perf_counter()
        for each in asked:
            answer(*each)
        seconds = time.perf_counter() - start
        tracemalloc.start()
        kept = [answer(*each) for each in asked]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{size:>9,} posts {options or ''}: {seconds:.2f} s, {peak / 1e9:.2f} GB of arrays, {len(kept)} "
            "questions",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=("months", "cost"))
    given = parser.parse_args()
    for part in (months, cost):
        if given.only in (None, part.__name__):
            part(given.data)
