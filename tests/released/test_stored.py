"""Whatever a release stored loads, resumes and saves again."""

import json
import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest

import ringtrue

SIMULATE = "--model ringtrue/tiny --n-replies 3 --n-candidates 3 --max-new-tokens 24 --device cpu"
COMMANDS = {
    "simulation": f"simulate replies.csv {SIMULATE} --out simulation",
    "selection": "select simulation/candidates.csv --reference simulation/reference.csv --method forest "
    "--out selection.csv",
    "audit": "audit simulation/observed.csv selection.csv loud.csv --no-models --out audit",
    "study": "study study.toml --out study",
}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def release(request, tmp_path):
    """Unpacks the archive into the test's folder, and gives the release's version."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return request.param.name.removesuffix(".tar.xz")


@pytest.fixture
def offline(release, tmp_path, monkeypatch):
    """Commands then find the archive's model."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture
def rerun(offline, command_in_process):
    def run(name):
        done = command_in_process(*COMMANDS[name].split())
        assert done.returncode == 0, done.stderr
        return done

    return run


def cells(folder):
    return {path.stem: pl.read_csv(path, infer_schema=False) for path in folder.glob("tables/*.csv")}


def written(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(pattern)}


@pytest.mark.parametrize("name", ["audit", "study"])
def test_every_stored_figure_is_loaded(release, tmp_path, name):
    result = ringtrue.load(tmp_path / name)
    for table, stored in cells(tmp_path / name).items():
        loaded = getattr(result, table)
        assert loaded.height == stored.height and set(stored.columns) <= set(loaded.columns)
        numbers = [column for column in stored.columns if loaded[column].dtype.is_numeric()]
        assert loaded.select(numbers).rows() == stored.select(pl.col(numbers).cast(pl.Float64)).rows()
    assert "largest differences" in str(result) and "largest differences" in result._repr_html_()


def test_an_audit_is_saved_again_unchanged_and_cites_its_own_release(release, tmp_path):
    before, result = cells(tmp_path / "audit"), ringtrue.load(tmp_path / "audit")
    for folder in (tmp_path / "copy", tmp_path / "audit"):
        page = result.save(folder).read_text(encoding="utf-8")
        assert f"using ringtrue {release} " in page
        after = cells(folder)
        assert all(after[name].select(table.columns).equals(table) for name, table in before.items())
        assert ringtrue.load(folder).record == result.record


def test_a_simulation_resumes_without_writing_anything_new(rerun, tmp_path):
    folder = tmp_path / "simulation"
    before, messages = pl.read_csv(folder / "candidates.csv"), written(folder, "work/messages/*")
    assert f"{len(messages)} of {len(messages)} messages are already finished" in rerun("simulation").stderr
    assert written(folder, "work/messages/*") == messages
    assert pl.read_csv(folder / "candidates.csv").select(before.columns).equals(before)


def test_an_unfinished_simulation_keeps_its_random_split_and_other_replies_do_not(
    offline, command_in_process, tmp_path
):
    folder = tmp_path / "simulation"
    before = pl.read_csv(folder / "observed.csv")["id"]
    for path in [*folder.glob("*.*"), min(folder.glob("work/messages/*"))]:
        path.unlink()
    command = COMMANDS["simulation"].split()
    run = command_in_process(*command)
    assert "at random, to resume" in run.stderr and "Writing 1 message " in run.stderr
    assert pl.read_csv(folder / "observed.csv")["id"].equals(before)
    assert "at random, to resume" in command_in_process(*command, "--dry-run").stdout
    pl.read_csv(tmp_path / "replies.csv").slice(1).write_csv(tmp_path / "replies.csv")
    assert "split by thread" in command_in_process(*command, "--dry-run").stdout


def test_a_selection_is_audited_with_its_marks_and_can_be_replaced(rerun, tmp_path):
    before = pl.read_csv(tmp_path / "selection.csv")
    with pytest.raises(ringtrue.InputError, match="learned from"):
        ringtrue.audit(tmp_path / "simulation/reference.csv", before, no_models=True, quiet=True)
    rerun("audit")
    marks = ringtrue.load(tmp_path / "audit").detection.filter(source="selection", comparison="synthetic")
    assert marks.filter(pl.col("detector") != "relation")["optimised"].all()
    rerun("selection")
    assert pl.read_csv(tmp_path / "selection.csv").select("id", "block").equals(before.select("id", "block"))


def test_a_study_computes_its_statistics_again_and_keeps_its_text(rerun, tmp_path):
    folder = tmp_path / "study"
    old, text = ringtrue.load(folder).cells, written(folder, "work/cells/simulate-*/*")
    text |= written(folder, "work/messages/*")
    assert "forum: The replies are split at random, to resume" in rerun("study").stderr
    new = ringtrue.load(folder).cells
    assert text == written(folder, "work/cells/simulate-*/*") | written(folder, "work/messages/*")
    assert set(new.filter(pl.col("folder").is_in(old["folder"].implode()))["kind"]) == {"simulate"}
    assert json.loads((folder / "study.json").read_text())["ringtrue"] == ringtrue.__version__
    resumed = cells(folder)
    for path in (folder / "work/cells").iterdir():
        shutil.rmtree(path)
    rerun("study")
    assert all(table.equals(resumed[name]) for name, table in cells(folder).items())
