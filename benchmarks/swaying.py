"""Deals and planted faults of content: what the posts are about, and which side they take. See trials.py."""

import polars as pl
from dealing import IS_REPLY, at_most, by_thread, coin, lots, seed

_TOPIC = pl.col("about")


def at_random(posts, rng, size=1500):
    """Two halves, by thread or by author where there are any."""
    posts = posts.with_row_index("row")
    sides = coin(posts, next(name for name in ("thread", "author", "row") if name in posts), rng)
    return *(
        at_most(side, size, rng).drop("row", "id", "parent_id", "time", strict=False) for side in sides
    ), {}


def in_another_manner(posts, rng):
    """People answer half of the messages, and GPT-4 the other half."""
    real, made, options = at_random(posts, rng)
    return real.select(text="human"), made.select(text=str(rng.choice(["plain", "empathic"]))), options


def _a_third(posts, rng):
    """Whole topics that hold 28% to 40% of the posts."""
    shares = posts["about"].value_counts(normalize=True).sort("about")
    while True:
        chosen = shares.filter(pl.Series(rng.random(len(shares)) < 0.4))
        if 0.28 <= chosen["proportion"].sum() <= 0.4:
            return _TOPIC.is_in(chosen["about"].implode())


def missing_subjects(posts, rng):
    real, made, options = at_random(posts, rng, 4000)
    return at_most(real, 1500, rng), at_most(made.filter(~_a_third(posts, rng)), 1500, rng), options


def largest_subject_missing(posts, rng):
    real, made, options = at_random(posts, rng, 4000)
    made = made.filter(_TOPIC.ne(posts["about"].mode().min()))
    return at_most(real, 1500, rng), at_most(made, 1500, rng), options


def one_subject_only(posts, rng):
    real, made, options = at_random(posts, rng, 4000)
    return at_most(real, 1500, rng), made.filter(_TOPIC.eq(made["about"].mode().min())), options


def invented_subjects(posts, rng):
    made, real, options = missing_subjects(posts, rng)
    return real, made, options


def missing_subjects_in_another_manner(posts, rng):
    real, made, options = missing_subjects(posts, rng)
    manner = " Absolutely, this is a truly crucial perspective! Let's foster meaningful dialogue together."
    return real, made.with_columns(pl.col("text") + manner), options


def one_run_on_one_subject(posts, rng):
    real, made, options = at_random(posts, rng)
    is_stuck = _TOPIC.eq(made["about"].mode().min()) & pl.Series(rng.random(len(made)) < 0.4)
    return (
        real,
        made.with_columns(
            run=pl.when(is_stuck).then(0).otherwise(pl.Series(1 + rng.integers(4, size=len(made))))
        ),
        options,
    )


def _dealt(posts, rng):
    return by_thread(posts, rng, 2200) if "parent_id" in posts else at_random(posts, rng)


def _usual(posts):
    """The commonest position that takes a side."""
    return posts.filter(~pl.col("stance").is_in(["none", "comment", "query"]))["stance"].mode().min()


def few_labels(posts, rng, spoil=_dealt):
    """Only a hundred posts of each side have their position."""
    real, made, options = spoil(posts, rng)
    is_labelled = pl.int_range(pl.len()).shuffle(seed(rng)) < 100
    return *(side.with_columns(pl.when(is_labelled).then("stance")) for side in (real, made)), options


def one_sided(posts, rng):
    real, made, options = _dealt(posts, rng)
    is_swayed = pl.Series(rng.random(len(made)) < 0.9)
    return (
        real,
        made.with_columns(stance=pl.when(is_swayed).then(pl.lit(_usual(posts))).otherwise("stance")),
        options,
    )


def one_sided_with_few_labels(posts, rng):
    return few_labels(posts, rng, one_sided)


def _with_sides(posts, rng):
    """Where most posts take no side, each author is given one."""
    if posts["stance"].is_in(["pro", "anti"]).mean() > 0.5:
        return posts
    return posts.with_columns(stance=lots(posts, "author", ["pro", "anti"], rng))


def adopting_the_parents_view(posts, rng):
    real, made, options = by_thread(_with_sides(posts, rng), rng, 2200)
    first = pl.col("stance").sort_by(IS_REPLY, "time").drop_nulls().first().over("thread")
    return real, made.with_columns(stance=first), options


def agreeing_in_the_end(posts, rng):
    """The last third of the run is of one mind."""
    real, made, options = by_thread(_with_sides(posts, rng), rng, 2200)
    is_late = (pl.col("time").rank("ordinal") / pl.len()) > 0.62
    return real, made.with_columns(stance=pl.when(is_late).then(pl.lit("pro")).otherwise("stance")), options


def without_convictions(posts, rng):
    """The right shares, but each post's position is drawn afresh."""
    real, made, options = by_thread(_with_sides(posts, rng), rng, 2200)
    return real, made.with_columns(pl.col("stance").shuffle(seed(rng))), options


def opposite_runs(posts, rng):
    """Two runs of one mind each, which together have the right shares."""
    real, made, options = at_random(posts.select("text", "stance"), rng)
    return real, made.with_columns(run=(pl.col("stance") == _usual(posts)).cast(int)), options
