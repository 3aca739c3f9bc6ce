"""Columns, labels, dictionaries and functions of the user's own, in `score`, an audit and a study."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from fixtures.forum import forum
from polars.testing import assert_frame_equal

import ringtrue
from ringtrue.core.tables import Frame

EXAMPLE = Path(__file__).parents[2] / "examples/dictionary.csv"
QUIET = {"no_models": True, "quiet": True}
DIC = "%\n1\tapology\n02\tasking\n%\nsorry\t1\napolog*\t1\nmy bad\t1\nsorry for\t1\n?\t2\nwhy\t1\t2\n"
TABLE = "Terms\n\nCategory;Term\napology;Sorry\nApology;apolog*\n\napology;my bad\n"
TABLE += "asking;?\nasking;why\napology;why\n"
POSTS = forum(240).select("text", x=pl.int_range(240) % 7, stance=pl.Series(["Pro", "pro", "con"] * 80))


def scored(posts, **options):
    return ringtrue.score(posts, **QUIET, **options)


@pytest.mark.parametrize(("name", "content"), [("d.dic", DIC), ("d.csv", TABLE)])
def test_a_dictionary_counts_words_stems_phrases_and_marks(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    posts = ["Sorry for that, my BAD", "Apologies! Why?? oh my", "bad sorrow", "[deleted]"]
    table = scored(posts, dictionary=tmp_path / name)
    assert table["apology"].to_list() == [2 / 5, 2 / 4, 0, None]
    assert table["asking"].to_list() == [0, 3 / 4, 0, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DIC + "oops\t9\n", "Line 11 of .*d.dic uses the category 9"),
        (DIC + "oops\n", "Line 11 of .*d.dic is no entry"),
        (DIC.replace("02", "two"), "Line 3 of .*d.dic is no category"),
        ("sorry\t1\n", "d.dic has 0 of the two lines"),
        (DIC.replace("asking", "Sentiment"), "d.dic names a measure 'Sentiment'"),
    ],
)
def test_a_broken_dictionary_is_refused(tmp_path, content, message):
    (tmp_path / "d.dic").write_text(content)
    with pytest.raises(ringtrue.InputError, match=message):
        scored(["a post"], dictionary=tmp_path / "d.dic")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "NA", "-1,250"], [1.5, None, -1.25]),
        (["TRUE", "", "1e2"], [1, None, 100]),
        (["1", "high", "2"], "p.csv, row 2 has 'high'"),
        (["1", "2", "inf"], "row 3 has 'inf'"),
        (["1,500", "2", "3"], "row 1 has '1,500'.*decimals or thousands"),
        (["1.5", "2,5", "3"], "row 2 has '2,5'"),
    ],
)
def test_numbers_are_read_as_written_or_refused(tmp_path, cells, expected):
    pl.DataFrame({"text": ["one post"] * 3, "My Rating": cells}).write_csv(tmp_path / "p.csv", separator=";")
    if isinstance(expected, str):
        with pytest.raises(ringtrue.InputError, match=expected):
            scored(tmp_path / "p.csv", measure="my_rating")
    else:
        assert scored(tmp_path / "p.csv", measure="my_rating")["my_rating"].to_list() == expected


def test_a_table_goes_to_pandas_alike_without_pyarrow(monkeypatch):
    table = Frame({"n": [1, 2], "some": [1, None], "x": [0.5, None], "text": ["a", None], "is": [True, None]})
    with_pyarrow = table.to_pandas()
    monkeypatch.setattr("ringtrue.core.tables.find_spec", lambda name: None)
    monkeypatch.delattr(pl.DataFrame, "to_pandas")
    assert table.to_pandas().equals(with_pyarrow)
    assert ringtrue.read(["a post"], quiet=True).to_pandas()["text"].tolist() == ["a post"]


def test_score_keeps_numbers_as_numbers_and_goes_to_pandas():
    table = scored(
        pl.DataFrame({"text": ["a b", "c"], "likes": [3, None], "share": [0.5, 1], "zip": ["007", "12"]})
    )
    assert table.select("likes", "share", "zip").rows() == [(3, 0.5, "007"), (None, 1.0, "12")]
    assert table.to_pandas()["word_count"].tolist() == [2, 1]


def test_score_keeps_columns_that_are_named_like_its_working_ones():
    posts = pl.DataFrame({"text": ["a b"], "category name": ["news"], "measure 1": [3]})
    assert scored(posts).select("category name", "measure 1").row(0) == ("news", 3)


def test_own_measures_reach_every_table_and_missing_values_are_counted(tmp_path):
    real = POSTS.head(120).with_columns(pl.when(pl.int_range(120) % 4 > 0).then("x"))
    made = POSTS.tail(120).with_columns(pl.col("text") + " Sorry?").rename({"x": "X"})
    own = {"measure": {"x": "x", "letters": lambda texts: map(len, texts)}, "category": "stance"}
    result = ringtrue.audit(real, made, **own, dictionary=EXAMPLE, keep_scores=True, **QUIET)
    for table in (result.gaps, result.distributions, result.robustness, result.equivalence):
        assert {"x", "letters", "stance=pro", "stance=con", "apology"} <= set(table["measure"])
    assert "letters" in result.importance["measure"] and "x" not in result.importance["measure"]
    gaps = {row["measure"]: row for row in result.gaps.to_dicts()}
    assert (gaps["x"]["n_observed"], gaps["x"]["mean_observed"]) == (90, pytest.approx(real["x"].mean()))
    assert gaps["stance=pro"]["mean_synthetic"] == pytest.approx(2 / 3)
    assert [gaps["question"][f"share_{side}"] for side in ("observed", "synthetic")] == pytest.approx([0, 1])
    assert any("'x' is missing for 30 observed posts" in note for note in result.record["notes"])

    scores = result.scores
    assert scores["x"].to_list() == [*real["x"], *made["X"]] and "text" not in scores
    right = (scores["probability_synthetic"] > 0.5) == (scores["side"] == "synthetic")
    assert right.mean() == pytest.approx(result.detection["accuracy"][0])
    result.save(tmp_path / "out")
    assert_frame_equal(ringtrue.load(tmp_path / "out").scores, scores)


def test_a_column_of_one_side_and_a_bad_function_are_refused():
    with pytest.raises(ringtrue.InputError, match="synthetic has no column 'x' for --measure"):
        ringtrue.audit(POSTS, POSTS.drop("x"), measure="x", **QUIET)
    with pytest.raises(ringtrue.InputError, match="It got 240 texts, and returned 3"):
        scored(POSTS, measure={"y": lambda texts: np.ones(3)})


def test_each_writer_of_a_wide_table_keeps_its_own_rating():
    wide = pl.DataFrame({"reply_a": ["x y"], "reply_b": ["z"], "rating_a": [1], "rating_b": [2]})
    assert ringtrue.read(wide, wide=["reply_a", "reply_b"], quiet=True)["rating"].to_list() == ["1", "2"]


def test_a_study_takes_them_and_follows_a_changed_dictionary(tmp_path):
    POSTS.head(120).write_csv(tmp_path / "real.csv")
    POSTS.tail(120).with_columns(pl.col("text") + " Sorry").write_csv(tmp_path / "made.csv")
    for dictionary, own, share in ((DIC, "", 1), (DIC.replace("sorry", "x1"), 'measure = "x", ', 0)):
        (tmp_path / "d.dic").write_text(dictionary)
        (tmp_path / "study.toml").write_text(
            f"""
            audit = {{ {own}no_models = true, dictionary = "d.dic", focus = "apology", margin = 0.3 }}
            event = {{ name = "forum", observed = "real.csv", synthetic.made = "made.csv" }}
            """
        )
        result = ringtrue.study(tmp_path / "study.toml", out=tmp_path / "out", quiet=True)
        assert result.gaps.filter(measure="apology")["share_synthetic"][0] == pytest.approx(share)
        assert set(result.equivalence.filter("focus")["measure", "margin"].rows()) == {("apology", 0.3)}
    assert "x" in result.gaps["measure"]


def test_a_category_may_have_a_columns_name_or_a_patterns_and_any_encoding(tmp_path):
    terms = "category,term\ntime,when\nevent,café\n*,the\n^a$,a\n"
    (tmp_path / "d.csv").write_bytes(terms.encode("cp1252"))
    options = {"dictionary": tmp_path / "d.csv", "encoding": "cp1252"}
    dated = pl.DataFrame({"text": ["When is the café open"], "time": ["2024-01-31"]})
    row = scored(dated, **options).row(0, named=True)
    assert (row["time"][:10], row["measure_time"], row["measure_event"], row["measure_*"]) == (
        "2024-01-31",
        0.2,
        0.2,
        0.2,
    )

    result = ringtrue.audit(POSTS[:60], POSTS[60:120], keep_scores=True, focus="time", **options, **QUIET)
    assert {"time", "event", "*", "^a$"} <= set(result.gaps["measure"])
    result.save(tmp_path / "out")
    assert_frame_equal(ringtrue.load(tmp_path / "out").scores, result.scores)
    assert {"time", "measure_event", "measure_*", "measure_^a$"} <= set(result.scores.columns)


def test_an_own_measure_is_never_marked_as_optimised_and_may_be_huge():
    posts = POSTS.select("text", style="x", ngrams="x")
    posts = posts.with_columns(posts["ngrams"].cast(pl.Float64).scatter(0, 1e39))
    chosen = posts[60:120].with_columns(selection=pl.lit("population"))
    result = ringtrue.audit(posts[:60], chosen, measure=["style", "ngrams"], **QUIET)
    for table in (result.gaps, result.equivalence, result.importance):
        marks = dict(table.select("measure", "optimised").rows())
        assert (marks["style"], marks["ngrams"], marks["word_count"]) == (False, False, True)
    with pytest.raises(ringtrue.InputError, match=r"'huge' has a value beyond 1e\+50"):
        ringtrue.audit(posts[:60], chosen, measure={"huge": lambda texts: [1e200] * len(texts)}, **QUIET)
