"""Planted faults: a fair deal whose second side is then spoiled in one way. See trials.py."""

import numpy as np
import polars as pl
from dealing import IS_REPLY, OPENING, at_most, by_author, by_thread, lots, own_posts, seed, some

import ringtrue

_STOCK = "Great point! I completely agree with what you are saying here."
_PLAINLY_SYNTHETIC = pl.format(
    "✨ Absolutely! {} 🚀 What are your thoughts? #Community #Discussion", pl.col("text").str.head(200)
).alias("text")
_TIME = pl.col("time")


def _rank_in(posts, measure, rng):
    """Each post's place in a measure, from 0 to 1."""
    values = ringtrue.score(posts["text"].to_list(), no_models=True, quiet=True)[measure].to_numpy()
    return pl.Series(np.lexsort((rng.random(len(posts)), values)).argsort() / len(posts))


def _share(posts, share, rng):
    return pl.Series(rng.random(len(posts)) < share)


def _of_parent(posts, column):
    return pl.col("parent_id").replace_strict(posts["id"], posts[column], default=None)


def opposite_moods(posts, rng, events=2, size=1000):
    """The happier half of the posts is in one event, and the sadder in the other."""
    real, made, _ = by_author(posts, rng, (size, size))
    pairs = [2 * rng.integers(events // 2, size=len(side)) for side in (real, made)]
    real = real.with_columns(event=pl.Series(pairs[0] + rng.integers(2, size=len(real))))
    made = made.with_columns(event=pl.Series(pairs[1]) + (_rank_in(made, "sentiment", rng) > 0.5))
    return real, made, {}


def opposite_moods_in_small_events(posts, rng):
    """The same in 40 events of 50 posts."""
    return opposite_moods(posts, rng, events=40, size=2000)


def unlike_runs(posts, rng, column="run"):
    """Four runs, from the saddest posts to the happiest, which together are a fair deal."""
    real, made, _ = by_author(posts, rng, (1000, 1000))
    place = _rank_in(made, "sentiment", rng) + rng.normal(0, 0.2, len(made))
    return real, made.with_columns((4 * place.rank() // (len(made) + 1)).cast(int).alias(column)), {}


def unlike_runs_as_run_id(posts, rng):
    return unlike_runs(posts, rng, "run_id")


def all_of_one_length(posts, rng):
    """Only posts of nearly the mean length, so that the mean is right."""
    real, made, _ = by_author(posts, rng, (500, 4000))
    words = pl.col("text").str.count_matches(r"\S+")
    return real, made.sort((words - words.mean()).abs())[: min(500, len(made) // 4)], {}


def stock_post(posts, rng, share=0.3, text=_STOCK):
    real, made, _ = by_author(posts, rng)
    return (
        real,
        made.with_columns(text=pl.when(_share(made, share, rng)).then(pl.lit(text)).otherwise("text")),
        {},
    )


def mostly_api_errors(posts, rng):
    return stock_post(posts, rng, 0.9, "API error")


def stock_post_without_authors(posts, rng):
    real, made, _ = stock_post(posts, rng)
    return real.select("text"), made.select("text"), {}


def stock_post_in_small_runs(posts, rng):
    """Each two posts are a run, so that hardly a run holds the stock post twice."""
    real, made, _ = stock_post(posts, rng)
    return real, made.with_columns(run=pl.int_range(pl.len()) // 2), {}


def recycled_posts(posts, rng):
    """A hundred real posts, each posted five times."""
    real, made, _ = by_author(posts, rng)
    return real, made.with_columns(text=made["text"].gather(np.arange(len(made)) % (len(made) // 5))), {}


def one_run_with_a_catchphrase(posts, rng):
    real, made, _ = by_author(posts, rng)
    made = made.with_columns(run=rng.integers(5, size=len(made)))
    ending = pl.when(run=0).then(pl.lit(" Let that sink in.")).otherwise(pl.lit(""))
    return real, made.with_columns(pl.col("text").str.head(1900) + ending), {}


def giant_thread(posts, rng, share=0.69):
    """Plainly synthetic posts, with most of them moved into one thread."""
    real, made, _ = by_thread(posts, rng)
    made = made.with_columns(_PLAINLY_SYNTHETIC)
    first = made.filter(~IS_REPLY).row(0, named=True)
    is_moved = IS_REPLY & _share(made, share, rng) if share < 1 else pl.col("id") != first["id"]
    made = made.with_columns(
        thread=pl.when(is_moved).then(pl.lit(first["thread"])).otherwise("thread"),
        parent_id=pl.when(is_moved).then(pl.lit(first["id"])).when(IS_REPLY).then(OPENING),
    )
    return real, made, {}


def one_thread(posts, rng):
    return giant_thread(posts, rng, share=1)


def restarting_threads(posts, rng):
    """Plainly synthetic posts in eight runs, each of which numbers its two threads 1 and 2."""
    real, made, _ = by_author(posts, rng)
    numbers = {"run": rng.integers(8, size=len(made)), "thread": rng.integers(1, 3, size=len(made))}
    return real, made.select("author", _PLAINLY_SYNTHETIC, **numbers), {}


def one_camp(posts, rng, share=0.95):
    """Nearly all posts come from the larger of two groups."""
    real, made, options = by_author(posts.drop_nulls("camp"), rng, (1000, 4000))
    is_larger = pl.col("camp") == posts["camp"].drop_nulls().mode().min()
    larger = made.filter(is_larger)[:950]
    return real, pl.concat([larger, made.filter(~is_larger)[: round(len(larger) * (1 / share - 1))]]), options


def missing_camp(posts, rng):
    return one_camp(posts, rng, share=1)


def caricature(posts, rng, by_event=False):
    """One group always adds hashtags."""
    real, made, options = by_author(posts.drop_nulls("camp"), rng, (1000, 1000))
    real, made = (
        each.with_columns(event=rng.integers(1 + by_event, size=len(each))) for each in (real, made)
    )
    is_loud = (pl.col("camp") == made["camp"].min()) != (pl.col("event") == 1)
    ending = pl.when(is_loud).then(pl.lit(" #truth #wakeup #facts")).otherwise(pl.lit(""))
    return real, made.with_columns(pl.col("text") + ending), options


def opposite_caricatures(posts, rng):
    """One group does so in one event, and the other group in the other."""
    return caricature(posts, rng, by_event=True)


def same_delay(posts, rng, seconds=None):
    """Every reply comes after the typical delay."""
    real, made, _ = by_thread(posts, rng)
    delays = made.select((_TIME - _of_parent(made, "time")).dt.total_seconds().clip(0)).to_series()
    delay = pl.duration(seconds=seconds or round(np.expm1(delays.log1p().mean())))
    made = made.with_columns(time=pl.when(~IS_REPLY).then(_TIME))
    while (timed := made.with_columns(_TIME.fill_null(_of_parent(made, "time") + delay)))["time"].count() > (
        made["time"].count()
    ):
        made = timed
    return real, made, {}


def instant_replies(posts, rng):
    return same_delay(posts, rng, seconds=2)


def replies_before_their_parent(posts, rng):
    return same_delay(posts, rng, seconds=-3600)


def wrong_parents(posts, rng):
    """The replies' texts are shuffled, so each stands under another's parent."""
    real, made, _ = by_thread(posts, rng, 2500)
    return real, made.with_columns(pl.col("text").shuffle(seed(rng)).over(IS_REPLY)), {}


def no_reciprocity(posts, rng):
    """Each post has an author drawn by lot, so nobody answers back."""
    real, made, _ = by_thread(posts, rng, 2500)
    return real, made.with_columns(author=pl.Series(rng.integers(2000, size=len(made))).cast(str)), {}


def one_run_of_stars(posts, rng):
    """In one run of three, every reply goes to the opening post."""
    real, made, _ = by_thread(posts, rng, 2500)
    made = made.with_columns(run=lots(made, "thread", np.arange(3), rng))
    return (
        real,
        made.with_columns(parent_id=pl.when(IS_REPLY, run=0).then(OPENING).otherwise("parent_id")),
        {},
    )


def _by_strangers(posts, real, made, is_replaced, rng):
    others = posts.join(real, on="author", how="anti")["text"]
    texts = others.sample(len(made), with_replacement=len(others) < len(made), shuffle=True, seed=seed(rng))
    return real, made.with_columns(text=pl.when(is_replaced).then(texts).otherwise("text")), {}


def strangers(posts, rng):
    """Three quarters of the agents post what people outside the study wrote."""
    real, made, _ = own_posts(posts, rng)
    return _by_strangers(posts, real, made, pl.col("author").hash(seed(rng)).rank("dense") % 4 > 0, rng)


def one_run_of_strangers(posts, rng):
    real, made, _ = own_posts(posts, rng)
    made = made.with_columns(run=rng.integers(4, size=len(made)))
    return _by_strangers(posts, real, made, pl.col("run") == 0, rng)


def parrots(posts, rng):
    """Half of the agents only repeat the message that they answer."""
    real, made, _ = own_posts(posts, rng)
    is_parrot = pl.col("author").rank("dense") % 2 == 0
    return real, made.with_columns(text=pl.when(is_parrot).then("parent_text").otherwise("text")), {}


def swapped_people(posts, rng):
    """Each agent has one real voice, but whose it is, is drawn by lot."""
    real, made, _ = own_posts(posts, rng)
    names = made["author"].unique().sort()
    return real, made.with_columns(pl.col("author").replace(names, names.shuffle(seed(rng)))), {}


def signing(posts, rng):
    """Anybody's posts, which end in the agent's name."""
    real, made, _ = own_posts(posts, rng)
    made = made.with_columns(pl.col("author").shuffle(seed(rng)))
    return real, made.with_columns(pl.format("{} - {}", "text", "author").alias("text")), {}


def copying(posts, rng):
    """Each agent posts its person's real posts again."""
    real, _, _ = own_posts(posts, rng)
    return real, at_most(some(real, "thread", 900, rng), 900, rng).select("author", "text"), {}
