"""Each trial of benchmarks/trials.py, once, on an invented forum."""

import numpy as np
import planting
import polars as pl
import pytest
import trials
from fixtures.threaded import ON_TOPICS, POSTS

import ringtrue
from ringtrue.comparison.corpus.alignment import align

PLANTED = [trial for trial in trials.FAULTS if trial.deal is not trials.y_social]


def name(trial):
    return trial.deal.__name__


def audit(deal, *questions):
    real, made, options = deal(POSTS, np.random.default_rng(0))
    with trials.only(questions):
        result = ringtrue.audit(real, made, no_models=True, quiet=True, **options)
    return result, result.verdicts.filter(question=questions[0])["sentence"].item()


@pytest.mark.parametrize("trial", PLANTED, ids=name)
def test_a_fault_is_caught(trial):
    found = trials.verdicts(trial, ON_TOPICS if "subjects" in trial.expected else POSTS, 0)
    assert {question: found[question] for question in trial.expected} == trial.expected


@pytest.mark.parametrize("trial", [each for each in trials.FAIR if each.corpora != ("empathy",)], ids=name)
def test_real_people_fail_no_question(trial):
    found = trials.verdicts(trial, POSTS, 0)
    if trial.deal is trials.dealing.many_against_few:
        del found["community"]  # 15 equally busy people truly are another community than 45
    assert not found.items() & trials.FAILURES.items() and found.get("equivalent") != "untested"


def test_the_pooled_row_fails_with_its_events_and_the_verdict_names_them():
    result, said = audit(planting.opposite_moods, "equivalent")
    rows = {row["event"]: row for row in result.equivalence.filter(measure="sentiment").to_dicts()}
    assert abs(rows["all"]["effect"]) < 0.1 and rows["0"]["effect"] < -0.5 < 0.5 < rows["1"]["effect"]
    assert {row["outcome"] for row in rows.values()} == {"different"}
    assert "event 0" in said.lower() and "event 1" in said.lower()


@pytest.mark.parametrize(
    ("deal", "question"),
    [
        (planting.unlike_runs, "equivalent"),
        (planting.one_run_with_a_catchphrase, "detectable"),
        (planting.one_run_of_stars, "conversations"),
        (planting.one_run_of_strangers, "persons"),
    ],
)
def test_the_verdict_names_the_run_that_fails(deal, question):
    assert "run 0" in audit(deal, question)[1]


def test_a_detector_learns_a_stock_post():
    result, _ = audit(planting.mostly_api_errors, "detectable")
    assert result.detection["accuracy"][0] > 0.9 and "near-copy" not in result.detection["held_out"][0]


def test_a_flat_export_cut_to_the_day_leaves_untested_what_it_lost():
    result, _ = audit(trials.dealing.flat_export, "conversations")
    untested = set(result.conversations.filter(outcome="untested")["statistic"])
    assert untested == {
        "depth",
        "breadth",
        "structural_virality",
        "replies_answered",
        "reciprocity",
        "reply_delay",
        "echo_thread",  # no post is known to be earlier than another of its day
    }
    # The simulated replies are set against their opening post too, which they echo as little.
    assert abs(result.conversations.filter(statistic="echo")["effect"].item()) < 0.15


def test_posts_without_a_run_are_judged_as_one():
    def half_named(posts, rng):
        real, made, options = planting.unlike_runs(posts, rng)
        return real, made.with_columns(run=pl.when(pl.col("run") > 1).then(1)), options

    assert "run none" in audit(half_named, "equivalent")[1]


def test_tiny_events_do_not_stop_a_detector():
    def scattered(posts, rng):
        *sides, options = planting.restarting_threads(posts, rng)
        return *(side.with_columns(event=rng.integers(150, size=len(side))) for side in sides), options

    result, said = audit(scattered, "detectable")
    assert result.verdicts["outcome"][0] == "yes" and "averaged" not in said


def test_a_pass_names_the_event_that_it_does_not_cover():
    def lacking(posts, rng):
        real, made = (posts.select("text", "author")[start::2] for start in (0, 1))
        event = pl.when(pl.int_range(pl.len()) < 100).then(pl.lit("flood")).otherwise(pl.lit("vote"))
        return (
            real.with_columns(event=event),
            made.with_columns(event=pl.lit("vote")),
            {"focus": "word_count"},
        )

    result, said = audit(lacking, "equivalent")
    assert result.verdicts["outcome"].item() == "equivalent" and "nothing of flood" in said


def test_unnamed_writers_and_bad_text_do_not_hide_a_missing_group():
    def unnamed(posts, rng):
        real, made, options = planting.missing_camp(posts, rng)
        made = made.with_columns(pl.col("text").str.to_uppercase() + " WOW!!! #yes So great, I love it.")
        return real.select("text", "camp"), made.select("text", "camp"), options

    assert audit(unnamed, "groups")[0].verdicts["outcome"].item() == "distorted"


def test_threads_count_within_their_run_unless_they_answer_real_messages():
    def threads(made):
        aligned = align(POSTS[:300], made.with_columns(source=pl.lit("s")), origins=("", ""), seed=0)
        return aligned.posts["thread_code"].n_unique() - POSTS[:300]["thread"].n_unique()

    def runs(posts):
        return pl.concat(posts.with_columns(run=pl.lit(name)) for name in "abcd")

    own = POSTS[300:600].select("text", thread=pl.format("t{}", pl.int_range(300) % 5))
    assert threads(runs(own)) == 20
    assert threads(runs(POSTS[:300].select("text", "thread", "parent_text"))) == 0
