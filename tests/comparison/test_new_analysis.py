"""A new analysis is its module, its section, and an entry for each."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl

import ringtrue

ANALYSIS = """
from ringtrue.comparison.analysis import Analysis, each_source
from ringtrue.core.tables import Count, Keys, Table


class Writers(Keys):
    writers: Count


WRITERS = Table("writers", Writers)


def count(run, comparison):
    return {WRITERS: [comparison.row(writers=len(set(comparison.column("author_code"))))]}


def lacks(run):
    return None if run.authors else "It needs --author."


ANALYSIS = Analysis("writers", (WRITERS,), each_source(count), lacks)
"""
SECTION = """
from ringtrue.comparison.analyses.toy import WRITERS


def blocks(source):
    return [f"Toy: {row['writers']} writers." for row in source.rows(WRITERS)]
"""


def with_toy(folder):
    """A copy of the package, changed as a contributor would change it."""
    package = shutil.copytree(Path(ringtrue.__file__).parent, folder / "ringtrue")
    for name, code, opening, entry in (
        ("comparison/analyses", ANALYSIS, "ANALYSES = (", "toy.ANALYSIS,"),
        ("report/sections", SECTION, "SECTIONS = (", 'Entry("toy", "Toy", toy.blocks),'),
    ):
        (package / name / "toy.py").write_text(code)
        index = package / name / "__init__.py"
        text = index.read_text(encoding="utf-8")
        index.write_text(text.replace(opening, f"from . import toy\n{opening}{entry}"), encoding="utf-8")
    return os.environ | {"PYTHONPATH": str(folder)}


def test_a_toy_is_in_the_report_the_folder_load_and_a_study(tmp_path, ringtrue_command, make_replies, server):
    toy = with_toy(tmp_path / "changed")
    posts = make_replies(6, 10)
    posts.write_csv(tmp_path / "real.csv")
    posts.with_columns(pl.col("text") + "!").write_csv(tmp_path / "made.csv")
    (tmp_path / "study.toml").write_text(
        f"""
        event = {{ name = "forum", observed = "real.csv", synthetic.made = "made.csv" }}
        model = {{ name = "m", server = "{server.url}", n_candidates = 1 }}
        """
    )
    for out, command in (
        ("audit", "audit real.csv made.csv"),
        ("anonymous", "audit real.csv made.csv --author none"),
        ("study", "study study.toml"),
    ):
        run = ringtrue_command(*command.split(), "--no-models", "--out", out, env=toy)
        assert run.returncode == 0, run.stderr

    def page(name):
        return (tmp_path / name / "report.html").read_text(encoding="utf-8")

    assert (page("audit").count("Toy: 6 writers."), page("study").count("Toy: 6 writers.")) == (1, 2)
    assert "It needs --author." in page("anonymous") and "Toy:" not in page("anonymous")
    assert pl.read_csv(tmp_path / "audit/tables/writers.csv")["writers"].to_list() == [6]
    sources = "sorted(set(ringtrue.load(name).writers['source'])) for name in ('audit', 'study')"
    code = f"import ringtrue; print(*({sources}))"
    loaded = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=toy, capture_output=True, text=True
    )
    assert loaded.stdout.strip() == "['made'] ['m baseline first', 'made']"
