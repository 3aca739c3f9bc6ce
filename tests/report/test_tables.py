import csv

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue import InputError
from ringtrue.core.table_files import read_tables, write_tables
from ringtrue.report.html import write_report

SCHEMA = pl.Schema({"source": pl.String, "x": pl.Float64, "n": pl.Int64, "flag": pl.Boolean})
TEXTS = st.text() | st.text("=+-@' \t\r\n\",;#a1＝$") | st.sampled_from(["NA", "null", "", "true", "007"])
ROWS = st.tuples(
    st.none() | TEXTS,
    st.none() | st.floats(allow_nan=False),
    st.none() | st.integers(-(2**63), 2**63 - 1),
    st.none() | st.booleans(),
)


def written(rows, folder):
    write_tables({"t": pl.DataFrame(rows, schema=SCHEMA, orient="row")}, folder)
    return folder / "tables" / "t.csv"


@given(st.lists(ROWS, max_size=6))
def test_any_table_is_read_back_exactly(tmp_path, rows):
    written(rows, tmp_path)
    table = read_tables(tmp_path, {"t": SCHEMA}, {"files": ["tables/t.csv"], "rows": {"t": len(rows)}})["t"]
    assert (table.schema, table.rows()) == (SCHEMA, rows)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2", "@name", "\t=1", "\r=1", " =1", "＝1"])
def test_text_that_could_be_a_formula_is_escaped_and_numbers_are_not(tmp_path, text):
    with written([(text, -0.5, -3, True)], tmp_path).open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file))[1] == ["'" + text, "-0.5", "-3", "true"]


def test_ordinary_text_is_left_alone_and_missing_values_are_empty(tmp_path):
    assert written([("a = b", None, None, None)], tmp_path).read_text().splitlines()[1] == "a = b,,,"


@pytest.mark.parametrize("content", ["", "x,n,flag\n1,1,true\n", "source,x,n,flag\na,one,1,true\n", None])
def test_a_changed_or_missing_table_is_named(tmp_path, content):
    rows = []
    path = written(rows, tmp_path)
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(InputError, match=r"t\.csv.*run the command again"):
        read_tables(tmp_path, {"t": SCHEMA}, {"files": ["tables/t.csv"], "rows": {"t": len(rows)}})


def test_oracles_are_marked_in_every_figure(tmp_path, make_results):
    write_report(make_results(["first", "cosine"], oracles=["cosine"]), tmp_path, latex=True)
    named = [
        *tmp_path.glob("*/*-cosine.svg"),
        *tmp_path.glob("*/*-cosine.tex"),
        *tmp_path.glob("*/ranking.svg"),
    ]
    assert len(named) > 10
    assert all("cosine (oracle)" in path.read_text(encoding="utf-8") for path in named)
