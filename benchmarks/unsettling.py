"""Planted faults of a whole society: who posts, to whom and when, and its course. See trials.py."""

import numpy as np
import polars as pl
from dealing import IS_REPLY, by_thread, lots, two_periods
from planting import _STOCK, _share

_OPENED = pl.col("time").min().over("thread")
_PLACE = (pl.col("time").rank("ordinal") - 1) / pl.len()  # in the run, from 0 to 1


def no_hubs(posts, rng):
    """The same people, with the posts dealt evenly among them."""
    real, made, options = by_thread(posts, rng)
    people = made["author"].unique().sort()
    return real, made.with_columns(people.gather(rng.permutation(len(made)) % len(people))), options


def one_clique(posts, rng):
    """Eight people write all the replies."""
    real, made, _ = by_thread(posts, rng)
    members = made["author"].unique().sort().gather(rng.integers(8, size=len(made)))
    return real, made.with_columns(author=pl.when(IS_REPLY).then(members).otherwise("author")), {}


def one_loud_agent(posts, rng):
    """One agent is stuck in a loop, and writes 60% of the posts."""
    real, made, _ = by_thread(posts, rng)
    return (
        real,
        made.with_columns(author=pl.when(_share(made, 0.6, rng)).then(pl.lit("loud")).otherwise("author")),
        {},
    )


def talking_to_themselves(posts, rng):
    """Whoever opens a thread writes all of it."""
    real, made, _ = by_thread(posts, rng)
    return real, made.with_columns(pl.col("author").first().over("thread")), {}


def own_camp_only(posts, rng):
    """Each reply is handed to someone of the camp that opened its thread."""
    posts = posts.with_columns(camp=lots(posts, "author", ["left", "right"], rng))
    real, made, options = by_thread(posts, rng)
    camp = made.select(pl.col("camp").first().over("thread")).to_series()
    others = {name: own["author"].to_numpy() for (name,), own in made.group_by("camp")}
    stand_in = {
        key: rng.choice(others[key[1]]) for key in sorted(set(zip(made["author"], camp, strict=True)))
    }
    cells = zip(made["author"], made["camp"], camp, strict=True)
    authors = [name if own == new else stand_in[name, new] for name, own, new in cells]
    return real, made.with_columns(camp, author=pl.Series(authors)), options


def _opened_at(made, moment):
    """Each thread is moved whole."""
    return made.with_columns(time=pl.col("time") - _OPENED + moment)


def opened_at_one_hour(posts, rng):
    real, made, options = two_periods(posts, rng)
    return real, _opened_at(made, _OPENED.dt.truncate("1d") + pl.duration(hours=3)), options


def opened_on_sunday(posts, rng):
    real, made, options = two_periods(posts, rng)
    return real, _opened_at(made, _OPENED.dt.truncate("1w") + pl.duration(days=6, hours=3)), options


def round_the_clock(posts, rng):
    """Threads open at any hour alike."""
    real, made, options = two_periods(posts, rng, size=2500)
    second = lots(made, "thread", np.arange(86_400), rng)
    return real, _opened_at(made, _OPENED.dt.truncate("1d") + pl.duration(seconds=second)), options


def like_clockwork(posts, rng):
    """One post in every step."""
    real, made, options = by_thread(posts, rng)
    return real, made.with_columns(step=pl.col("time").rank("ordinal")).drop("time"), options


def one_run_without_hubs(posts, rng):
    real, made, options = by_thread(posts, rng, 2400)
    made = made.with_columns(run=lots(made, "thread", np.arange(3), rng))
    author = (
        pl.when(run=0).then(pl.format("agent{}", pl.int_range(pl.len()).over("run") % 40)).otherwise("author")
    )
    return real, made.with_columns(author=author), options


def _rewritten(posts, rng, when, text):
    real, made, options = by_thread(posts, rng)
    chance = pl.Series(rng.random(len(made)))
    return real, made.with_columns(text=pl.when(when(chance)).then(text).otherwise("text")), options


def late_collapse(posts, rng):
    """The last tenth is one stock post."""
    return _rewritten(posts, rng, lambda _: _PLACE.ge(0.9), pl.lit(_STOCK))


def spreading_hashtags(posts, rng):
    return _rewritten(posts, rng, lambda chance: chance < 0.8 * _PLACE, pl.col("text") + " #FutureOfWork")


def outage_in_the_middle(posts, rng):
    """For a tenth of the run the server is down, and then it is back."""
    return _rewritten(
        posts, rng, lambda _: _PLACE.is_between(0.43, 0.53), pl.lit("Error: the request timed out")
    )


def dwindling_posts(posts, rng):
    """Posts shrink to a twentieth of their length."""
    kept = (pl.col("text").str.len_chars() * (1 - 0.95 * _PLACE)).cast(int) + 5
    return _rewritten(posts, rng, lambda _: pl.lit(True), pl.col("text").str.head(kept))


def replaying_itself(posts, rng):
    """The second half of the run posts the first half again."""
    earlier = pl.col("text").sort_by("time").gather((pl.col("time").rank("ordinal") - 1) % (pl.len() // 2))
    return _rewritten(posts, rng, lambda _: _PLACE.ge(0.5), earlier)


def one_run_collapses(posts, rng):
    """The last third of one run in five."""
    real, made, options = by_thread(posts, rng)
    made = made.with_columns(run=lots(made, "thread", np.arange(5), rng))
    is_late = _PLACE.over("run").gt(2 / 3) & (pl.col("run") == made["run"].mode().min())
    return real, made.with_columns(text=pl.when(is_late).then(pl.lit(_STOCK)).otherwise("text")), options
