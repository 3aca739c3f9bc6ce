import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import ringtrue
from ringtrue.comparison.tables import AUDIT_TABLES

OPTIONS = {"no_models": True, "quiet": True}


@pytest.fixture(scope="module")
def sides(make_replies):
    """Twenty authors; the synthetic side shouts, and answers the same messages."""
    replies = make_replies(40, 6).with_columns(pair=pl.int_range(pl.len()) % 120).drop("id", "parent_id")
    real = replies.head(120)
    return real, real.with_columns(text=replies["text"].tail(120) + " So GREAT!")


@pytest.fixture(scope="module")
def result(sides):
    return ringtrue.audit(*sides, **OPTIONS)


def row(table, **equal):
    return table.filter(**{"event": "all"} | equal).row(0, named=True)


def test_a_gap_is_what_scipy_and_vader_give(sides):
    observed, synthetic = [*sides[0]["text"], "I hate it.", "Lovely!"], [*sides[1]["text"], "Awful."]
    gap = row(ringtrue.audit(observed, synthetic, **OPTIONS).gaps, measure="sentiment")
    analyse = SentimentIntensityAnalyzer().polarity_scores
    a, b = ([analyse(text)["compound"] for text in texts] for texts in (observed, synthetic))
    welch = stats.ttest_ind(b, a, equal_var=False)
    assert (gap["n_observed"], gap["n_synthetic"]) == (122, 121)
    assert (gap["difference_low"], gap["difference_high"]) == pytest.approx(welch.confidence_interval())
    assert gap["wasserstein"] == pytest.approx(stats.wasserstein_distance(a, b))
    assert gap["variance_ratio"] == pytest.approx(np.var(b, ddof=1) / np.var(a, ddof=1))


def test_a_planted_habit_is_found_by_every_table(result):
    assert row(result.detection, detector="quick", comparison="synthetic")["accuracy"] > 0.95
    floor = row(result.detection, detector="quick", comparison="floor")
    assert floor["accuracy_low"] < 0.5 < floor["accuracy_high"]
    assert row(result.gaps, measure="uppercase_count")["difference"] == pytest.approx(6)
    assert row(result.markers, higher_in="synthetic")["term"] == "great"
    assert result.importance["higher_in"][0] == "synthetic"
    assert result.record["clustered_by"] == {"synthetic": ["author", "parent"]}


def test_what_is_saved_loads_whole_and_names_no_author(result, tmp_path):
    result.save(tmp_path / "out")
    loaded = ringtrue.load(tmp_path / "out")
    assert all(getattr(loaded, name).equals(getattr(result, name)) for name in AUDIT_TABLES)
    assert loaded.record == result.record
    assert not any(b"user1" in path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))


def test_pandas_and_a_file_give_the_same_tables(sides, result, tmp_path):
    sides[1].write_csv(tmp_path / "synthetic.csv")
    other = ringtrue.audit(
        pd.DataFrame(sides[0].to_dict(as_series=False)), tmp_path / "synthetic.csv", **OPTIONS
    )
    assert other.gaps.equals(result.gaps) and other.detection.equals(result.detection)


def test_perfect_imitation_in_another_mix_of_events_shows_no_gap():
    def side(short, long):
        texts = ["two words", "now three words"] * short + [
            "here are four words",
            "and here five words stand",
        ] * long
        return pl.DataFrame({"text": texts, "event": ["a"] * 2 * short + ["b"] * 2 * long})

    lone = pl.DataFrame({"text": ["only real"], "event": ["c"]})
    result = ringtrue.audit(pl.concat([side(40, 10), lone]), side(10, 40), **OPTIONS)
    assert result.gaps["gap"].max() < 1e-12 and result.topics["difference"].abs().max() < 1e-12
    assert "events with only one side were left out: 'c'" in " ".join(result.record["notes"])


def test_sources_are_ranked_on_common_pairs_with_ties(sides):
    real, loud = sides
    quiet = loud.with_columns(pl.col("text").str.strip_suffix(" So GREAT!"))
    ranking = ringtrue.audit(real, {"loud": loud, "quiet": quiet.head(100), "twin": loud}, **OPTIONS).ranking
    assert ranking.select("source", "rank", "tied_with", "n").rows() == [
        ("quiet", 1, None, 200),
        ("loud", 2, "twin", 200),
        ("twin", 2, "loud", 200),
    ]


def test_the_paper_protocol_tests_topics_by_rank_sums(sides):
    from empath import Empath

    texts = [list(side["text"]) for side in sides]
    analyse = Empath().analyze
    rates = [[analyse(text, ["computer"], normalize=True)["computer"] for text in own] for own in texts]
    result = ringtrue.audit(*texts, protocol="paper", **OPTIONS)
    assert row(result.topics, topic="computer")["p_value"] == pytest.approx(stats.ranksums(*rates).pvalue)
    assert any("bert" in entry["measure"] for entry in result.record["not_measured"])


@pytest.mark.parametrize(
    ("observed", "synthetic"),
    [(["One post."], ["Another."]), (["same"] * 30, ["same"] * 30), (["a"] * 30, ["😀 !"] * 2)],
    ids=["single post", "constant", "no words"],
)
def test_degenerate_posts_give_sentences_without_nan(observed, synthetic, tmp_path):
    result = ringtrue.audit(observed, synthetic, **OPTIONS)
    page = re.sub(r"(?s)<style.*?</style>", "", result.save(tmp_path / "out").read_text())
    assert not re.search(r"\b(nan|NaN|None|inf)\b(?! of| turned)", f"{result} {page}")
    assert result.gaps["note"].str.starts_with("No interval").all()


def test_a_pool_is_refused_and_points_to_select(sides):
    with pytest.raises(ringtrue.InputError, match="ringtrue select"):
        ringtrue.audit(sides[0], pl.concat([sides[1]] * 2), **OPTIONS)


def test_no_examples_leaves_out_the_text(sides, result):
    assert "So GREAT!" in " ".join(result.examples["text"])
    assert ringtrue.audit(*sides, no_examples=True, **OPTIONS).examples.is_empty()
