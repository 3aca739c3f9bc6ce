"""The manual's commands run as they are printed, and say what the manual says."""

import contextlib
import io
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from pathlib import Path

import polars as pl
import pytest
import typer

import ringtrue
from ringtrue.cli.commands import app
from ringtrue.report.scorecard import scorecard
from ringtrue.report.source import sources_of

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
RECIPES = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.split()[:1] in (["ringtrue"], ["cd"])]


def run(page):
    """In this process, since each start of the command takes seconds."""
    for name, *arguments in commands(page):
        if name == "cd":
            os.chdir(*arguments)
        else:
            app(arguments, standalone_mode=False)


def recipe(title):
    return RECIPES.partition(f"## {title}")[2].partition("\n## ")[0]


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which it ends."""
    with (
        contextlib.chdir(tmp_path_factory.mktemp("tutorial")),
        contextlib.redirect_stdout(said := io.StringIO()),
    ):
        run(TUTORIAL)
        Path("printed.txt").write_text(said.getvalue(), encoding="utf-8")
        return Path.cwd()


@pytest.fixture
def few_posts(tutorial, tmp_path, monkeypatch):
    """The tutorial's files cut short, so that an audit of them is quick."""
    monkeypatch.chdir(tmp_path)
    for name in ("real.csv", "persona.csv"):
        pl.read_csv(tutorial / name).head(9).write_csv(name)


def test_the_demo_says_that_it_is_invented_and_loads_no_model(tutorial):
    printed = (tutorial / "printed.txt").read_text(encoding="utf-8")
    assert printed.startswith("This is a demonstration on invented posts. A language model wrote both sides")
    page = (tutorial.parent / "report.html").read_text(encoding="utf-8")
    assert page.index("invented posts") < page.index("<h1")

    result = ringtrue.load(tutorial.parent)
    assert (result.record["models"], len(result.record["events"])) == ([], 2)
    assert result.record["clustered_by"] == {"invented_synthetic": ["author", "parent", "thread"]}
    assert len(result.verdicts) == 9 and "untested" not in result.verdicts["outcome"]
    # The example is of use only if it is neither trivial nor a case for the checks.
    quick = result.detection.filter(event="all", detector="quick", comparison="synthetic")
    assert 0.6 < quick["accuracy"].item() < 0.95
    assert result.checks.filter(pl.col("flagged"), event="all").is_empty()
    assert not any(name in page for name in ("maureen_h", "dazza77", "teabreak_tom"))


def test_the_tutorial_finds_what_it_says(tutorial):
    first, second = (ringtrue.load(tutorial / name) for name in ("first", "second"))
    text = " ".join(TUTORIAL.split())
    for name in re.findall(r"`((?:first|second|judges)/[^`*]+)`", TUTORIAL):
        assert (tutorial / name).exists(), name
    cards = [scorecard(sources_of(each._results)) for each in (first, second)]
    answers = [[question, own[0].word] for question, own in cards[0].answered.items()]
    said = [line.split(" | ")[:2] for line in re.findall(r"^\| (.*\? \| .*)", TUTORIAL, re.MULTILINE)]
    assert said == [*answers, ["Did the change help?", cards[1].changes[0].word]]
    # Another processor can move a few of the detector's answers.
    quick = first.detection.filter(event="all", detector="quick", comparison="synthetic")["accuracy"].item()
    assert 100 * quick == pytest.approx(int(re.search(r"an accuracy of (\d+)%", text)[1]), abs=3)
    gap = first.equivalence.filter(event="all", measure="sentiment").row(0, named=True)
    assert "{effect:.2f} SD (90% interval {effect_low90:.2f} to {effect_high90:.2f})".format(**gap) in text
    assert "**1. {title}.** {sentence} > {advice}".format(**first.findings.row(0, named=True)) in text
    after = second.findings.filter(source="threaded")
    assert "threads" not in after["finding"] and f"The first is now **{after['title'][0]}**" in text
    assert second.unmet == []


def test_from_pandas(few_posts, capsys):
    exec(blocks(recipe("From pandas"), "python")[0], names := {})
    gap = names["gaps"].loc["exclaims"]
    assert gap["mean_synthetic"] == pytest.approx(names["agents"]["exclaims"].mean())
    assert "difference_low" in capsys.readouterr().out
    assert "exclaims" in ringtrue.load("from-pandas").scores


@pytest.mark.skipif(not shutil.which("Rscript"), reason="no R on PATH; on Debian: apt install r-base-core")
def test_from_r(tutorial):
    (tutorial / "recipe.R").write_text(blocks(recipe("From R"), "r")[0], encoding="utf-8")
    done = subprocess.run(["Rscript", "recipe.R"], cwd=tutorial, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"threaded +detectable +yes", done.stdout)
    assert (tutorial / "effects.pdf").stat().st_size > 3000


def test_inside_a_running_simulation(tutorial, capsys):
    with contextlib.chdir(tutorial):
        exec(blocks(recipe("Inside a running"), "python")[0], {})
    gaps = re.findall(r"step \d: sentiment is off by (\S+) SD", capsys.readouterr().out)
    assert len(gaps) == 3 and all(0.5 < float(gap) < 2.5 for gap in gaps)


def test_oasis_and_y_social(few_posts):
    for name in ("oasis", "ysocial"):
        with contextlib.closing(sqlite3.connect(f"{name}.db")) as database:
            database.executescript((ROOT / f"tests/posts/exports/{name}.sql").read_text(encoding="utf-8"))
    run(recipe("OASIS"))
    assert "Quite so." in pl.read_csv("oasis_posts.csv")["text"]
    assert ringtrue.load("simulators").record["sources"] == ["oasis", "ysocial"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_every_flag_exists(page):
    text, verbs = page.read_text(encoding="utf-8"), typer.main.get_command(app).commands
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", text)):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
    for _, verb, *arguments in (each for each in commands(text) if each[0] == "ringtrue"):
        flags = {flag for each in verbs[verb].params for flag in (*each.opts, *each.secondary_opts)}
        assert {each for each in arguments if each.startswith("--")} <= flags, verb


def test_the_citation_is_of_this_release():
    assert f"\nversion: {ringtrue.__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
