import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import ringtrue
from ringtrue.comparison.tables import STUDY_TABLES
from ringtrue.studies.design import read_design


def tables(folder):
    return {path.name: path.read_text() for path in (folder / "tables").iterdir()}


def start(design, out):
    command = [sys.executable, "-m", "ringtrue", "study", design, "--out", out, "--quiet"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def done(design):
    ringtrue.study(design, out=design.with_name("done"), latex=False, quiet=True)
    return design.with_name("done")


def test_a_study_of_files_has_gaps_by_event_and_by_typology(events, tmp_path):
    result = ringtrue.study(events, out=tmp_path / "out", no_models=True, latex=True, quiet=True)
    words = result.gaps.filter(measure="word_count")
    assert dict(words.select("event", "difference").rows()) == pytest.approx(
        {"all": 2, "flood": 1, "vote": 3}
    )
    kinds = result.typology.filter(measure="word_count").select("value", "difference")
    assert dict(kinds.rows()) == pytest.approx({"disaster": 1, "election": 3})
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;b&gt;mouse" in page and "Words that mark each side in vote" in page
    assert "Posts were filtered by a seed lexicon." in page
    assert (tmp_path / "out/tables/event-robustness.tex").is_file()
    loaded = ringtrue.load(tmp_path / "out")
    assert all(getattr(loaded, name).equals(getattr(result, name)) for name in STUDY_TABLES)
    assert "events" in loaded._repr_html_()


def test_generated_publics_are_ranked_with_the_files(events, server, tmp_path):
    """No generated post of the second event has its seed term."""
    design = events.read_text().replace(
        "typology", 'brief = { description = "Rain.", n_posts = 30 }\ntypology'
    )
    models = [f'[[model]]\nname = "{name}"\nserver = "{server.url}"\n' for name in ("one", "two")]
    first = design.rpartition("lexicon")[0]
    for name in ("vote", "vote_gpt"):
        path = tmp_path / f"{name}.csv"
        pl.read_csv(path).select(pl.col("text") + " ballot").write_csv(path)
    events.write_text("\n".join([first + 'lexicon = ["ballot"]', *models]))
    result = ringtrue.study(events, out=tmp_path / "out", no_models=True, quiet=True)
    assert set(result.cells["status"]) == {"done"}
    assert dict(result.ranking.select("source", "model").rows()) == {"one": "one", "two": "two"}
    assert set(result.gaps.filter(source="one")["event"]) == {"all", "flood"}
    assert "events with only one side were left out: 'vote'" in (tmp_path / "out/study.json").read_text()


def test_seeds_are_the_runs_of_a_generated_public(events, server, tmp_path):
    design = events.read_text().replace(
        "typology", 'brief = { description = "Rain.", n_posts = 30 }\ntypology'
    )
    model = f'[[model]]\nname = "one"\nserver = "{server.url}"\nseeds = [4, 5, 6]\n'
    events.write_text("\n".join([design.rpartition("lexicon")[0], model]))
    result = ringtrue.study(events, out=tmp_path / "out", no_models=True, quiet=True)
    assert set(result.cells["status"]) == {"done"}
    assert set(result.runs.filter(source="one")["run"]) == {"4", "5", "6"}
    assert result.verdicts.filter(source="one", question="stability")["outcome"].item() != "untested"


def test_a_cells_figures_are_those_of_the_commands(done):
    result = ringtrue.load(done)
    folders = result.cells.filter(recipe="examples")
    simulation = done / folders.filter(kind="simulate")["folder"].item()
    options = {"no_models": True, "quiet": True}
    chosen = ringtrue.select(
        simulation / "candidates.csv", reference=simulation / "reference.csv", method="forest", **options
    )
    alone = ringtrue.audit(simulation / "observed.csv", chosen, **options).detection.filter(event="all")
    within = result.detection.filter(event="forum", recipe="examples", selection="forest")
    assert within["accuracy"].to_list() == alone["accuracy"].to_list()


def test_the_best_recipe_is_chosen_and_reported_on_different_authors(done):
    result = ringtrue.load(done)
    first = result.held_out.filter(selection="first")
    assert (
        first.filter("is_best")["tuning_accuracy"].clip(0.5).item()
        == first["tuning_accuracy"].clip(0.5).min()
    )
    assert first["authors"].to_list() == [6, 6]
    whole = result.detection.filter(
        event="forum", selection="first", detector="quick", comparison="synthetic"
    )
    halves = (first["accuracy"] + first["tuning_accuracy"]) / 2
    assert halves.to_list() == pytest.approx(whole["accuracy"].to_list(), abs=0.01)
    assert result.steps.filter(selection="first")["difference"].item() == pytest.approx(
        whole["accuracy"].clip(0.5).diff()[1], abs=0.01
    )
    drawn = {path.stem for path in (done / "figures").iterdir()}
    assert drawn >= {"models", "best", "steps", "selections", "reference-importance"}


def test_a_new_model_computes_only_its_cells_and_a_failure_stops_no_other(design, done, tiny, tmp_path):
    shutil.copytree(done, tmp_path / "out")
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))  # ours, and never listening
    more = f"""
        [[model]]
        name = "silent"
        server = "http://127.0.0.1:{closed.getsockname()[1]}/v1"
        recipes = ["baseline"]
        [[model]]
        name = "{tiny["instruct"]}"
        label = "instruct"
        recipes = ["baseline"]
        selections = ["first"]
    """
    wider = design.with_name("wider.toml")
    wider.write_text(design.read_text() + more)
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "out/work/cells").rglob("*")}
    assert start(wider, tmp_path / "out").wait() == 3
    closed.close()
    assert all(path.stat().st_mtime_ns == written for path, written in before.items())
    result = ringtrue.load(tmp_path / "out")
    statuses = dict(result.cells.group_by("model").agg(pl.col("status").unique().sort()).rows())
    failed = ["failed", "skipped"]
    assert statuses == {"base": ["done"], "silent": failed, "instruct": ["done"]}
    assert "The study is incomplete" in (tmp_path / "out/report.html").read_text()


def test_killed_at_several_moments_and_run_twice_at_once_it_gives_the_same_tables(design, done, tmp_path):
    out = tmp_path / "out"
    for sign in ("work/messages/**/*.json", "work/cells/select-*", "work/cells/.audit-*"):
        process = start(design, out)
        while process.poll() is None and not any(out.glob(sign)):
            time.sleep(0.01)
        process.kill()
        assert process.wait() == -9
    assert [process.wait() for process in [start(design, out), start(design, out)]] == [0, 0]
    assert tables(out) == tables(done)


@pytest.mark.skipif(not shutil.which("sbatch"), reason="sbatch is not on PATH")
def test_slurm_gives_the_same_tables(design, done, tmp_path):
    if subprocess.run(["sinfo"], capture_output=True).returncode:
        pytest.skip("no SLURM controller answers")
    small = design.with_name("slurm.toml")
    small.write_text(design.read_text() + "[slurm]\ncpus = 1\nmemory_gb = 2\nminutes = 10\n")
    ringtrue.study(small, out=tmp_path / "out", slurm=True, quiet=True)
    assert tables(tmp_path / "out") == tables(done)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("n_replies", "n_reply", "n_reply"),
        ('"examples"', '"exemplars"', "exemplars"),
        ("replies.csv", "absent.csv", "absent.csv"),
        ('name = "forum"', 'name = "forum"\nsinse = "2020"', "sinse"),
        ('name = "forum"', 'name = "all"', "pooled row"),
    ],
)
def test_a_mistake_is_found_before_any_work(design, tmp_path, old, new, message):
    wrong = design.with_name("wrong.toml")
    wrong.write_text(design.read_text().replace(old, new))
    with pytest.raises(ringtrue.InputError, match=message):
        ringtrue.study(wrong, out=tmp_path / "out", quiet=True)
    assert not (tmp_path / "out").exists()


def test_a_variant_changes_only_what_it_names(design):
    varied = design.with_name("varied.toml")
    more = "slurm = { gpus = 1 }\nvariants.hot.sampling.temperature = 1.0\n[slurm]\npartition = 'p'\n"
    varied.write_text(design.read_text() + more)
    plain, hot = (writer.options for writer in read_design(varied, {}).writers())
    assert (plain.sampling.temperature, hot.sampling.temperature, hot.sampling.max_new_tokens) == (0.8, 1, 24)
    assert (hot.slurm.partition, hot.slurm.gpus) == ("p", 1)


@pytest.mark.parametrize(("name", "events", "writers"), [("chat", 3, 14), ("caricature", 9, 0)])
def test_the_papers_designs_are_valid(name, events, writers):
    design = read_design(Path(__file__).parents[2] / "examples" / f"{name}.toml", {})
    assert (len(design.study.event), len(list(design.writers()))) == (events, writers)


def test_the_paper_protocols_forest_is_an_oracle_and_gives_no_held_out_interval(design, tmp_path):
    result = ringtrue.study(design, out=tmp_path / "out", protocol="paper", quiet=True)
    assert set(result.held_out.select("selection", "oracle").rows()) == {("first", False), ("forest", True)}
    assert result.held_out["accuracy_low"].is_null().all() and result.held_out["accuracy_sd"].count() == 4
    assert "forest (oracle)" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_cells_are_computed_again_when_the_code_changes_and_no_text_is(design, done, monkeypatch):
    assert ringtrue.study(design, out=done, dry_run=True, quiet=True).n_to_run == 0
    monkeypatch.setattr("ringtrue.studies.cells._computing_code", lambda: "corrected")
    assert "To run: 4 select, 4 audit." in str(ringtrue.study(design, out=done, dry_run=True, quiet=True))


def test_a_damaged_file_in_work_is_done_again_with_a_note(design, done, tmp_path, capsys):
    out = shutil.copytree(done, tmp_path / "out")
    for pattern in (
        "simulate-*/candidates.csv",
        "select-*/chosen.csv",
        "audit-*/tables/gaps.csv",
        "read-*/*.parquet",
    ):
        path = next(out.glob(f"work/cells/{pattern}"))
        path.write_bytes(path.read_bytes()[:200])
    ringtrue.study(design, out=out, quiet=True)
    assert capsys.readouterr().err.count("is damaged, so this is done again") == 4
    assert tables(out) == tables(done)


def test_a_renamed_input_is_reported_by_its_new_name_and_computes_nothing(design, done, tmp_path):
    shutil.copy(design.with_name("replies.csv"), tmp_path / "renamed.csv")
    (tmp_path / "study.toml").write_text(design.read_text().replace("replies.csv", "renamed.csv"))
    out = shutil.copytree(done, tmp_path / "out")
    result = ringtrue.study(tmp_path / "study.toml", out=out, quiet=True)
    assert result.cells.equals(ringtrue.load(done).cells)
    assert not any(
        "replies.csv" in (out / name).read_text(encoding="utf-8") for name in ("study.json", "report.html")
    )


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_folder_that_is_no_model_is_a_mistake_in_the_file(design, tmp_path, dry_run):
    wrong = design.with_name(f"no model {dry_run}.toml")
    wrong.write_text(design.read_text() + f'[[model]]\nname = "{tmp_path}"\n')
    with pytest.raises(ringtrue.InputError, match=tmp_path.name):
        ringtrue.study(wrong, out=tmp_path / "out", dry_run=dry_run, quiet=True)


def test_a_failed_cell_gives_its_advice_in_the_files_keys(design, tmp_path):
    short = design.with_name("short.toml")
    short.write_text(design.read_text().replace("max_new_tokens = 24", "max_new_tokens = 1"))
    failed = ringtrue.study(short, out=tmp_path / "out", quiet=True).cells.filter(status="failed")
    assert "Raise `sampling.max_new_tokens`" in failed["message"][0]


def test_a_models_measure_is_in_a_studys_tables_as_in_an_audit(events, tiny_classifier, tmp_path):
    measure = f"toxicity={tiny_classifier()}:toxic"
    events.write_text(
        f'audit.classifier = "{measure}"\n' + events.read_text().replace("lexicon", "# lexicon")
    )
    gaps = ringtrue.study(events, out=tmp_path / "out", quiet=True).gaps.filter(
        measure="toxicity", event="flood"
    )
    means = [
        ringtrue.score(tmp_path / name, classifier=measure, quiet=True)["toxicity"].mean()
        for name in ("flood.csv", "flood_gpt.csv")
    ]
    assert gaps.select("mean_observed", "mean_synthetic").row(0) == pytest.approx(means)


def test_each_event_is_split_by_thread_where_it_can_be_and_the_report_says_how(
    make_replies, server, tmp_path
):
    replies = make_replies(6, 20)
    replies.write_csv(tmp_path / "flat.csv")
    replies.with_columns(thread_id=pl.int_range(pl.len()) % 23).write_csv(tmp_path / "forum.csv")
    (design := tmp_path / "study.toml").write_text(
        f"""
        simulation = {{ n_replies = 2, n_candidates = 1, selections = "first" }}
        event = [{{ name = "flat", observed = "flat.csv" }}, {{ name = "forum", observed = "forum.csv" }}]
        model = {{ name = "model", server = "{server.url}" }}
        """
    )
    options = {"out": tmp_path / "out", "no_models": True, "quiet": True}
    cells = ringtrue.study(design, **options).cells.filter(kind="simulate")
    records = [
        json.loads((tmp_path / "out" / each / "simulation.json").read_text()) for each in cells["folder"]
    ]
    assert [each["settings"]["split"] for each in records] == ["random", "thread"]
    assert records[1]["split"]["sharing_thread"] == 0
    page = (tmp_path / "out/report.html").read_text()
    assert "flat: The replies are split at random, since none has a thread" in page
    assert "forum: The replies are split by thread" in page
    assert "To run: none" in str(ringtrue.study(design, dry_run=True, **options))
    assert "as in CHAT" in str(ringtrue.study(design, dry_run=True, protocol="paper", **options))
