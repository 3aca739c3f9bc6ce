"""`subjects` and `opinions`, beyond their trials."""

import numpy as np
import polars as pl
import pytest
import trials
from fixtures.threaded import ON_TOPICS as POSTS

import ringtrue
from ringtrue.stats.corrected import corrected

REAL, MADE = POSTS[:1400], POSTS[1400:].filter(pl.col("thread") != POSTS["thread"][1399])


def audit(real, made, question, **options):
    with trials.only([question]):
        return ringtrue.audit(real, made, no_models=True, quiet=True, **options)


def test_a_missing_subject_is_named_by_its_words_but_not_when_sharing():
    made = MADE.filter(pl.col("about") != "cooking")
    result = audit(REAL, made, "subjects")
    missing = result.subjects.filter(outcome="missing")
    assert len(missing) and all(
        any(word in each for word in ("soup", "oven", "garlic", "recipe", "bread", "butter"))
        for each in missing["words"]
    )
    assert missing["example"].null_count() == 0
    shared = audit(REAL, made, "subjects", no_examples=True)
    assert shared.subjects["words"].count() == shared.subjects["example"].count() == 0
    assert (
        "subject" in shared.verdicts["sentence"].item()
        and "withheld" not in shared.verdicts["sentence"].item()
    )


def test_a_column_of_topics_is_used_as_it_is():
    real, made = (side.rename({"about": "Topic"}) for side in (REAL, MADE))
    made = made.with_columns(pl.col("Topic").replace("cooking", "football").str.to_uppercase())
    rows = {row["subject"]: row for row in audit(real, made, "subjects").subjects.to_dicts()}
    assert set(rows) == {"all subjects", *REAL["about"]}
    assert rows["cooking"]["observed"] == pytest.approx((REAL["about"] == "cooking").mean())
    assert (rows["cooking"]["synthetic"], rows["cooking"]["outcome"]) == (0, "missing")


def test_disagreement_equals_a_count_by_hand():
    real = REAL.with_columns(
        stance=pl.when(pl.int_range(pl.len()) % 5 == 0).then(pl.lit(" None")).otherwise("stance")
    )
    result = audit(real, MADE.with_columns(pl.col("stance").str.to_uppercase() + " "), "opinions")
    row = result.opinions.filter(statistic="disagreement").row(0, named=True)
    for name, posts in (("observed", real), ("synthetic", MADE)):
        of = dict(posts.select("id", "stance").rows())
        pairs = [
            (own, of[parent])
            for own, parent in posts.drop_nulls("parent_id").select("stance", "parent_id").rows()
        ]
        assert row[name] == pytest.approx(np.mean([a != b for a, b in pairs if " None" not in (a, b)]))
    assert set(result.opinions.filter(statistic="share")["position"]) == {"pro", "anti", "none"}


def test_agents_who_adopt_their_parents_view_converge():
    real, made, _ = trials.swaying.adopting_the_parents_view(POSTS, np.random.default_rng(0))
    assert "different" in audit(real, made, "opinions").opinions.filter(statistic="convergence")["outcome"]


def test_firm_camps_are_polarised_also_on_a_scale():
    real, made = (
        side.with_columns(stance=pl.when(stance="pro").then(5).otherwise(1)) for side in (REAL, MADE)
    )
    row = audit(real, made.with_columns(pl.col("stance").shuffle(0)), "opinions").opinions.filter(
        statistic="polarisation"
    )
    assert row.select("observed", "synthetic").row(0) == pytest.approx((1, 0), abs=0.06)


def test_positions_that_are_spelled_apart_are_no_finding():
    made = MADE.with_columns(pl.col("stance").replace("anti", "antis"))
    assert audit(REAL, made, "opinions").verdicts["outcome"].item() == "untested"


def test_the_first_rows_are_no_random_sample():
    real, made = (
        side.with_columns(pl.when(pl.int_range(pl.len()) < 100).then("stance")) for side in (REAL, MADE)
    )
    result = audit(real, made, "opinions")
    assert "labels" in result.verdicts["flags"].item() and result.verdicts["outcome"].item() != "equivalent"
    assert set(result.opinions.filter(pl.col("statistic") != "share")["outcome"]) == {"untested"}


def test_labels_correct_a_biased_model_by_the_published_formula():
    rng = np.random.default_rng(0)
    truth = (rng.random(4000) < 0.3).astype(float)
    guesses, cells = np.where(rng.random(4000) < 0.3, 1, truth), np.zeros(4000, dtype=np.intp)
    values = corrected(np.where(np.arange(4000) < 300, truth, np.nan), guesses, cells, cells)
    slope = np.polyfit(guesses[:300], truth[:300], 1)[0]
    assert values.mean() == pytest.approx(
        truth[:300].mean() + slope * (guesses.mean() - guesses[:300].mean())
    )
    assert abs(values.mean() - 0.3) < 0.05 < abs(guesses.mean() - 0.3)
    assert values.std() / 4000**0.5 < 0.9 * truth[:300].std() / 300**0.5


def outcome(real, made, question="opinions", **options):
    return audit(real, made, question, **options).verdicts["outcome"].item()


def test_neither_a_stray_number_nor_a_word_hides_a_shifted_scale():
    rng = np.random.default_rng(0)
    real, made = (
        REAL.select("text", stance=(rng.random(len(REAL)) * 50 + start).astype(str)) for start in (0, 50)
    )
    made[0, "stance"], made[1, "stance"], made[2, "stance"] = "999", "none", "1e-7"
    assert outcome(real, made) == outcome(real, made, no_examples=True) == "different"
    weights = np.array([12] * 5 + [10] + [6] * 5) / 100
    real, made = (
        REAL.select("text", stance=rng.choice(11, len(REAL), p=p)) for p in (weights, weights[::-1])
    )
    assert outcome(real, made) == "different"


@pytest.mark.parametrize(
    ("real", "made", "expected"),
    [
        (["against", "none"], ["favour"], "different"),
        (["pro", "anti"], ["none"], "different"),
        (["strongly disagree", "agree"], ["strongly agree", "agree"], "different"),
        (["pro", "anti", "none"], ["favour", "against", "none"], "untested"),
    ],
)
def test_other_views_are_told_from_other_words(real, made, expected):
    sides = (REAL[:600].select("text", stance=np.resize(names, 600)) for names in (real, made))
    assert outcome(*sides) == expected


def test_nothing_passes_by_leaving_out_a_run_or_by_one_topic_for_all():
    real = REAL.select("text", "stance", topic="about", author=pl.int_range(pl.len()))
    made = real.with_columns(run=pl.int_range(pl.len()) % 7)
    assert outcome(real, made) == "equivalent"
    assert outcome(real, made.with_columns(pl.when(pl.col("run") > 0).then("stance"))) == "undecided"
    one = pl.lit("all the same").alias("topic")
    learned = audit(real.with_columns(one), made.with_columns(one), "subjects").subjects
    assert len(learned) > 4 and "all the same" not in learned["subject"]
    assert outcome(real.drop("topic"), ["So true!"] * 99, "subjects") == "different"
