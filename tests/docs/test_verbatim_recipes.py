"""The recipes hand pandas and R each text as it was written."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

from ringtrue.cli.commands import app
from ringtrue.core.table_files import write_tables

RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text(encoding="utf-8")
TEXTS = ["@ann I love it", "'tis good", "=1+1"]


def block(language, word):
    return next(each for each in re.findall(rf"(?ms)^```{language}\n(.*?)^```", RECIPES) if word in each)


def in_r(code, package="base"):
    loads = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(loads, capture_output=True).returncode:
        pytest.skip("needs R; on Debian: apt install r-base-core r-cran-jsonlite")
    Path("recipe.R").write_text(code, encoding="utf-8")
    return subprocess.run(["Rscript", "recipe.R"], capture_output=True, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def _posts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"text": TEXTS, "author": "@bob"}).write_csv("persona.csv")


def test_scores_in_pandas():
    exec(block("python", "read_parquet"), names := {})
    assert names["scores"]["text"].to_list() == TEXTS


def test_scores_in_r():
    app(shlex.split(block("sh", "scores.json"))[1:], standalone_mode=False)
    printed = in_r(block("r", "fromJSON") + "writeLines(scores$text)", "jsonlite")
    assert printed.splitlines()[-3:] == TEXTS


def test_a_report_s_table_in_r():
    (folder := Path("second")).mkdir()
    write_tables({"markers": pl.DataFrame({"term": TEXTS, "z": -1.5})}, folder)
    reader = block("r", "read_table").partition("\n\n")[0]
    printed = in_r(f'{reader}\nwith(read_table("markers"), writeLines(paste(term, z * 2)))')
    assert printed.splitlines() == [f"{text} -3" for text in TEXTS]
