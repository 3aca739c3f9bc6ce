import random

import polars as pl
import pytest

import ringtrue

WORDS = """The people of this town have often said that they would rather walk than wait for another bus,
although most children think school should start later when winter comes and roads freeze""".lower().split()


def posts(seed):
    rng = random.Random(seed)
    texts = [" ".join(rng.sample(WORDS, 12)).capitalize() + "." for _ in range(400)]
    authors = [f"{seed} {number % 20}" for number in range(200)]
    return pl.DataFrame({"text": texts[:200], "parent_text": texts[200:], "author": authors, "source": "s"})


def flagged(synthetic):
    checks = ringtrue.audit(posts(0), synthetic, no_models=True, quiet=True).checks
    return dict(checks.filter("flagged").select("check", "synthetic").rows())


def test_nothing_is_flagged_between_like_people():
    assert flagged(posts(1)) == {}


def test_a_third_that_copy_their_parent_are_counted():
    text = pl.when(pl.int_range(pl.len()) % 3 == 0).then("parent_text").otherwise("text")
    assert flagged(posts(1).with_columns(text=text)) == {"copying": pytest.approx(67 / 200)}


@pytest.mark.parametrize(
    ("check", "text"),
    [
        ("artefacts", pl.col("text").str.to_lowercase()),
        ("artefacts", "@user_abcdefgh234567ij " + pl.col("text")),
        ("artefacts", "Reply: " + pl.col("text")),
        ("artefacts", '"' + pl.col("text") + '"'),
        (
            "templates",
            "We must all come together as one nation and think hard about " + pl.col("text").str.tail(12),
        ),
        ("language", pl.lit("Das ist leider überhaupt nicht so einfach, wie alle immer behaupten.")),
    ],
)
def test_a_planted_fault_is_flagged(check, text):
    assert check in flagged(posts(1).with_columns(text=text))


def test_few_posts_or_authors_are_flagged():
    assert "sample_size" in flagged(posts(1).head(30))
    assert "sample_size" in flagged(posts(1).with_columns(author=pl.col("author").str.head(1)))
