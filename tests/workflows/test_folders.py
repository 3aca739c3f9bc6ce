"""Stored folders: damage is named, runs are kept apart, and nothing of the user's is lost."""

import json
import signal
import subprocess
import sys
import time

import pytest

import ringtrue
from ringtrue.workflows.results import audit_folder

AUDIT = "audit", "real.csv", "made.csv", "--no-models", "--quiet", "--out", "out"


@pytest.fixture(scope="module")
def result(make_replies):
    posts = make_replies(8, 10)
    return ringtrue.audit(posts.head(40), posts.tail(40), no_models=True, quiet=True)


@pytest.fixture
def out(result, tmp_path, make_replies):
    make_replies(8, 10).head(40).write_csv(tmp_path / "real.csv")
    make_replies(8, 10).tail(40).write_csv(tmp_path / "made.csv")
    return result.save(tmp_path / "out").parent


def start(tmp_path, *arguments):
    command = [sys.executable, "-m", "ringtrue", *arguments]
    return subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        (lambda lines: lines[:10], "has 9 rows, and ringtrue wrote 21"),
        (lambda lines: [*lines[:-1], lines[-1][:60]], "cut off"),
    ],
)
def test_a_table_that_was_cut_is_named(out, cut, message):
    table = out / "tables/gaps.csv"
    table.write_text("".join(cut(table.read_text().splitlines(keepends=True))))
    with pytest.raises(ringtrue.InputError, match=rf"gaps\.csv.*{message}"):
        ringtrue.load(out)


@pytest.mark.parametrize(
    "wrong", [{"sources": 3}, {"sources": []}, {"settings": {}}, {"files": "all"}, {"inputs": [{}]}]
)
def test_a_record_of_the_wrong_shape_is_named(out, wrong):
    record = out / "audit.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | wrong))
    with pytest.raises(ringtrue.InputError, match=rf"audit\.json is damaged: its entry '{next(iter(wrong))}"):
        ringtrue.load(out)


def test_a_strangers_files_are_no_obstacle(out, result):
    for name in ("study.json", "tables/mine.csv", "figures/mine.svg"):
        (out / name).write_text("[1]")
    assert ringtrue.load(out).gaps.equals(result.gaps)
    result.save(out)
    assert (out / "tables/mine.csv").read_text() == "[1]"


def test_a_second_audit_into_one_folder_is_refused(out, ringtrue_command):
    with audit_folder(out):
        run = ringtrue_command(*AUDIT)
    assert run.returncode == 2 and "Another run is writing to out" in run.stderr
    assert not list(out.glob(".*"))


def test_an_input_among_the_tables_is_refused_in_the_shell_and_in_python(out, command_in_process, tmp_path):
    table = out / "tables/examples.csv"
    before = table.read_bytes()
    run = command_in_process("audit", "real.csv", table, "--no-models", "--out", "out")
    assert run.returncode == 2 and "is an input" in run.stderr and "Read " not in run.stderr
    audited = ringtrue.audit(tmp_path / "real.csv", table, source="source", no_models=True, quiet=True)
    with pytest.raises(ringtrue.InputError, match="is an input"):
        audited.save(out)
    assert table.read_bytes() == before


def test_convert_spares_a_simulations_pool(replies, server, tmp_path):
    options = {"model": "m", "server": server.url, "n_candidates": 1, "quiet": True}
    pool = ringtrue.simulate(replies, out=tmp_path / "sim", **options).folder / "candidates.csv"
    with pytest.raises(ringtrue.InputError, match=r"part of the run in simulation\.json"):
        ringtrue.read(replies, out=pool, quiet=True)


def test_the_next_run_clears_what_a_killed_one_staged(out, command_in_process, tmp_path):
    process = start(tmp_path, *AUDIT, "--no-examples")
    while process.poll() is None and not list(out.glob(".*.partial.stage/tables/examples.csv")):
        time.sleep(0.002)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    post = (tmp_path / "real.csv").read_text().splitlines()[1].split(",")[4].encode()
    assert not any(post in path.read_bytes() for path in out.glob(".*.partial.stage/*/*"))
    assert command_in_process(*AUDIT).returncode == 0
    assert not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("delay", [0.25, 0.6, 1.2])
def test_an_early_interrupt_gives_no_traceback(out, tmp_path, delay):
    process = start(tmp_path, *AUDIT)
    time.sleep(delay)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (0, 130, -signal.SIGINT)


def test_a_tilde_is_expanded_so_that_one_key_is_used(tmp_path, monkeypatch, replies):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    options = {"pseudonymise": True, "quiet": True}
    first = ringtrue.read(replies, out="~/posts.csv", key="~/secret", **options)
    assert first.equals(ringtrue.read(replies, key=tmp_path / "home/secret", **options))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["home", "posts.csv", "secret"]
