"""How often real people pass, and how often the advice of an undecided verdict settles it.

python benchmarks/settling.py DATA_FOLDER [--draws 20] [--only NAME ...]

`passing` deals the authors of four corpora of short posts to two sides. In the other checks a small pilot is
audited, and then as much new data as it asks for. Authors and threads are drawn with replacement, each time
under a new name, so that there is no end to them.
"""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from dealing import coin, seed, some
from trials import corpus, only

import ringtrue

_MOST_POSTS = 100_000  # a side; advice beyond it is counted, and not followed


def audit(question, real, made, **options):
    with only([question]):
        result = ringtrue.audit(real, made, no_models=True, quiet=True, **options)
    table = result.equivalence.filter("focus") if question == "equivalent" else result.conversations
    needed = table.filter(event="all").select(pl.col("^.*_needed$").max()).row(0, named=True)
    return result.verdicts.filter(question=question)["outcome"].item(), needed


def passing(data, draws):
    parts = {name: corpus(data, name).select("text", "author") for name in ("voat", "rumours")}
    for name in ("utah", "midterm"):
        parts[name] = pl.read_csv(data / f"events/{name}_observed.csv").select(text="Text", author="Username")
    posts = pl.concat(part.with_columns(name + pl.col("author")) for name, part in parts.items()).drop_nulls()
    pools = {"all posts": posts, "20 an author": posts.group_by("author", maintain_order=True).head(20)}
    for (name, pool), size in product(pools.items(), (2000, 10_000)):
        outcomes = Counter()
        for rng in map(np.random.default_rng, range(draws)):
            sides = (some(side, "author", size, rng) for side in coin(pool, "author", rng))
            outcomes[audit("equivalent", *sides)[0]] += 1
        print(f"passing, {name}, {size:,} a side: {dict(outcomes)}", flush=True)


def drawn(posts, column, count, rng):
    """So many values of `column`, with all their posts. `copy` names each."""
    values = posts[column].unique().sort().sample(count, with_replacement=True, seed=seed(rng))
    names = pl.DataFrame({column: values, "copy": rng.integers(2**62, size=count).astype(str)})
    return names.join(posts, on=column, maintain_order="left_right")


def few_posts(data, rng):
    """300 tweets a side, each by another person."""
    posts = corpus(data, "rumours").select("text").with_row_index()

    def study(posts_needed=300, **_):
        return [drawn(posts, "index", posts_needed, rng).select("text", author="copy") for _ in range(2)], {}

    return "equivalent", study


def few_authors(data, rng):
    """20 people a side, with 15 posts each."""
    posts = corpus(data, "ubuntu").select("text", "author").sample(fraction=1, shuffle=True, seed=seed(rng))

    def study(authors_needed=20, posts_needed=None, **_):
        each = -(-posts_needed // authors_needed) if posts_needed else 15
        own = posts.group_by("author", maintain_order=True).head(each)
        return [drawn(own, "author", authors_needed, rng).select("text", author="copy") for _ in range(2)], {}

    return "equivalent", study


def _with_measure(posts, count, rng, shift=0.0):
    own = drawn(posts, "index", count, rng).select("text", author="copy")
    return own.with_columns(x=rng.normal(shift, size=count))


def few_runs(data, rng):
    """Three runs of 500 posts, whose means in one measure vary around the truth by 0.2 SD."""
    posts = corpus(data, "rumours").select("text").with_row_index()

    def study(runs_needed=3, posts_needed=1500, **_):
        each = max(posts_needed // 3, 500)
        runs = [_with_measure(posts, each, rng, rng.normal(0, 0.2)) for _ in range(runs_needed)]
        made = pl.concat(own.with_columns(run=number) for number, own in enumerate(runs))
        return (_with_measure(posts, max(len(made), 5000), rng), made), {"measure": "x", "focus": "x"}

    return "equivalent", study


def true_gaps(data, rng):
    """150 posts a side, and one measure whose true gap is anywhere from 0 to 0.6 standard deviations."""
    posts, gap = corpus(data, "rumours").select("text").with_row_index(), rng.uniform(0, 0.6)

    def study(posts_needed=150, **_):
        sides = [_with_measure(posts, posts_needed, rng, shift) for shift in (0, gap)]
        return sides, {"measure": "x", "focus": "x"}

    return "equivalent", study


def few_threads(data, rng):
    """60 threads a side."""
    posts = corpus(data, "rumours")

    def side(count):
        own = drawn(posts, "thread", count, rng)
        renamed = (pl.format("{} {}", "copy", name).alias(name) for name in ("id", "parent_id", "author"))
        # Threads that open with one text would count as one.
        text = pl.when(pl.col("parent_id").is_null()).then(pl.col("text") + " " + pl.col("copy"))
        return own.select(*renamed, "time", text=text.otherwise("text"))

    return "conversations", lambda threads_needed=60, **_: ([side(threads_needed) for _ in range(2)], {})


def following(design, data, draws):
    outcomes, growths = Counter(), []
    for draw in range(draws):
        question, study = design(data, np.random.default_rng(draw))
        pilot, options = study()
        outcome, needed = audit(question, *pilot, **options)
        needed = {name: count for name, count in needed.items() if count}
        if outcome != "undecided":
            outcomes["settled by the pilot"] += 1
        elif not needed:
            outcomes["told that more data would not help"] += 1
        elif len((sides := study(**needed)[0])[1]) > _MOST_POSTS:
            outcomes["asked for too much to follow"] += 1
        else:
            growths.append(len(sides[1]) / len(pilot[1]))
            is_open = audit(question, *sides, **options)[0] == "undecided"
            outcomes["followed, still undecided" if is_open else "followed and settled"] += 1
    print(f"{design.__name__:12} {dict(outcomes)}; median growth {np.median(growths):.1f}", flush=True)


def main():
    designs = {each.__name__: each for each in (few_posts, few_authors, few_runs, few_threads, true_gaps)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=["passing", *designs], metavar="NAME")
    given = parser.parse_args()
    for name in given.only or ["passing", *designs]:
        if name == "passing":
            passing(given.data, given.draws)
        else:
            following(designs[name], given.data, given.draws)


if __name__ == "__main__":
    main()
