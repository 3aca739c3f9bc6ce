"""Fair deals: real posts in two sides that differ in nothing. See trials.py.

Each takes a corpus and a random generator, and returns the two sides and the options of the audit.
"""

import numpy as np
import polars as pl

IS_REPLY = pl.col("parent_id").is_not_null()
OPENING = pl.col("id").filter(~IS_REPLY).first().over("thread")
_LINKS = "id", "parent_id", "time"


def seed(rng):
    return int(rng.integers(2**31))


def lots(posts, column, choices, rng, chances=None):
    """For each post one of `choices`, the same for each value of `column`."""
    values = posts[column].unique().sort()
    return posts[column].replace_strict(values, rng.choice(choices, len(values), p=chances))


def coin(posts, column, rng):
    """The posts in two sides, with each value of `column` whole on one."""
    values = posts[column].unique().sort().shuffle(seed(rng))
    is_second = pl.col(column).is_in(values[::2].implode())
    return posts.filter(~is_second), posts.filter(is_second)


def some(posts, column, size, rng):
    """Whole values of `column`, drawn until they hold `size` posts."""
    sizes = posts[column].value_counts().sort(column).sample(fraction=1, shuffle=True, seed=seed(rng))
    chosen = sizes.filter(pl.col("count").cum_sum() - pl.col("count") < size)[column]
    return posts.filter(pl.col(column).is_in(chosen.implode()))


def at_most(posts, size, rng):
    return posts.sample(min(size, len(posts)), shuffle=True, seed=seed(rng))


def grouped(posts):
    return {"group": "camp"} if "camp" in posts else {}


def by_author(posts, rng, sizes=(500, 500)):
    """Half of the authors on each side, with a sample of their posts."""
    sides = coin(posts.drop(_LINKS, strict=False), "author", rng)
    return *(at_most(side, size, rng) for side, size in zip(sides, sizes, strict=True)), grouped(posts)


def without_authors(posts, rng):
    """By author, with nothing but the text."""
    real, made, _ = by_author(posts, rng, (1000, 1000))
    return real.select("text"), made.select("text"), {}


def many_against_few(posts, rng):
    """By author, 3,000 posts against 100."""
    few = some(posts, "author", len(posts) // 4, rng)
    many = posts.join(few, on="author", how="anti")
    sides = at_most(many, 3000, rng), at_most(few, 100, rng)
    return *(side.drop(_LINKS, strict=False) for side in sides), grouped(posts)


def by_thread(posts, rng, size=1500):
    """Whole threads. The same people may write on both sides."""
    return *(some(side, "thread", size, rng) for side in coin(posts, "thread", rng)), grouped(posts)


def five_threads(posts, rng):
    """Five whole threads a side."""
    large = posts.filter(pl.len().over("thread") >= 15)["thread"].unique().sort().sample(10, seed=seed(rng))
    return *coin(posts.filter(pl.col("thread").is_in(large.implode())), "thread", rng), grouped(posts)


def five_authors_against_many(posts, rng):
    """All the posts of five authors on the second side."""
    posts = posts.drop(_LINKS, strict=False)
    busy = posts.filter(pl.len().over("author") >= 20)
    is_few = pl.col("author").is_in(busy["author"].unique().sort().sample(5, seed=seed(rng)).implode())
    return at_most(busy.filter(~is_few), 1000, rng), at_most(busy.filter(is_few), 500, rng), {}


def two_periods(posts, rng, size=1500):
    """Two stretches of one forum's time, one after the other. Each has the threads that opened in it."""
    posts = posts.with_columns(opened=pl.col("time").min().over("thread")).sort("opened", maintain_order=True)
    size = min(size, len(posts) // 3)
    start = rng.integers(len(posts) - 2 * size)
    cuts = posts["opened"].gather([start, start + size, start + 2 * size])
    sides = (posts.filter(pl.col("opened") >= cuts[n], pl.col("opened") < cuts[n + 1]) for n in (0, 1))
    return *(side.drop("opened") for side in sides), {}


def in_events_and_runs(posts, rng):
    """By thread, with each thread in one of three events and, on the second side, of four runs."""
    real, made, options = by_thread(posts.with_columns(event=lots(posts, "thread", list("abc"), rng)), rng)
    return real, made.with_columns(run=lots(made, "thread", np.arange(4), rng)), options


def flat_export(posts, rng):
    """By thread. The real side's export hangs every reply on the opening post, and gives only the day."""
    real, made, options = by_thread(posts, rng)
    flat = real.with_columns(pl.col("time").dt.truncate("1d"), parent_id=pl.when(IS_REPLY).then(OPENING))
    return flat, made, options


def own_posts(posts, rng, authors=30):
    """Each agent posts what its person wrote in other threads."""
    chosen = posts["author"].unique().sort().shuffle(seed(rng))[:authors]
    posts = posts.filter(pl.col("author").is_in(chosen.implode())).drop(*_LINKS, "camp", strict=False)
    real, made = coin(posts, "thread", rng)
    return real, at_most(made, 30 * authors, rng), {}


def one_period_against_the_rest(posts, rng):
    """A stretch of 1,000 posts against all the threads before and after it."""
    _, made, options = two_periods(posts, rng, size=min(1000, len(posts) // 6))
    return posts.join(made, on="thread", how="anti"), made, options


def first_weeks_against_later(posts, rng):
    """The second side is the earlier one."""
    made, real, options = two_periods(posts, rng)
    return real, made, options
