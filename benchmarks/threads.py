"""Time the statistics of conversations, from the posts' ids to the tables, at two sizes.

python benchmarks/threads.py [--posts 1000000]

The threads are random trees of very unequal size. Half of the posts are on each side.
"""

import argparse
import time

import numpy as np
import polars as pl
from trials import only

import ringtrue
from ringtrue.comparison import runner
from ringtrue.comparison.question import Question
from ringtrue.posts.joining import sides


def forest(n, rng):
    sizes = np.minimum(rng.zipf(1.7, n), 5000)
    sizes = sizes[: np.searchsorted(np.cumsum(sizes), n) + 1]
    first, ids = np.repeat(np.cumsum(sizes) - sizes, sizes)[:n], np.arange(n)
    parents = np.maximum(first, ids - rng.geometric(0.2, n))
    return pl.DataFrame(
        {"id": ids + 1, "parent_id": parents + 1, "author": rng.integers(n // 20, size=n)}
    ).with_columns(
        pl.when(pl.Series(ids > first)).then("parent_id"),
        time=pl.from_epoch(pl.col("id") + 1_700_000_000),
        text=pl.format("the post of writer{} on topic{}", "author", pl.col("parent_id") % 500),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--posts", type=int, default=1_000_000)
    most, rng, seconds = parser.parse_args().posts, np.random.default_rng(0), {}

    def timed(name, work):
        def call(*given, **options):
            started = time.perf_counter()
            result = work(*given, **options)
            seconds[name] = time.perf_counter() - started
            return result

        return call

    sides.link_posts = timed("linking", sides.link_posts)  # it is a step of reading
    runner.reply_trees = timed("trees", runner.reply_trees)
    Question.answer = timed("statistics", Question.answer)
    for n in (most // 10, most):
        with only(["conversations"]):
            ringtrue.audit(forest(n // 2, rng), forest(n // 2, rng), no_models=True, quiet=True)
        parts = ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items())
        print(f"{n:>10,} posts: {sum(seconds.values()):.2f} s ({parts})", flush=True)


if __name__ == "__main__":
    main()
