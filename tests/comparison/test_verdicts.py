"""What the verdict, the ranking and their checks say, and what they refuse to say."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from fixtures.forum import dealt, forum
from fixtures.societies import case_of

import ringtrue
from ringtrue.comparison.analyses.ranking import ranked
from ringtrue.comparison.corpus.samples import cohorts
from ringtrue.comparison.detectors.running import Detected, Tuned
from ringtrue.comparison.questions import detectable
from ringtrue.core.tables import Row
from ringtrue.stats.contrast import Estimate

POSTS = forum(800, authors=40, threads=400)
REAL = POSTS.head(400)
SHOUT = pl.col("text") + " WOW!"
# Other replies that answer the same messages.
ECHO = REAL["parent_text"].str.extract(r"( \w+ \w+)$")
FITTING = REAL.with_columns(text=POSTS["text"].tail(400).str.replace(r"( \w+){2}\.", "") + ECHO + ".")
STRAY = REAL.with_columns(text=POSTS["text"].tail(400))


def audit(observed, synthetic, **options):
    return ringtrue.audit(observed, synthetic, no_models=True, quiet=True, **options)


def check(result, name, **equal):
    return result.checks.filter(check=name, event="all", **equal)["flagged"].item()


def page_of(result, folder):
    return re.sub(r"(?s)<style.*?</style>", "", result.save(folder).read_text(encoding="utf-8"))


def test_the_verdict_gives_both_accuracies_and_opens_the_page_and_the_summary(tmp_path):
    result = audit(REAL, FITTING.with_columns(SHOUT))
    question, outcome, sentence = result.verdicts.select("question", "outcome", "sentence").row(0)
    assert (question, outcome) == ("detectable", "yes")
    assert re.search(
        r"is 100% \(95% interval \d+% to 100%; 50% is chance\), and 100% by style alone", sentence
    )
    assert sentence in page_of(result, tmp_path / "out").partition("</header>")[0]
    assert "No A detector sorts 100% of unseen posts rightly" in " ".join(str(result).split()[:30])


def test_style_does_not_see_the_subject():
    first, second = dealt(POSTS.drop("pair"), "thread_id")
    result = audit(
        *(
            side.with_columns(pl.col("text").str.replace(" ", word))
            for side, word in ((first, " guns "), (second, " cats "))
        )
    )
    outcomes = dict(result.detection.filter(comparison="synthetic").select("detector", "outcome").rows())
    assert (outcomes["quick"], outcomes["style"]) == ("yes", "not_shown")
    assert "the subject may be what differs" in result.verdicts["sentence"][0]


def test_three_authors_are_untested_and_unranked():
    three = pl.format("a{}", pl.int_range(400) % 3).alias("author")
    sources = {"like": FITTING.with_columns(three), "loud": FITTING.with_columns(SHOUT, three)}
    result = audit(REAL.with_columns(three), sources)
    assert (
        set(result.verdicts.filter(question="detectable")["outcome"])
        == set(result.ranking["outcome"])
        == {"untested"}
    )
    assert result.ranking["rank"].is_null().all() and result.ranking["tied_with"].is_null().all()
    assert not re.search("not shown|did not tell|within noise of|1\\. like", str(result), re.IGNORECASE)


def test_a_split_by_row_is_judged_only_on_posts_without_a_relative_in_training():
    by_thread = audit(*dealt(forum(), "thread_id"), protocol="paper")
    assert by_thread.detection["accuracy"][0] > 0.8 and by_thread.verdicts["outcome"][0] == "untested"
    some = pl.when(pl.int_range(400) % 2 == 0).then(SHOUT).otherwise("text")
    independent = audit(REAL.select("text"), STRAY.select(some), protocol="paper")
    assert independent.detection["accuracy"][0] < 0.8 and independent.verdicts["outcome"][0] == "yes"
    assert re.search(r"no relative in training, where .* \(95% interval", independent.verdicts["sentence"][0])


def test_a_giant_thread_stops_a_test_only_on_the_real_side_and_the_methods_say_so(tmp_path):
    place = pl.int_range(400)
    crowded = FITTING.select(
        SHOUT, thread_id=pl.format("s{}", pl.when(place < 300).then(0).otherwise(place % 5 + 1))
    )
    assert audit(REAL.select("text", "thread_id"), crowded).verdicts["outcome"][0] == "yes"
    result = audit(crowded, REAL.select("text", "thread_id"))
    outcome, sentence = result.verdicts.select("outcome", "sentence").row(0)
    assert outcome == "untested"
    assert "The observed posts come from 6 threads, of which one accounts for 75%" in sentence
    page = page_of(result, tmp_path / "out")
    assert "from real ones could not be tested." in page and "Its 95% interval allows" not in page


def test_true_replies_are_relevant_though_real_ones_quote_their_message():
    quoting = REAL.with_columns(text=pl.col("parent_text") + " Indeed.")
    assert check(audit(quoting, FITTING), "relevance") is False
    assert check(audit(quoting, STRAY), "relevance")


def test_a_scorecard_of_many_sources_keeps_their_flags():
    sources = {name: FITTING.with_columns(pl.col("text") + name) for name in "abc"} | {"stray": STRAY}
    assert "Flagged for relevance: stray." in " ".join(str(audit(REAL, sources, sample=100)).split())


def test_a_tiny_source_is_set_aside_and_changes_no_other():
    sources = {"like": FITTING, "stray": STRAY}
    alone, beside = audit(REAL, sources), audit(REAL, {"tiny": STRAY.head(12)} | sources)
    assert beside.detection.filter(pl.col("source") != "tiny").equals(alone.detection)
    assert beside.ranking.equals(alone.ranking)
    assert beside.verdicts.filter(source="tiny", question="detectable")["outcome"].item() == "untested"
    assert "Set aside from the ranking" in " ".join(beside.record["notes"])


@pytest.mark.parametrize(
    ("accuracies", "ranks"),
    [
        ([0.6, 0.61, 0.9], [1, 1, 3]),
        ([0.6, 0.64, 0.68], [1, 1, 3]),
        ([0.6, 0.61, 0.62, 0.9], [1, 1, 1, 4]),
        ([0.5, 0.3, 0.9], [1, 1, 3]),
    ],
)
def test_ranks_follow_one_rule_and_below_chance_is_no_better_than_chance(accuracies, ranks):
    rows = [Row(source=str(each), accuracy=each, outcome="yes") for each in accuracies]
    noise = Estimate(np.zeros(1), np.full(1, 0.03**2), np.full(1, 100))
    found = ranked(rows, lambda first, second: noise)
    assert [(row["accuracy"], row["rank"]) for row in found] == list(zip(accuracies, ranks, strict=True))


def test_real_replies_to_other_messages_are_flagged_wherever_they_are_ranked(tmp_path):
    result = audit(REAL, {"stray": STRAY, "fitting": FITTING.with_columns(SHOUT)})
    assert (
        check(result, "relevance", source="stray") and check(result, "relevance", source="fitting") is False
    )
    # Only the detector that reads the message tells them apart, and that keeps them from winning.
    assert result.ranking.select("source", "rank", "detector", "flags").rows() == [
        ("stray", 1, "relation", "relevance; relation"),
        ("fitting", 1, "quick", None),
    ]
    assert "stray (flagged: relevance, relation)" in str(result)
    assert (
        "stray (flagged: relevance, relation)" in page_of(result, tmp_path / "out").partition("</header>")[0]
    )
    assert "flagged: relevance" in (tmp_path / "out/figures/ranking.svg").read_text(encoding="utf-8")


def test_without_parents_relevance_goes_by_the_true_reply_and_without_pairs_it_is_not_tested():
    real, near = REAL.drop("parent_text"), REAL.select("pair", text=pl.col("text").str.head(25))
    assert check(audit(real, STRAY.drop("parent_text")), "relevance")
    assert check(audit(real, near), "relevance") is False
    assert check(audit(real.drop("pair"), STRAY.select("text")), "relevance") is None


@pytest.mark.parametrize("column", [None, "author", "parent_text", "pair", "thread_id"])
def test_dependence_is_flagged_only_where_nothing_places_the_real_posts(column):
    result = audit(REAL.head(60).select("text", *filter(None, [column])), STRAY.head(60).select("text"))
    assert check(result, "dependence") is (column is None)
    assert ("--author, --parent, --pair or --thread" in " ".join(str(result).split())) == (column is None)


def test_one_file_on_both_sides_and_near_copies_are_twins():
    texts = REAL.select("text")
    for synthetic in (texts, texts.select(pl.col("text").str.replace(r" \w+ ", " "))):
        result = audit(texts, synthetic)
        assert check(result, "twins") and "twins" in result.verdicts["flags"][0]
    assert audit(texts, texts).verdicts["outcome"][0] == "not_shown"
    assert check(audit(texts, STRAY.select("text")), "twins") is False


def test_an_interval_below_chance_is_remarked_on():
    row = {"outcome": "not_shown", "optimised": False, "n_train": 640, "failed": []}
    row |= {"accuracy": 0.4, "accuracy_low": 0.35, "accuracy_high": 0.45}
    case = case_of(REAL, STRAY)[0]
    detected = Detected(
        None, [row | {"detector": name} for name in ("quick", "style", "relation")], [], Tuned([])
    )
    audit = replace(case.audit, cohorts=cohorts([case.posts], 2000))
    said = " ".join(detectable.QUESTION.decide(replace(case, audit=audit, detected=detected)).sentences)
    assert "below chance, which is no sign of realism" in said
    assert "trained on 640 posts, reached at most 45%" in said


def test_under_perfect_imitation_the_mean_absolute_d_is_at_its_floor():
    posts = forum(1600, seed=2).select("text", event=pl.format("e{}", pl.int_range(1600) % 20))
    result = audit(posts.head(800), posts.tail(800))
    pooled = result.gaps.filter(pl.col("sd_observed") > 0, pl.col("mean_absolute_d") > 0, event="all")
    # With 40 posts a side, d has a standard error of sqrt(2 / 40).
    assert pooled["mean_absolute_d_floor"].median() == pytest.approx(np.sqrt(2 / 40 * 2 / np.pi), rel=0.01)
    assert pooled["mean_absolute_d"].median() == pytest.approx(
        pooled["mean_absolute_d_floor"].median(), rel=0.35
    )
    assert "averaged over 20 events" in result.verdicts["sentence"][0]


def test_the_papers_topic_test_weighs_events_equally():
    def side(first, second):
        texts = ["my computer and laptop", "a computer again"] * first + ["a walk", "the sea"] * second
        return pl.DataFrame({"text": texts, "event": ["a"] * 2 * first + ["b"] * 2 * second})

    topics = audit(side(80, 20), side(20, 80), protocol="paper").topics
    assert topics.filter(event="all", topic="computer")["p_value"].item() == pytest.approx(1)


def test_chats_selections_are_marked_in_every_table_and_in_the_methods(tmp_path):
    records = [
        {"user": real["author"], "reply_to": real["parent_text"], "original_message": real["text"]}
        | {"response": text + " WOW!", "ML_best_response": text}
        for real, text in zip(REAL.head(150).to_dicts(), FITTING["text"], strict=False)
    ]
    (tmp_path / "results.json").write_text(json.dumps(records))
    result = ringtrue.audit(tmp_path / "results.json", no_models=True, quiet=True)
    for name in ("gaps", "distributions", "ranking", "importance", "robustness", "verdicts"):
        table = getattr(result, name)
        table = (
            table.filter(pl.col("question").is_in(["detectable", "equivalent"]))
            if name == "verdicts"
            else table
        )
        marks = table.select("source", "optimised", "oracle").unique().sort("source").rows()
        is_aimed_at = name != "ranking"  # which goes by the relation detector here
        assert marks == [("ML_best_response", is_aimed_at, True), ("response", False, False)]
    page = page_of(result, tmp_path / "out")
    assert "The selection of ML_best_response optimised" in page
    assert "The forest’s own accuracy is" in page and "did not see toxicity" in page


def test_the_worst_doubt_is_shown_and_long_names_stay_apart():
    lower = pl.when(pl.int_range(400) % 5 == 0).then(pl.col("text").str.to_lowercase()).otherwise("text")
    names = [f"{'experiment ' * 6}{kind}{' of the long run' * 4}" for kind in ("mild", "grave")]
    sources = FITTING.with_columns(lower), FITTING.with_columns(pl.col("text").str.to_lowercase())
    summary = " ".join(str(audit(REAL, dict(zip(names, sources, strict=True)))).split())
    assert re.search(
        r"artefacts, for [^.]*grave[^.]*\. 0% of real posts and 100% of simulated posts",
        summary,
    )
    assert re.search(r"\d\. [^.]* mild", summary)
