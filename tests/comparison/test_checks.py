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


def audit(observed, synthetic):
    return ringtrue.audit(observed, synthetic, no_models=True, quiet=True)


def flagged(synthetic, observed=None):
    checks = audit(posts(0) if observed is None else observed, synthetic).checks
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


def losing(side, text, every):
    lost = pl.when(pl.int_range(pl.len()) % every == 0).then(pl.lit(text))
    return side.with_columns(text=lost.otherwise("text"))


@pytest.mark.parametrize("text", ["", "[deleted]", "https://example.com/a"])
def test_a_source_that_loses_its_posts_is_flagged_unless_people_do_too(text):
    synthetic = losing(posts(1), text, 4)
    assert flagged(synthetic) == {"losses": 0.25}
    assert flagged(synthetic, losing(posts(0), text, 5)) == {}


def test_peoples_losses_are_no_fault_and_no_excuse():
    observed = losing(posts(0), "[removed]", 4)
    assert flagged(posts(1), observed) == {}
    assert flagged(losing(posts(1), "", 4), observed) == {"losses": 0.25}


def test_an_event_that_loses_its_posts_is_named():
    event = pl.when(pl.int_range(pl.len()) < 40).then(pl.lit("flood")).otherwise(pl.lit("vote"))
    synthetic = pl.concat([losing(posts(1).head(40), "", 2), posts(1).tail(160)])
    checks = audit(posts(0).with_columns(event=event), synthetic.with_columns(event=event)).checks
    found = checks.filter("flagged", check="losses")
    assert dict(found.select("event", "synthetic").rows()) == {"all": 0.1, "flood": 0.5}


def mentioning(side):
    """Each post mentions the author of the one before, and names another without an @."""
    author = "writer" + pl.col("author").str.tail(2).str.strip_chars()
    names = (author.shift(each, fill_value="writer0") for each in (1, 2))
    return side.with_columns(
        text=pl.format("@{} {} Ask {}.", next(names), "text", next(names)), author=author
    )


@pytest.mark.parametrize("keys", [("one", None), (None, "one"), ("one", "two")])
def test_pseudonyms_give_no_side_away(keys, tmp_path):
    sides = [
        ringtrue.read(side, pseudonymise=bool(key), key=key and tmp_path / key, quiet=True)
        for side, key in zip((mentioning(posts(0)), mentioning(posts(1))), keys, strict=True)
    ]
    result = audit(*sides)
    assert result.detection["accuracy"].max() < 0.6
    assert abs(result.gaps.filter(measure="char_count")["gap"].item()) < 2
    assert any("pseudonyms" in note for note in result.record["notes"])


def test_pseudonyms_that_both_sides_have_stay():
    mention = "@user_abcdefgh234567ij " + pl.col("text")
    observed = posts(0).with_columns(
        text=pl.when(pl.int_range(pl.len()) == 0).then(mention).otherwise("text")
    )
    assert "artefacts" in flagged(posts(1).with_columns(text=mention), observed)


def test_lost_posts_are_a_flag_on_every_answer():
    verdicts = audit(posts(0), losing(posts(1), "", 2)).verdicts.filter(pl.col("outcome") != "untested")
    assert verdicts["flags"].str.contains("losses").fill_null(False).all()
    assert "only the rest are judged" in verdicts["sentence"][0]
