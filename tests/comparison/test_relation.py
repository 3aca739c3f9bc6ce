"""The detector that reads a reply with its message. Its planted faults and fair deals are in test_trials."""

import numpy as np
import polars as pl
import pytest
from dealing import IS_REPLY, OPENING, coin
from fixtures.societies import case_of, threads
from fixtures.threaded import POSTS

import ringtrue
from ringtrue.comparison.detectors.accuracy import detection
from ringtrue.comparison.detectors.running import related

REPLIES = POSTS.drop_nulls("parent_text").select("text", "parent_text", "author", "thread")
REAL, FAIR = (side.head(300) for side in coin(REPLIES, "thread", np.random.default_rng(0)))
STRAY = FAIR.with_columns(pl.col("text").shuffle(0))
PARROT = FAIR.with_columns(text="parent_text")


def relation(real, made, **options):
    """The pooled row, with the notes."""
    case, _ = case_of(real, made, **options)
    found = related(case.posts, case.trees, case.settings)
    return detection(found.predictions, "synthetic", "")[0] | {"notes": " ".join(found.notes)}


@pytest.mark.parametrize(
    ("made", "direction"),
    [(STRAY, "too_far"), (PARROT, "too_close"), (pl.concat([STRAY[:220], PARROT[220:]]), "both")],
)
def test_the_row_says_which_way_the_relation_is_off(made, direction):
    row = relation(REAL, made)
    assert (row["outcome"], row["direction"]) == ("yes", direction)
    assert {"author", "thread"} <= set(row["held_out"].split("; "))


def test_replies_that_take_no_heed_of_their_messages_have_a_closeness_of_a_half():
    row = relation(REAL, STRAY)
    assert row["closeness_synthetic"] == pytest.approx(0.5, abs=0.05) and row["closeness_observed"] > 0.7


def test_a_reply_s_own_style_and_length_give_nothing_away():
    wordy = pl.format("ABSOLUTELY! {} {} What are your thoughts?", "text", pl.col("text").shuffle(1))
    row = relation(REAL.with_columns(pl.col("text").shuffle(0)), STRAY.with_columns(text=wordy))
    assert row["outcome"] == "not_shown" and row["accuracy"] == pytest.approx(0.5, abs=0.03)


def test_a_flat_export_is_met_by_opening_posts_or_else_is_untested():
    real, made = (threads(seed=seed).with_columns(thread=pl.coalesce("root", "id")) for seed in (1, 2))
    flat = real.with_columns(parent_id=pl.when(IS_REPLY).then(OPENING))
    row = relation(flat.drop("root"), made.drop("root"))
    assert row["outcome"] == "not_shown" and "opening post" in row["notes"]
    assert row["closeness_synthetic"] == pytest.approx(row["closeness_observed"], abs=0.07)

    def unlinked(posts):
        parents = pl.col("parent_id").replace_strict(posts["id"], posts["text"], default=None)
        return posts.select("text", "thread", "author", parent_text=parents)

    row = relation(unlinked(flat), unlinked(made))
    assert row["outcome"] == "untested" and "real threads are flat" in row["note"]


@pytest.mark.parametrize(
    ("real", "made", "cause"),
    [
        (REAL.drop("parent_text"), FAIR.drop("parent_text"), "needs replies with their message"),
        (REAL, FAIR.drop("parent_text"), "the synthetic side has 0"),
        (
            REAL.with_columns(parent_text=pl.format("https://example.org/{}", pl.int_range(300))),
            FAIR,
            "the observed side has 0",
        ),
        (REAL, FAIR.with_columns(pl.col("parent_text").first()).drop("thread"), "like length"),
    ],
)
def test_where_it_cannot_run_it_says_why(real, made, cause):
    row = relation(real, made)
    assert row["outcome"] == "untested" and cause in row["note"] and "accuracy" not in row


def test_another_language_is_read_by_its_spelling_and_the_notes_say_so():
    def russian(posts):
        letters = dict(zip("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз", strict=True))
        return posts.with_columns(pl.col("text", "parent_text").str.to_lowercase().str.replace_many(letters))

    inflected = russian(PARROT).with_columns(pl.col("text").str.replace_all(r"(\w{3,})", "${1}ами"))
    row = relation(russian(REAL), inflected)
    assert row["outcome"] == "yes" and row["closeness_synthetic"] > 0.95 and "spelled alike" in row["notes"]


def test_it_decides_the_verdict_the_ranking_and_the_change(tmp_path):
    made = pl.concat(
        posts.with_columns(source=pl.lit(name)) for name, posts in (("stray", STRAY), ("fair", FAIR))
    )
    result = ringtrue.audit(REAL, made, against="fair", no_models=True, quiet=True)
    verdicts = result.verdicts.filter(question="detectable")
    assert verdicts.select("outcome", "reason").rows() == [("yes", "relation"), ("not_shown", None)]
    assert "too far from their messages" in verdicts["sentence"][0]
    ranks = result.ranking.select("source", "rank", "detector").rows()
    assert ranks == [("fair", 1, "quick"), ("stray", 2, "relation")]
    assert result.changes.filter(statistic="accuracy: relation")["outcome"].item() == "farther"
    assert "Relation to the message" in result.save(tmp_path / "audit").read_text(encoding="utf-8")
    assert ringtrue.load(tmp_path / "audit").detection.equals(result.detection)
