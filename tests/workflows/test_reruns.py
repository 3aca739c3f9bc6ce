"""A rerun replaces what ringtrue wrote, and nothing that anyone has added or changed."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import polars as pl
import pytest

import ringtrue
from ringtrue.core.folders import Folder

EDITS = {
    "column": lambda table: table.with_columns(code=pl.lit("mine")),
    "cell": lambda table: table.with_columns(table["text"].clone().scatter(1, "corrected")),
    "row added": lambda table: pl.concat([table, table.tail(1)]),
    "row deleted": lambda table: table.head(-1),
}
FORMATS = {
    "csv": (lambda path: pl.read_csv(path, infer_schema=False), pl.DataFrame.write_csv),
    "jsonl": (pl.read_ndjson, pl.DataFrame.write_ndjson),
    "json": (pl.read_json, pl.DataFrame.write_json),
    "parquet": (pl.read_parquet, pl.DataFrame.write_parquet),
}
POSTS = pl.DataFrame({"text": ["one post", "@ann another", "a third", "the last"], "pair": list("aabb")})
VERBS = {
    "convert": lambda posts, out: ringtrue.read(posts, out=out, quiet=True),
    "score": lambda posts, out: ringtrue.score(posts, out=out, no_models=True, quiet=True),
    "select": lambda posts, out: ringtrue.select(posts, out=out, method="first", quiet=True),
}
convert = VERBS["convert"]


def edit(path, how):
    read, write = FORMATS[path.suffix[1:]]
    write(EDITS[how](read(path)), path)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def forget(monkeypatch, tmp_path_factory):
    """Makes the tables written so far those of an earlier release, or of another machine."""
    return lambda: monkeypatch.setenv("RINGTRUE_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.mark.parametrize("how", EDITS)
@pytest.mark.parametrize(
    ("verb", "suffix"), [*(("convert", each) for each in FORMATS), ("score", "csv"), ("select", "csv")]
)
def test_an_edited_table_is_refused_before_anything_is_read(tmp_path, verb, suffix, how):
    VERBS[verb](POSTS, out := tmp_path / f"out.{suffix}")
    edit(out, how)
    before = contents(tmp_path)
    with pytest.raises(ringtrue.InputError, match=rf"out\.{suffix} has been filled in or changed"):
        VERBS[verb](tmp_path / "never opened.csv", out)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("verb", VERBS)
def test_an_untouched_table_is_replaced_also_where_its_folder_has_moved(tmp_path, verb):
    VERBS[verb](POSTS, tmp_path / "here/out.csv")
    out = (tmp_path / "here").rename(tmp_path / "there") / "out.csv"
    VERBS[verb](POSTS.with_columns(pl.col("text") + "!"), out)
    assert pl.read_csv(out)["text"][0] == "one post!" and len(contents(tmp_path)) == 1


def test_the_command_exits_with_2_and_runs_once_the_table_is_renamed(tmp_path, ringtrue_command):
    POSTS.write_csv(tmp_path / "in.csv")
    convert(tmp_path / "in.csv", out := tmp_path / "out.csv")
    edit(out, "column")
    refused = ringtrue_command("convert", "in.csv", "--out", "out.csv")
    assert refused.returncode == 2 and "Rename or delete it" in refused.stderr
    out.rename(tmp_path / "coded.csv")
    assert convert(tmp_path / "in.csv", out).equals(ringtrue.read(out, quiet=True))


def test_an_edit_made_during_the_work_is_kept(tmp_path, monkeypatch):
    VERBS["score"](POSTS, out := tmp_path / "out.csv")
    monkeypatch.setattr("ringtrue.workflows.score._tell", lambda *_: edit(out, "column"))
    with pytest.raises(ringtrue.InputError, match="changed since"):
        VERBS["score"](POSTS, out)
    assert "code" in pl.read_csv(out) and len(contents(tmp_path)) == 1


@pytest.mark.parametrize("how", EDITS)
@pytest.mark.parametrize("suffix", FORMATS)
def test_an_unknown_table_with_our_columns_stays_and_the_work_is_saved(tmp_path, forget, suffix, how):
    posts = convert(POSTS, out := tmp_path / f"out.{suffix}")
    edit(out, how)
    forget()
    before = out.read_bytes()
    with pytest.raises(ringtrue.InputError, match=r"left alone, and the new table is .*out\.new-"):
        convert(POSTS, out)
    assert out.read_bytes() == before
    assert ringtrue.read(*tmp_path.glob("out.new-*"), quiet=True).equals(posts)


def test_an_unknown_table_of_the_same_posts_is_replaced_and_a_copy_is_kept(tmp_path, forget, capsys):
    VERBS["score"](POSTS, out := tmp_path / "out.csv")
    pl.read_csv(out).with_columns(sentiment=0.25).write_csv(out)
    forget()
    before = out.read_bytes()
    VERBS["score"](POSTS, out)
    (copy,) = tmp_path.glob("out.earlier-*.csv")
    assert copy.read_bytes() == before != out.read_bytes() and copy.name in capsys.readouterr().err


def test_without_a_cache_the_same_table_is_written_again(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RINGTRUE_CACHE", str(tmp_path / "file/cache"))
    for _ in range(2):
        convert(POSTS, tmp_path / "out/posts.csv")
    assert len(contents(tmp_path / "out")) == 1


@pytest.fixture(scope="module")
def audited(make_replies, tmp_path_factory):
    posts = make_replies(8, 10)
    result = ringtrue.audit(posts.head(40), posts.tail(40), no_models=True, quiet=True)
    return result, result.save(tmp_path_factory.mktemp("audit"), latex=True).parent


@pytest.mark.parametrize("pattern", ["report.html", "tables/gaps.csv", "figures/*.svg", "tables/*.tex"])
def test_an_edited_file_of_a_folder_is_neither_replaced_nor_removed(audited, tmp_path, pattern):
    """The second run writes no LaTeX."""
    result, out = audited[0], shutil.copytree(audited[1], tmp_path / "out")
    path = next(out.glob(pattern))
    dates = path.stat()
    path.write_bytes(path.read_bytes().replace(b"e", b"E", 1))
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    before = contents(tmp_path)
    with pytest.raises(ringtrue.InputError, match=f"{path.name} has been filled in or changed"):
        result.save(out)
    assert contents(tmp_path) == before


def test_a_note_in_the_record_is_kept(audited, tmp_path):
    record = shutil.copytree(audited[1], tmp_path / "out") / "audit.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"mine": "for the paper"}))
    with pytest.raises(ringtrue.InputError, match=r"audit\.json has been filled in or changed"):
        audited[0].save(record.parent)
    assert ringtrue.load(record.parent).gaps.equals(audited[0].gaps)


def test_a_copied_folder_that_lacks_a_file_is_replaced(audited, tmp_path):
    out = shutil.copytree(audited[1], tmp_path / "out", copy_function=shutil.copy)
    (out / "tables/gaps.csv").rename(out / "tables/coded.csv")
    audited[0].save(out)
    assert not list(out.glob("tables/*.tex")) and (out / "tables/coded.csv").exists()
    assert list(tmp_path.iterdir()) == [out]


def test_a_save_that_was_cut_short_is_no_edit(tmp_path, monkeypatch):
    def fill(text):
        with Folder(tmp_path, "record.json").staged({}) as stage:
            for name in "abc":
                (stage / name).write_text(text)

    def replace_until_b(path, target, replace=Path.replace):
        if path.name == "b" and path != target:
            raise KeyboardInterrupt
        return replace(path, target)

    fill("first")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", replace_until_b)
        fill("second")
    assert [(tmp_path / name).read_text() for name in "abc"] == ["second", "first", "first"]
    fill("third")
    assert {(tmp_path / name).read_text() for name in "abc"} == {"third"}


def test_simulate_refuses_an_edited_table_before_it_asks_the_server(replies, server, tmp_path):
    options = {"model": "m", "server": server.url, "n_candidates": 1, "out": tmp_path, "quiet": True}
    ringtrue.simulate(replies, **options)
    edit(tmp_path / "candidates.csv", "column")
    before = contents(tmp_path)
    with pytest.raises(ringtrue.InputError, match=r"candidates\.csv has been filled in or changed"):
        ringtrue.simulate(replies, seed=1, **options)
    assert contents(tmp_path) == before


@pytest.fixture
def earlier(tmp_path):
    """An audit by release 0.1.0, whose record has no digests."""
    with tarfile.open(Path(__file__).parents[1] / "released/0.1.0.tar.xz") as archive:
        archive.extractall(
            tmp_path, [each for each in archive if each.name.startswith("audit/")], filter="data"
        )
    return tmp_path / "audit"


def test_an_earlier_release_s_folder_is_refused_where_a_date_shows_an_edit(audited, earlier):
    edited, saved = earlier / "tables/gaps.csv", (earlier / "audit.json").stat().st_mtime
    edit(edited, "column")
    os.utime(edited, (saved + 60, saved + 60))
    with pytest.raises(ringtrue.InputError, match=r"gaps\.csv has been filled in or changed"):
        audited[0].save(earlier)


def test_an_earlier_release_s_folder_is_replaced_and_one_copy_is_kept(audited, earlier, tmp_path, capsys):
    before = contents(earlier)
    for _ in range(2):
        audited[0].save(earlier)
    (copy,) = tmp_path.glob("audit.earlier-*")
    assert contents(copy) == before and copy.name in capsys.readouterr().err
    assert ringtrue.load(earlier).gaps.equals(audited[0].gaps)
