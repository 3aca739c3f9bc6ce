import json

import pytest

from ringtrue import InputError
from ringtrue.core.files import atomic_path, cache_folder, read_record, write_record
from ringtrue.core.folders import Folder


def fill(folder, **files):
    with Folder(folder, "record.json").staged({}) as stage:
        for name, text in files.items():
            (stage / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != "record.json"}


def test_a_rerun_replaces_our_files_and_leaves_others(tmp_path):
    fill(tmp_path / "out", kept="old", stale="old")
    (tmp_path / "out/notes").write_text("mine")
    fill(tmp_path / "out", kept="new")
    assert contents(tmp_path / "out") == {"kept": "new", "notes": "mine"}


def test_a_file_that_is_not_ours_is_never_replaced(tmp_path):
    (tmp_path / "report").write_text("mine")
    with pytest.raises(InputError, match="not written by ringtrue"):
        fill(tmp_path, table="ours", report="ours")
    assert contents(tmp_path) == {"report": "mine"}


def test_a_record_cannot_claim_files_outside_its_folder(tmp_path):
    (tmp_path / "thesis").write_text("mine")
    write_record(tmp_path / "out/record.json", {"files": ["../thesis"]})
    fill(tmp_path / "out", table="ours")
    assert (tmp_path / "thesis").read_text() == "mine"


def test_a_failure_leaves_no_folder_and_no_half_of_a_file(tmp_path):
    (tmp_path / "file").write_text("whole")
    with pytest.raises(KeyboardInterrupt), Folder(tmp_path / "out", "record.json").staged({}) as stage:
        (stage / "table").write_text("half")
        with atomic_path(tmp_path / "file") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt
    assert contents(tmp_path) == {"file": "whole"}


def test_a_newer_format_is_refused(tmp_path):
    write_record(tmp_path / "record.json", {})
    record = read_record(tmp_path / "record.json")
    (tmp_path / "record.json").write_text(
        json.dumps(record | {"format_version": record["format_version"] + 1})
    )
    with pytest.raises(InputError, match="Upgrade ringtrue"):
        read_record(tmp_path / "record.json")


def test_the_cache_is_private_unless_the_user_made_it(tmp_path, monkeypatch):
    for name in ("earlier", "lab"):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(0o775)
    monkeypatch.setattr("ringtrue.core.files.user_cache_path", lambda _: tmp_path / "earlier")
    for named, mode in (("", 0o700), (tmp_path / "new/cache", 0o700), (tmp_path / "lab", 0o775)):
        monkeypatch.setenv("RINGTRUE_CACHE", str(named))
        assert cache_folder().stat().st_mode & 0o777 == mode
