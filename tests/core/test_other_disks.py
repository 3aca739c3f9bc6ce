"""Disks without locks, as on some clusters, and files that Windows will not let go of."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import ringtrue
from ringtrue.core.files import locked
from ringtrue.core.folders import Folder

ON_ANOTHER_NODE = """
import errno, fcntl, socket, sys
from pathlib import Path

def flock(*_):
    raise OSError(errno.ENOSYS, "no flock")

fcntl.flock, socket.gethostname = flock, lambda: "another-node"
from ringtrue.core import files

files.LEASE_SECONDS = 1.0
with files.locked(Path(sys.argv[1]), "Busy.", wait=True):
    print("held", flush=True)
    sys.stdin.read()
"""


def without_flock(monkeypatch, number):
    def flock(*_):
        raise OSError(number, "no flock")

    monkeypatch.setattr("fcntl.flock", flock)
    monkeypatch.setattr("ringtrue.core.files.LEASE_SECONDS", 1.0, raising=False)


def test_without_flock_a_living_job_keeps_its_lock_and_a_killed_one_loses_it(tmp_path, monkeypatch):
    without_flock(monkeypatch, errno.ENOSYS)
    command = [sys.executable, "-c", ON_ANOTHER_NODE, tmp_path / "cell.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        assert job.stdout.readline() == b"held\n"
        with pytest.raises(ringtrue.InputError, match="Busy"), locked(command[-1], "Busy.", wait=False):
            pass
        job.send_signal(signal.SIGKILL)
    with locked(command[-1], "Busy.", wait=False), locked(command[-1], "Busy.", wait=False):
        assert list(tmp_path.glob("cell.*"))
    assert not list(tmp_path.glob("cell.*"))


def test_a_network_disk_without_its_lock_service_can_be_written(tmp_path, monkeypatch):
    without_flock(monkeypatch, errno.ENOLCK)
    fill(tmp_path / "out", "new")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.csv", "b.csv", "record.json"]


def fill(folder, text):
    with Folder(folder, "record.json").staged({}) as stage:
        for name in ("a.csv", "b.csv"):
            (stage / name).write_text(text)


@pytest.fixture
def open_in_excel(monkeypatch):
    """Windows refuses to rename such a file, or to rename another over it."""
    paths, replace = set(), os.replace

    def refusing(source, target):
        if paths & {Path(source), Path(target)}:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    return paths.add


def test_an_open_table_is_named_before_the_work_and_costs_nothing_after_it(tmp_path, open_in_excel):
    fill(out := tmp_path / "out", "old")
    open_in_excel(out / "b.csv")
    with pytest.raises(ringtrue.ExternalError, match=r"b\.csv is open in another program.*Close it"):
        Folder(out, "record.json").claim()
    with pytest.raises(
        ringtrue.ExternalError, match=r"b\.csv is open in another program.*are in .*out\.new-"
    ):
        fill(out, "new")
    for folder, text in ((out, "old"), (*tmp_path.glob("out.new-*"), "new")):
        assert [path.read_text() for path in folder.glob("*.csv")] == [text, text]
        assert Folder(folder, "record.json").record()["complete"]


def test_an_open_file_that_stands_alone_gets_the_new_one_beside_it(
    tmp_path, open_in_excel, command_in_process
):
    for text in ("old", "new"):
        pl.DataFrame({"text": [f"the {text} post"]}).write_csv(tmp_path / "in.csv")
        done = command_in_process("convert", "in.csv", "--out", tmp_path / "posts.csv")
        open_in_excel(tmp_path / "posts.csv")
    assert done.returncode == 3 and "open in another program" in done.stderr
    assert "old" in (tmp_path / "posts.csv").read_text()
    assert "new" in next(tmp_path.glob("posts.new-*.csv")).read_text()
