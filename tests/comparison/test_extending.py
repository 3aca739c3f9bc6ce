"""The examples of CONTRIBUTING.md, added to a copy of the package as it says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import ringtrue

GUIDE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text(encoding="utf-8")
QUESTION, MEASURE, OPTION = re.findall(r"(?ms)^```python\n(.*?)^```", GUIDE)
USER = """
import json, sys, ringtrue
from ringtrue.cli.commands import app

for command in (
    "audit real.csv made.csv --min-words 3 --out audit",
    "audit real.csv made.csv --author none --parent none --parent-id none --out bare",
    "study study.toml --out study",
    "score made.csv --out scores.parquet",
):
    app([*command.split(), "--no-models", "--quiet"], standalone_mode=False)
found = {}
for name in ("audit", "bare", "study"):
    result = ringtrue.load(name)
    verdicts = result.verdicts.filter(question="curiosity", event="all")
    statistics = result.curiosity.filter(event="all")
    found[name] = {
        "verdicts": verdicts.select("source", "outcome", "reason").rows(),
        "statistics": statistics.select("source", "statistic", "mean_synthetic").rows(),
        "gaps": sorted(set(result.gaps.filter(measure="relative_length")["source"])),
        "settings": (result.record.get("users") or result.record)["settings"],
    }
json.dump(found, open("found.json", "w"))
"""


def extended(folder):
    package = shutil.copytree(Path(ringtrue.__file__).parent, folder / "ringtrue")

    def insert(file, before, text):
        code = (package / file).read_text(encoding="utf-8")
        assert code.count(before) == 1
        (package / file).write_text(code.replace(before, text + before), encoding="utf-8")

    (package / "comparison/questions/curiosity.py").write_text(QUESTION, encoding="utf-8")
    insert("comparison/questions/__init__.py", "QUESTIONS = (", "from . import curiosity\n")
    insert("comparison/questions/__init__.py", "    groups.QUESTION,", "    curiosity.QUESTION,\n")
    (package / "measures/relative_length.py").write_text(MEASURE, encoding="utf-8")
    insert("measures/catalogue.py", "BUILT_IN = (", "from . import relative_length\n")
    insert("measures/catalogue.py", '    Measure("sentiment"', "    relative_length.MEASURE,\n")
    insert("core/settings.py", "    keep_scores: bool", f"    {OPTION}")
    return os.environ | {"PYTHONPATH": str(folder)}


def test_a_question_a_measure_and_an_option_each_reach_everything(tmp_path, make_replies, server):
    posts = make_replies(8, 10)
    posts.write_csv(tmp_path / "real.csv")
    posts.with_columns(pl.col("text") + "?").write_csv(tmp_path / "made.csv")
    (tmp_path / "study.toml").write_text(
        f"""
        audit.min_words = 4
        event = {{ name = "forum", observed = "real.csv", synthetic.made = "made.csv" }}
        model = {{ name = "m", server = "{server.url}", n_candidates = 1 }}
        """
    )
    command, changed = [sys.executable, "-c", USER], extended(tmp_path / "changed")
    done = subprocess.run(command, cwd=tmp_path, env=changed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = json.loads((tmp_path / "found.json").read_text())
    pages = {name: (tmp_path / name / "report.html").read_text(encoding="utf-8") for name in found}

    assert found["audit"]["verdicts"] == [["made", "different", "mean"]]
    assert found["audit"]["statistics"] == [["made", "questions", pytest.approx(1)]]
    assert found["bare"]["verdicts"] == [["made", "untested", "missing input"]]
    assert "Do they ask as many questions?" in done.stdout
    for name in ("audit", "study"):
        for shown in ("Do they ask as many questions?", "Statistics of curiosity", "Stivers, T."):
            assert shown in pages[name]
    assert "We also measured relative length." in pages["audit"]
    assert "Stivers" not in pages["bare"]
    assert (tmp_path / "audit/tables/curiosity.csv").is_file()

    both = ["m baseline first", "made"]
    assert [found[name]["gaps"] for name in found] == [["made"], [], both]
    assert sorted({source for source, *_ in found["study"]["statistics"]}) == both
    scores = pl.read_parquet(tmp_path / "scores.parquet")
    ratios = scores["text"].str.len_chars() / scores["parent_text"].str.len_chars()
    assert scores["relative_length"].to_list() == ratios.log().to_list()
    assert [found[name]["settings"]["min_words"] for name in found] == [3, None, 4]
