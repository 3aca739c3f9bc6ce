import numpy as np
import polars as pl
import pytest
from fixtures.forum import forum
from fixtures.societies import analysed
from scipy import stats

import ringtrue
from ringtrue.comparison.questions import persons
from ringtrue.core.settings import NGRAMS

POSTS = forum(900, authors=15, threads=60).drop("pair", "parent_text")
REFERENCE, REAL, OWN = POSTS[:400], POSTS[400:650], POSTS[650:]
SHUFFLED = OWN.with_columns(pl.col("author").shuffle(0))


def attributed(made, real=REAL, reference=REFERENCE):
    found = analysed(persons, real, made, reference=reference)
    rows = found["persons"].filter(statistic="attribution").to_dicts()
    return found, rows[0] if rows else None


@pytest.mark.parametrize("reference", [REFERENCE, None])
def test_own_posts_retain_all_and_shuffled_authors_nothing(reference):
    found, row = attributed(OWN, reference=reference)
    assert row["chance"] == pytest.approx(1 / 15)
    assert row["retained"] == pytest.approx((row["synthetic"] - 1 / 15) / (row["observed"] - 1 / 15))
    assert 0.5 < row["retained_low"] < 1 < row["retained_high"]
    assert (found["verdict"]["outcome"], found["verdict"]["flags"]) == ("recognisable", None)
    found, row = attributed(SHUFFLED, reference=reference)
    assert row["retained_low"] < 0 < row["retained_high"] < 0.3 and found["verdict"]["outcome"] == "not_shown"


@pytest.mark.parametrize(
    "signature",
    [
        pl.col("author"),
        pl.col("author").str.replace("writer", "yours truly, zed"),
        pl.col("author").replace({f"writer{n}": chr(0x1F330 + n) for n in range(15)}),
    ],
    ids=["its name", "a nickname", "an emoji"],
)
def test_an_agent_that_only_signs_is_flagged_and_not_recognised(signature):
    def signed(posts, is_signed):
        return posts.with_columns(
            pl.when(is_signed).then(pl.col("text") + " - " + signature).otherwise("text")
        )

    sometimes = pl.int_range(pl.len()) % 3 == 0
    found, _ = attributed(signed(SHUFFLED, True), signed(REAL, sometimes), signed(REFERENCE, sometimes))
    assert (found["verdict"]["outcome"], found["verdict"]["flags"]) == ("not_shown", "signatures")


@pytest.mark.parametrize(
    "copy",
    [
        pl.col("text"),
        pl.col("text").str.replace(r" \w+ ", " well "),
        "Sure. " + pl.col("text").str.to_uppercase(),
        pl.col("text").str.split(" ").list.reverse().list.join(" ") + " " + SHUFFLED["text"][:200],
    ],
    ids=["whole", "a word changed", "dressed up", "backwards and padded"],
)
def test_an_agent_that_copies_its_author_is_flagged_and_not_recognised(copy):
    copies = REFERENCE[:200].with_columns(copy.alias("text"))
    for made in (copies, pl.concat([copies, SHUFFLED])):
        verdict = attributed(made)[0]["verdict"]
        assert verdict["outcome"] != "recognisable" and "memorised" in verdict["flags"]


def test_a_thread_never_teaches_its_own_authors():
    # Each author writes in one thread, whose subject would give them away.
    posts = forum(400, authors=1, threads=10).drop("pair", "parent_text").with_columns(author="thread_id")
    for reference in (None, posts[:150]):
        found, row = attributed(posts[300:], posts[150:300], reference)
        assert row is None and found["verdict"]["outcome"] == "untested"


def test_a_selection_that_matched_the_authors_ngrams_is_marked():
    found, row = attributed(OWN.with_columns(optimised=pl.lit(NGRAMS)))
    assert row["optimised"] and found["verdict"]["optimised"] and "flatters" in found["verdict"]["sentence"]


def test_a_reference_that_replies_to_observed_posts_is_in_their_threads():
    posts = forum(400, authors=1, threads=10).select(
        "text", author="thread_id", id=pl.format("p{}", pl.int_range(400))
    )
    openers = posts.unique("author", keep="first").select("author", parent_id="id")
    posts = posts.join(openers, on="author", maintain_order="left").with_columns(
        pl.when(pl.col("id") != pl.col("parent_id")).then("parent_id")
    )
    for real, reference in ((posts[:150], posts[150:300]), (posts[150:300], posts[:150])):
        assert attributed(posts[300:], real, reference)[0]["verdict"]["outcome"] == "untested"


def test_nothing_is_retained_of_people_who_cannot_be_told_apart():
    found, row = attributed(SHUFFLED, REAL.with_columns(pl.col("author").shuffle(1)))
    assert row["retained"] is None and found["verdict"]["outcome"] == "untested"


def test_the_variance_between_authors_and_their_correlation_equal_scipy():
    rng = np.random.default_rng(0)
    real = rng.normal(size=(12, 1)) + rng.normal(size=(12, 8))
    made = 0.3 * real.mean(axis=1, keepdims=True) + rng.normal(size=(12, 8))
    sides = [
        OWN[:96].select("text", author=pl.int_range(96) // 8, x=pl.Series(each.ravel()))
        for each in (real, made)
    ]
    found = analysed(persons, *sides, measure="x")
    rows = {row["statistic"]: row for row in found["persons"].filter(measure="x").to_dicts()}
    for side, values in (("observed", real), ("synthetic", made)):
        f = stats.f_oneway(*values).statistic
        assert rows["between_authors"][side] == pytest.approx((f - 1) / (f + 7))
    assert rows["author_correlation"]["synthetic"] == pytest.approx(
        stats.pearsonr(real.mean(1), made.mean(1))[0]
    )
    assert sorted(found["author_means"].filter(measure="x")["mean_observed"]) == pytest.approx(
        sorted(real.mean(1))
    )


def test_sides_without_a_common_author_get_the_variance_alone():
    found, _ = attributed(OWN.with_columns(pl.col("author") + " bot"), reference=None)
    assert (
        set(found["persons"]["statistic"]) == {"between_authors"}
        and found["verdict"]["outcome"] == "untested"
    )


def test_no_file_names_an_author(tmp_path):
    result = ringtrue.audit(REAL, OWN, reference=REFERENCE, no_models=True, quiet=True)
    page = result.save(tmp_path).read_text(encoding="utf-8")
    assert "Each author’s real and simulated mean" in page
    assert not [path for path in tmp_path.rglob("*.*") if b"writer1" in path.read_bytes()]
