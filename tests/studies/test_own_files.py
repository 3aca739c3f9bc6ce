"""What a simulation, a study and a Selector store holds no formula, and no edit of it is lost."""

import shutil
import zipfile

import polars as pl
import pytest
from fixtures.spreadsheet import formulas

import ringtrue

STUDY = """
[audit]
no_models = true

[simulation]
n_replies = 3
n_candidates = 2
recipes = ["baseline"]
selections = ["first"]

[[event]]
name = "=forum"
observed = "replies.parquet"

[[model]]
name = "m"
server = "{url}"
"""


@pytest.fixture
def risky(make_replies):
    return make_replies(6, 15).with_columns(
        text="= " + pl.col("text"), parent_text="'" + pl.col("parent_text"), author="@" + pl.col("author")
    )


def test_a_simulation_s_tables_hold_no_formula_and_read_back(risky, server, tmp_path):
    result = ringtrue.simulate(risky, model="m", server=server.url, n_candidates=1, out=tmp_path, quiet=True)
    assert not any(map(formulas, tmp_path.glob("*.csv")))
    for name in ("observed", "reference", "candidates"):
        columns = "text", "author", "parent_text"
        back = ringtrue.read(tmp_path / f"{name}.csv", quiet=True)
        assert back.select(columns).equals(getattr(result, name).select(columns))
    assert set(result.observed["text"]) <= set(risky["text"])


def test_a_study_holds_no_formula_measures_no_escape_and_keeps_an_edited_cell(risky, server, tmp_path):
    risky.write_parquet(tmp_path / "replies.parquet")
    (design := tmp_path / "study.toml").write_text(STUDY.format(url=server.url))
    result = ringtrue.study(design, out=(out := tmp_path / "out"), quiet=True)
    assert not any(map(formulas, out.rglob("*.csv")))
    (observed,) = out.glob("work/cells/simulate-*/observed.csv")
    expected = ringtrue.score(observed, no_models=True, quiet=True)["char_count"].mean()
    assert result.gaps.filter(measure="char_count")["mean_observed"][0] == pytest.approx(expected)

    pl.read_csv(observed).with_columns(code=1).write_csv(observed)
    assert ringtrue.study(design, out=out, quiet=True).gaps.equals(result.gaps)
    assert "code" in pl.read_csv(*out.glob("work/simulate-*.changed-*/observed.csv"))

    (out / "report.html").write_text("mine")
    with pytest.raises(ringtrue.InputError, match=r"report\.html has been filled in or changed"):
        ringtrue.study(design, out=out, quiet=True)


def test_a_selector_replaces_its_file_only_while_that_holds_nothing_else(make_replies, tmp_path, monkeypatch):
    selector = ringtrue.Selector(make_replies(8, 10), no_models=True, quiet=True)
    selector.save(path := tmp_path / "selector.zip")
    selector.choose(["one reply", "another"], parent="a question")
    selector.save(path)
    assert list(tmp_path.iterdir()) == [path]

    with zipfile.ZipFile(noted := shutil.copy(path, tmp_path / "noted.zip"), "a") as archive:
        archive.writestr("notes.txt", "mine")
    with pytest.raises(ringtrue.InputError, match="holds other files too"):
        selector.save(noted)

    monkeypatch.setenv("RINGTRUE_CACHE", str(tmp_path / "another machine"))
    before = path.read_bytes()
    selector.save(path)
    assert [copy.read_bytes() for copy in tmp_path.glob("selector.earlier-*.zip")] == [before]
