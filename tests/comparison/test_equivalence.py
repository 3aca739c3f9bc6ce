"""Close enough, yardsticks and changes: against statsmodels, on planted faults, and on cheap ways to pass."""

import numpy as np
import polars as pl
import pytest
from fixtures.forum import forum
from statsmodels.stats.weightstats import CompareMeans, ttost_ind

import ringtrue
from ringtrue.stats.equivalence import absolute_change
from ringtrue.stats.gaps import Interval

RNG = np.random.default_rng(0)
TEXTS = forum(3000).select("text")
REAL = TEXTS.head(1500).with_columns(x=RNG.normal(size=1500))
MADE = TEXTS.tail(1500).with_columns(x=RNG.normal(size=1500))


def audit(observed, synthetic, **options):
    return ringtrue.audit(observed, synthetic, no_models=True, quiet=True, **{"sample": 40} | options)


def verdict(result):
    return result.verdicts.filter(question="equivalent")["outcome"].item()


def test_the_interval_and_the_outcome_are_those_of_statsmodels():
    shifts = {f"s{number}": shift for number, shift in enumerate([0, 0.1, 0.2, -0.22, 0.5])}
    real = REAL.with_columns(**dict.fromkeys(shifts, "x"))
    made = MADE.head(900).with_columns(**{name: 1.1 * pl.col("x") + by for name, by in shifts.items()})
    rows = audit(real, made, measure=list(shifts)).equivalence.filter(pl.col("measure").is_in(list(shifts)))
    for row in rows.to_dicts():
        first, second = (side[row["measure"]].to_numpy() for side in (made, real))
        deviation = second.std(ddof=1)
        bounds = CompareMeans.from_data(first, second).tconfint_diff(0.1, usevar="unequal")
        assert [row["effect_low90"], row["effect_high90"]] == pytest.approx(np.array(bounds) / deviation)
        p_value = ttost_ind(first, second, -0.2 * deviation, 0.2 * deviation, usevar="unequal")[0]
        assert (row["outcome"] == "equivalent") == (p_value < 0.05)
        assert row["smallest_margin"] == pytest.approx(np.abs(bounds).max() / deviation)
    assert set(rows["outcome"]) == {"equivalent", "undecided", "different"}


@pytest.mark.parametrize(
    ("made", "options", "outcome"),
    [
        (MADE, {}, "equivalent"),
        (MADE, {"margin": "X=0,01"}, "undecided"),
        (MADE.with_columns(pl.col("x") + 0.4), {}, "different"),
        (MADE.with_columns(pl.col("x") + 0.4), {"margin": 0.6}, "equivalent"),
        (MADE.head(10).with_columns(pl.col("x") / 100), {}, "different"),
        (MADE.head(10), {"margin": 2}, "undecided"),
        (MADE.with_columns(pl.col("x") + RNG.normal(size=1500) * 1.2), {}, "different"),
        (MADE, {"focus": "emoji_count"}, "untested"),
        (MADE, {"focus": "toxicity"}, "untested"),
        (
            MADE.with_columns(pl.col("text") + " 🙂" + pl.Series(["", " 🙂"] * 750)),
            {"focus": ["x", "emoji_count"]},
            "different",
        ),
        (MADE.with_columns(pl.col("text") + " 🙂"), {"focus": ["x", "emoji_count"]}, "different"),
        (MADE.with_columns(optimised=pl.lit("x")), {}, "untested"),
    ],
)
def test_only_a_close_source_passes(made, options, outcome):
    assert verdict(audit(REAL, made, **{"measure": "x", "focus": "x"} | options)) == outcome


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "words"}, "no measure 'words' for --focus"),
        ({"margin": "words=0.1"}, "no measure 'words' for --margin"),
        ({"margin": -1}, "above 0"),
        ({"against": "other"}, "--against other must name one of two"),
    ],
)
def test_a_slip_is_refused(options, message):
    with pytest.raises(ringtrue.InputError, match=message):
        audit(REAL.head(50), MADE.head(50), **options)


def test_the_change_of_an_absolute_gap_is_bounded_by_its_parts():
    rng = np.random.default_rng(1)
    for before, after in rng.normal(size=(200, 2)):
        centres = np.array([after - before, after + before]) + rng.uniform(-0.3, 0.3, 2)
        change = absolute_change(*(Interval(each, each - 0.3, each + 0.3) for each in centres))
        assert change.low <= abs(after) - abs(before) <= change.high
        exact = absolute_change(*(Interval(each, each, each) for each in (after - before, after + before)))
        assert exact.value == pytest.approx(abs(after) - abs(before))


def test_changes_say_what_moved_and_an_overshoot_is_no_gain(tmp_path):
    def run(shift, ending=""):
        own = MADE.sample(700, seed=round(10 * shift) % 97)
        return own.with_columns(pl.col("text") + ending, x=RNG.normal(shift, size=700))

    sources = {"old": run(0.6, " WOW!"), "better": run(0.1), "over": run(-0.6), "worse": run(1.2, " WOW!")}
    result = audit(REAL, sources, measure="x", against="OLD", sample=200)
    outcomes = {(row[0], row[1]): row[2] for row in result.changes["source", "statistic", "outcome"].rows()}
    assert [outcomes[name, "x"] for name in list(sources)[1:]] == ["closer", "undecided", "farther"]
    assert outcomes["better", "accuracy"] == "closer" and outcomes["worse", "accuracy"] != "closer"
    gaps = dict(result.gaps.filter(measure="x")["source", "gap"].rows())
    change = result.changes.filter(source="better", statistic="x")["difference"].item()
    assert change == pytest.approx(gaps["better"] - gaps["old"])
    page = result.save(tmp_path / "out").read_text(encoding="utf-8")
    assert "the seed is confounded" in page and "What moved closer" in page


def test_yardsticks_put_the_source_among_real_differences(tmp_path):
    real = forum(600).select("text", "author", time=pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(600)))
    MADE.head(300).select(pl.col("text").str.to_uppercase()).write_csv(tmp_path / "shouters.csv")
    made = MADE.head(300).select(pl.col("text") + " And so on, and on.")
    result = audit(real, made, yardstick=tmp_path / "shouters.csv", focus="uppercase_count", sample=150)
    rows = {row["yardstick"]: row for row in result.yardsticks.to_dicts()}
    assert list(rows) == ["source", "authors", "time", "shouters"] and rows["shouters"]["accuracy"] > 0.95
    result = audit(real, made, focus="word_count", sample=150)
    rows = {row["yardstick"]: row for row in result.yardsticks.to_dicts()}
    words = real["text"].str.split(" ").list.len()
    assert rows["time"]["max_effect"] == pytest.approx(
        abs(words[:300].mean() - words[300:].mean()) / words.std()
    )
    assert rows["source"]["max_effect"] == pytest.approx(result.equivalence.filter("focus")["effect"].item())
    assert rows["time"]["accuracy"] < 0.65 and rows["authors"]["accuracy"] < 0.65
    assert "is larger than for" in result.save(tmp_path / "out").read_text(encoding="utf-8")


def by_authors(posts, each, seed):
    """Twenty authors who differ from each other, with a mean of 0."""
    rng, author = np.random.default_rng(seed), np.arange(20 * each) % 20
    levels = np.random.default_rng(0).normal(size=20) / 2
    x = (levels - levels.mean())[author] + rng.normal(size=len(author))
    return posts.head(len(author)).with_columns(x=x, author=author + 20 * seed)


def test_more_posts_by_the_same_authors_do_not_raise_the_advice():
    needed = []
    for each in (15, 70):
        result = audit(by_authors(REAL, each, 1), by_authors(MADE, each, 2), measure="x", focus="x")
        row = result.equivalence.filter("focus").row(0, named=True)
        assert (row["outcome"], row["posts_needed"]) == ("undecided", None)
        assert f"{row['authors_needed']} authors" in result.verdicts["sentence"][1]
        needed.append(row["authors_needed"])
    assert 20 < needed[1] <= needed[0]


@pytest.mark.parametrize("n_runs", [4, 5])
def test_runs_that_vary_ask_for_more_runs_and_runs_that_agree_pass(n_runs):
    made = MADE.with_columns(run=pl.int_range(1500) % n_runs)
    made = made.with_columns(pl.col("x") - pl.col("x").mean().over("run") + REAL["x"].mean())
    assert verdict(audit(REAL, made, measure="x", focus="x")) == "equivalent"
    shifted = made.with_columns(pl.col("x") + 0.25 * (-1) ** pl.col("run"))
    row = audit(REAL, shifted, measure="x", focus="x").equivalence.filter("focus").row(0, named=True)
    assert row["outcome"] == "undecided" and row["runs_needed"] > n_runs and row["posts_needed"] is None
