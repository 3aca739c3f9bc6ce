"""An option means the same in every verb, and in a study."""

import inspect

import numpy as np
import polars as pl
import pytest
from fixtures.forum import forum

import ringtrue

POSTS = forum(240).select("text")
QUIET = {"no_models": True, "quiet": True}


def test_a_signature_shows_every_option_and_a_slip_gets_a_hint():
    assert {"margin", "no_examples", "since"} <= set(inspect.signature(ringtrue.audit).parameters)
    with pytest.raises(ringtrue.InputError, match="Did you mean 'since'"):
        ringtrue.audit(POSTS, POSTS, snice="2024-01-01")


def test_a_yardstick_may_be_a_frame():
    others = [POSTS[120:180], POSTS[180:].to_pandas()]
    result = ringtrue.audit(POSTS[:60], POSTS[60:120], yardstick=others, **QUIET)
    assert result.yardsticks.select("yardstick", "n").rows() == [
        ("source", 60),
        ("yardstick 1", 60),
        ("yardstick 2", 60),
    ]


def test_without_models_a_classifier_is_not_measured_in_score_as_in_an_audit(capsys):
    options = {"classifier": "anger=some/model:ANGER", "no_models": True}
    assert "anger" not in ringtrue.score(POSTS[:3], **options)
    assert "anger" in capsys.readouterr().err
    result = ringtrue.audit(POSTS[:8], POSTS[8:16], quiet=True, **options)
    assert "anger" in [entry["measure"] for entry in result.record["not_measured"]]


@pytest.mark.parametrize(("seed", "is_valid"), [(np.int64(3), True), (-1, False), (1.5, False)])
def test_select_and_audit_take_the_same_seeds(seed, is_valid):
    pool = POSTS[:8].with_columns(pair=pl.int_range(8) // 2)
    for verb in (
        lambda: ringtrue.audit(POSTS[:8], POSTS[8:16], seed=seed, **QUIET),
        lambda: ringtrue.select(pool, method="first", seed=seed, **QUIET),
    ):
        if is_valid:
            verb()
        else:
            with pytest.raises(ringtrue.InputError, match="--seed must be a whole number"):
                verb()


def test_a_study_takes_a_yardstick_a_rival_and_keeps_scores(tmp_path):
    for place, name in enumerate(("real", "old", "new", "others")):
        POSTS[60 * place : 60 * place + 60].write_csv(tmp_path / f"{name}.csv")
    design = """
        audit = { yardstick = "others.csv", against = "old", keep_scores = true }
        event = { name = "forum", observed = "real.csv", synthetic = { old = "old.csv", new = "new.csv" } }
    """
    (file := tmp_path / "study.toml").write_text(design)
    ringtrue.study(file, out=tmp_path / "out", **QUIET)
    study = ringtrue.load(tmp_path / "out")
    files = [tmp_path / f"{name}.csv" for name in ("real", "old", "new", "others")]
    audit = ringtrue.audit(files[0], files[1:3], yardstick=files[3], against="old", keep_scores=True, **QUIET)
    for table, column in (
        ("yardsticks", "median_effect"),
        ("changes", "difference"),
        ("scores", "word_count"),
    ):
        found, expected = (getattr(each, table)[column].fill_null(0).to_list() for each in (study, audit))
        assert found == pytest.approx(expected) and len(found) > 3
    file.write_text(design.replace('against = "old"', 'against = "older"'))
    with pytest.raises(ringtrue.InputError, match="`against` must name one of two or more publics"):
        ringtrue.study(file, out=tmp_path / "out", **QUIET)
