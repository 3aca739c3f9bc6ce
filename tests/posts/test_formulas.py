"""No CSV or TSV that we write holds a formula, and each reads back as the text that went in."""

import csv
import shutil

import pandas as pd
import polars as pl
import pytest
from fixtures.spreadsheet import formulas, rows_of, save_rows
from hypothesis import example, given, settings
from hypothesis import strategies as st

import ringtrue
from ringtrue.core.schema import POST_COLUMNS, POST_SCHEMA
from ringtrue.core.table_files import MARK, read_table, safe_csv
from ringtrue.posts.writing import write_table

PIECES = [*"=+-@＝'\"\t\r\n ,;\xa0\u200b\0", "1", "0.5", "e3", "SUM(A1)", "tis"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=4).map("".join)
names = st.lists(st.sampled_from([*"=+-@'", "x"]), max_size=3).map(lambda start: "".join(start) + "code")
TEXTS = ["=1+1", "@ann hello", "- a list", " +1", "\t=A1", "'tis true", "'=1", "''a", "-1", "plain"]
POSTS = pl.DataFrame(
    {
        "id": [f"-{n}" for n in range(5, 15)],
        "text": TEXTS,
        "author": ["@ann", "'t Hooft"] * 5,
        "=votes": ["-3", "-0.5", "-1e-3", "4", "-1+2"] * 2,
    }
)


def read(data, **options):
    return ringtrue.read(data, quiet=True, **options)


@pytest.fixture
def ours(tmp_path):
    read(POSTS, out=tmp_path / "posts.csv")
    return tmp_path / "posts.csv"


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@settings(max_examples=60)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5), names)
@example([("plain", "plain")], "=code")
def test_any_text_stays_text_and_comes_back(tmp_path, suffix, cells, name):
    cells = [(text or "x", other or "x") for text, other in cells]
    rows = [{"id": str(n), "text": text, name: other} for n, (text, other) in enumerate(cells)]
    posts, path = pl.DataFrame(rows, {**POST_SCHEMA, name: pl.String}), tmp_path / f"posts.{suffix}"
    write_table(posts, path)
    assert formulas(path) == []
    assert read(path).to_dicts() == posts.to_dicts()


@settings(max_examples=60)
@given(st.lists(texts, min_size=1, max_size=5), names)
def test_any_table_of_results_stays_text_and_comes_back(tmp_path, cells, name):
    table = pl.DataFrame({name: cells, "gap": -0.5})
    (path := tmp_path / "table.csv").write_bytes(safe_csv(table))
    assert formulas(path) == []
    assert read_table(path, table.schema, len(table)).to_dicts() == table.to_dicts()


def test_negative_numbers_stay_numbers_but_a_post_is_text(ours):
    cells = pl.read_csv(ours, infer_schema=False)
    assert cells["'=votes"].to_list()[:5] == ["-3", "-0.5", "-1e-3", "4", "'-1+2"]
    assert cells.row(8)[:3] == ("-13", "'-1", "'@ann")
    assert cells.columns[-1] == MARK


def test_a_table_with_nothing_to_escape_is_plain(tmp_path):
    read(pl.DataFrame({"text": ["it's 1-0"], "votes": [-2]}), out=tmp_path / "posts.csv")
    assert rows_of(tmp_path / "posts.csv") == [[*POST_COLUMNS, "votes"], ["1", "it's 1-0", *[""] * 7, "-2"]]


def test_a_formula_in_a_late_batch_is_escaped(tmp_path):
    posts = read(["plain"] * 10_500 + ["=1+1"], out=tmp_path / "posts.tsv.gz")
    assert read(tmp_path / "posts.tsv.gz").equals(posts)
    assert "'=1+1" in pl.read_csv(tmp_path / "posts.tsv.gz", separator="\t")["text"]


def test_the_text_comes_back_from_a_copy_and_from_other_tools(ours, tmp_path, monkeypatch):
    monkeypatch.setenv("RINGTRUE_CACHE", str(tmp_path / "another machine"))
    frame = pd.read_csv(ours, dtype=str)
    pl.read_csv(ours, infer_schema=False).write_excel(tmp_path / "posts.xlsx")
    frame.to_parquet(tmp_path / "posts.parquet")
    for data in (shutil.copy(ours, tmp_path / "copy.csv"), frame, *tmp_path.glob("posts.[xp]*")):
        assert read(data).equals(read(POSTS))


def test_the_text_comes_back_after_coding_in_a_spreadsheet(ours):
    header, *rows = rows_of(ours)
    added = ["99", "'=mine", *[""] * (len(header) - 1)]
    coded = [[*header, "code"], *([*row, "'a"] for row in reversed(rows)), added]
    save_rows(ours, coded, delimiter=";", quoting=csv.QUOTE_ALL)
    back = read(ours)
    assert back["text"].to_list() == [*reversed(TEXTS), "'=mine"]
    assert set(back["author"].drop_nulls()) == {"@ann", "'t Hooft"} and set(back["code"]) == {"'a", None}


def test_apostrophes_stay_in_a_file_without_the_mark(tmp_path):
    """Earlier releases wrote these columns, and escaped nothing."""
    read(POSTS).write_csv(tmp_path / "earlier.csv")
    assert read(tmp_path / "earlier.csv")["text"].to_list() == TEXTS


@pytest.mark.parametrize("suffix", ["parquet", "json", "jsonl"])
def test_parquet_and_json_are_verbatim(ours, suffix):
    posts = read(ours, out=ours.with_suffix(f".{suffix}"))
    reader = {"parquet": pl.read_parquet, "json": pl.read_json, "jsonl": pl.read_ndjson}[suffix]
    assert reader(ours.with_suffix(f".{suffix}")).to_dicts() == posts.to_dicts()
    assert posts["text"].to_list() == TEXTS


def test_scores_are_safe_and_do_not_depend_on_the_escapes(ours, tmp_path):
    scores = ringtrue.score(ours, out=tmp_path / "scores.csv", no_models=True, quiet=True)
    assert scores.equals(ringtrue.score(POSTS, no_models=True, quiet=True))
    assert formulas(tmp_path / "scores.csv") == []
    assert read(tmp_path / "scores.csv")["text"].to_list() == TEXTS


def test_a_table_as_it_was_first_escaped_keeps_opening(saved):
    stored = "id,text,author,'=code,ringtrue_escaped\n-1,'=1+1,'@ann,''tis,1\n"
    row = read(saved("stored.csv", stored)).select("id", "text", "author", "=code").row(0)
    assert row == ("-1", "=1+1", "@ann", "'tis")
