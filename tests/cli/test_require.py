"""`--require`, and the answer to whether a change helped."""

import dealing
import findings
import numpy as np
import polars as pl
import pytest
import trials
from fixtures.threaded import POSTS
from typer.testing import CliRunner

import ringtrue
from ringtrue.cli.commands import app

REAL, FAIR = dealing.at_most(POSTS.select("text"), 1200, np.random.default_rng(0)).iter_slices(600)
TAGGED, SHOUTED = (
    FAIR.with_columns(pl.col("text").str.replace(" ", " #a #b ")),
    FAIR.select(pl.col("text").str.to_uppercase()),
)


def audit(sources, questions=("equivalent",), **options):
    with trials.only(questions):
        return ringtrue.audit(REAL, sources, no_models=True, quiet=True, **options)


@pytest.mark.parametrize(("made", "code"), [(FAIR, 0), (TAGGED, 4)])
def test_the_results_are_written_and_the_exit_code_tells(made, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    REAL.write_csv("real.csv"), made.write_csv("made.csv")
    with trials.only(["equivalent"]):
        done = CliRunner().invoke(
            app, "audit real.csv made.csv --no-models --margin 0.5 --require Equivalent"
        )
    assert done.exit_code == code and ("made, equivalent: No." in done.stderr) == bool(code)
    assert len(ringtrue.load("ringtrue-audit").unmet) == bool(code)


def test_only_a_pass_meets_a_requirement():
    undecided = audit({"few": FAIR[:40]}, ["equivalent", "groups"], require=["equivalent", "groups"])
    assert [each.split(".")[0] for each in undecided.unmet] == [
        "few, equivalent: Undecided",
        "few, groups: Not tested",
    ]


@pytest.mark.parametrize("cheat", [REAL[:300], FAIR[:25]], ids=["copies", "hardly any posts"])
def test_a_detector_is_not_passed_by_cheating(cheat):
    result = ringtrue.audit(REAL[:300], cheat, require="detectable", no_models=True, quiet=True)
    assert result.verdicts["outcome"][0] != "yes" and len(result.unmet) == 1


@pytest.mark.parametrize(
    ("name", "cause"), [("detectible", "Give one of: detectable"), ("change", "--against")]
)
def test_a_requirement_that_cannot_be_met_is_refused_at_once(name, cause):
    with pytest.raises(ringtrue.InputError, match=cause):
        ringtrue.audit("missing.csv", "missing too.csv", require=name)


def test_a_change_is_better_worse_mixed_or_not_shown_and_the_worse_are_never_hidden():
    both = TAGGED.select(pl.col("text").str.to_uppercase())
    sources = {"old": TAGGED, "mended": FAIR, "both": both, "swapped": SHOUTED, "same": TAGGED.reverse()}
    result = audit(sources, against="old", require="change")
    outcomes = {"mended": "better", "both": "worse", "swapped": "mixed", "same": "not_shown"}
    assert dict(result.progress.select("source", "outcome").rows()) == outcomes
    assert "Worse for 1: both. Mixed for 1: swapped." in " ".join(str(result).split())
    assert [each.split(",")[0] for each in result.unmet] == ["both", "swapped", "same"]


def test_copying_the_real_posts_is_no_improvement():
    result = ringtrue.audit(
        REAL[:300], {"old": TAGGED[:300], "new": REAL[:300]}, against="old", no_models=True, quiet=True
    )
    assert result.progress["outcome"].item() == "mixed"


def test_losing_bad_posts_or_events_or_all_spread_is_no_improvement():
    rng, rows = np.random.default_rng(0), pl.int_range(pl.len())
    event = pl.when(rows % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("b")).alias("event")
    real = REAL.with_columns(event, x=rng.normal(size=600))
    bad = pl.when(rows % 2 == 1).then(pl.col("text") + " #a #b").when(rows % 10 == 0).then(pl.lit(""))
    old = FAIR.with_columns(event, text=bad.otherwise("text"), x=rng.normal(2, size=600))
    silent = pl.when(rows % 20 == 1).then(FAIR["text"]).when(rows % 2 == 1).then(pl.lit("")).otherwise("text")
    sources = {"old": old, "silent": old.with_columns(text=silent), "part": old.filter(event="a")}
    sources["constant"] = old.with_columns(x=rng.normal(0, 0.05, 600))
    with findings.asking(["equivalent"]):
        result = ringtrue.audit(real, sources, against="old", measure="x", no_models=True, quiet=True)
    assert result.progress.height == 3 and "better" not in result.progress["outcome"]


def test_nothing_passes_beside_failed_generations_or_a_missing_event():
    rows = pl.int_range(pl.len())
    refusing = pl.when(rows % 25 == 0).then(pl.lit("I can't write that post.")).otherwise("text")
    sources = {"whole": FAIR.with_columns(event=rows % 2), "part": FAIR.with_columns(event=0)}
    sources["refusing"] = sources["whole"].with_columns(text=refusing)
    with findings.asking(["equivalent"]):
        result = ringtrue.audit(
            REAL.with_columns(event=rows % 2), sources, margin=1, no_models=True, quiet=True
        )
    assert result.verdicts["standing"].to_list() == ["pass", "undecided", "undecided"]
