"""No related post crosses a fold, so writers are not told from themselves."""

import numpy as np
import polars as pl
import pytest
from fixtures.forum import dealt, forum

import ringtrue
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.corpus.sides import Corpus
from ringtrue.comparison.detectors.trials import against_itself, against_synthetic
from ringtrue.core.settings import AuditSettings
from ringtrue.measures.near_copies import near_copies

POSTS = forum()


def rewritten(posts):
    """Other replies to the same messages, by other authors."""
    other = forum(len(posts), seed=1)
    return posts.with_columns(text=other["text"] + " " + posts["parent_text"], author=other["author"])


def messages():
    first = POSTS.head(300).with_columns(pl.col("text") + " " + pl.col("parent_text")).drop("thread_id")
    second = rewritten(POSTS.head(300)).drop("thread_id")
    return pl.concat([first[::2], second[1::2]]), pl.concat([second[::2], first[1::2]])


def twins():
    texts = POSTS.head(300)["text"]
    cut = texts.str.replace(r" \w+ ", " ").to_frame()
    return pl.concat([texts[::2].to_frame(), cut[1::2]]), pl.concat([cut[::2], texts[1::2].to_frame()])


NULLS = {
    "threads": dealt(POSTS, "thread_id"),
    "authors": dealt(POSTS, "author"),
    "messages": messages(),
    "near-copies": twins(),
}


def audit(observed, synthetic, **options):
    return ringtrue.audit(observed, synthetic, no_models=True, quiet=True, **options)


def comparison(observed, synthetic):
    sides = (
        ringtrue.read(side, quiet=True) for side in (observed, synthetic.with_columns(source=pl.lit("s")))
    )
    aligned = align(*sides, origins=("", ""), seed=0)
    return Corpus(aligned.posts, aligned.sources, aligned.events).measure().comparison("s")


@pytest.mark.parametrize("design", NULLS)
def test_the_same_writers_are_not_told_apart_and_a_planted_habit_is(design):
    observed, synthetic = NULLS[design]
    result = audit(observed, synthetic)
    assert result.verdicts["outcome"][0] == "not_shown"
    assert result.verdicts["outcome"][1] != "different"
    assert "yes" not in result.detection["outcome"]
    planted = audit(observed, synthetic.with_columns(pl.col("text").str.replace(r"\.", "!")))
    assert planted.verdicts["outcome"][0] == "yes"


def test_without_the_thread_column_the_same_writers_would_be():
    assert audit(*NULLS["threads"], thread="none").verdicts["outcome"][0] == "yes"


@pytest.mark.parametrize("design", ["threads", "authors", "messages"])
@pytest.mark.parametrize("floor", [False, True])
def test_every_post_is_tested_once_and_no_relative_is_trained_on(design, floor):
    both = comparison(*NULLS[design])
    trial = against_itself(both, AuditSettings()) if floor else against_synthetic(both, AuditSettings())
    posts = both.corpus.posts[trial.posts.rows]
    assert sorted(np.concatenate([fold.test for fold in trial.folds])) == list(range(len(posts)))
    for fold in trial.folds:
        for name in ("author", "parent_text", "pair", "thread_code"):
            assert not set(posts[name][fold.train].drop_nulls()) & set(posts[name][fold.test])


def test_what_was_held_out_and_its_cost_are_stated():
    result = audit(*NULLS["threads"])
    row = result.detection.filter(detector="quick", comparison="synthetic").row(0, named=True)
    assert row["held_out"] == "author; thread; near-copy"
    assert result.record["split_by"] == {"synthetic": "author and thread"}
    assert row["n_train"] + row["n_purged"] == pytest.approx(row["n"] * 8 / 9, abs=1)
    assert f"cost {row['n_purged']} training posts" in " ".join(result.record["notes"])


def test_near_copies_are_found_in_any_script_and_a_template_is_none():
    chinese = "这家酒店的位置非常好，离地铁站很近，房间干净整洁，前台服务态度也很热情"
    texts = [
        *POSTS["text"][:200],
        POSTS["text"][0].upper() + " yes",
        POSTS["text"][1][8:],
        chinese,
        chinese[2:],
    ]
    texts += [f"What a wonderful and thoughtful contribution to this debate, {n}" for n in range(50)]
    first, second = near_copies(texts).nonzero()
    assert {(a, b) for a, b in zip(first, second, strict=True) if a < b} == {(0, 200), (1, 201), (202, 203)}


@pytest.mark.parametrize(
    "placeholder", ["[deleted]", " [Removed] ", "<deleted>", "N/A", "", "[deleted by user]"]
)
def test_placeholders_join_nothing(placeholder):
    posts = POSTS.select("text", parent_text=pl.when(pl.int_range(600) % 3 > 0).then(pl.lit(placeholder)))
    posts = posts.with_columns(thread_id="parent_text", author="parent_text")
    assert comparison(posts.head(300), posts.tail(300)).clustered_by == []


def test_messages_that_only_say_thanks_are_not_one_message():
    posts = POSTS.select("text", parent_id="pair", parent_text=pl.lit("Thanks!"))
    assert comparison(posts.head(300), posts.tail(300)).clustered_by == []


def test_one_thread_a_side_cannot_be_tested():
    sides = (side.with_columns(thread_id=pl.lit(n)) for n, side in enumerate(NULLS["authors"]))
    verdict = audit(*sides).verdicts.row(0, named=True)
    assert verdict["outcome"] == "untested" and "give more threads" in verdict["sentence"]
