"""Time and memory of reading: large tables, a filtered Reddit dump, nested JSON, and input past the limits.

    python benchmarks/reading.py DATA [tables] [dump] [nested] [limits]

DATA holds events/utah_observed.csv and exports/reddit/RC_2006-01.bz2, whose posts are repeated with
new ids, and exports/x/flat.jsonl. Each case runs in a process of its own. Unix only.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from xopen import xopen

READ = (
    "import sys; from ringtrue.posts.joining.reading import read_posts;"
    "from ringtrue.posts.options import ReadOptions;"
    "read_posts(sys.argv[1], ReadOptions())"
)
# In a process of its own too: a child's peak memory starts from its parent's.
MAKE_TABLE = (
    "import sys, polars as pl; rows = int(sys.argv[3]);"
    "posts = pl.read_csv(sys.argv[1], infer_schema=False).sample(rows, with_replacement=True, seed=0);"
    "number = pl.int_range(rows).cast(pl.String);"
    "posts.with_columns(number.alias('Tweet ID'), pl.col('Text') + ' ' + number)"
    ".select(sys.argv[4:] or pl.all()).write_csv(sys.argv[2])"
)


def measure(label: str, *arguments: object) -> None:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        last_line = errors.read().strip().rpartition("\n")[2]
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{label}: {time.perf_counter() - start:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU, "
        f"{megabytes:,.0f} MB, exit {os.waitstatus_to_exitcode(status)}\n    {last_line[:200]}",
        flush=True,
    )


def convert(label: str, file: Path, *flags: str) -> None:
    measure(label, "-m", "ringtrue", "convert", file, "--out", file.with_name("out.parquet"), *flags)


def write(path: Path, pieces: Iterable[str]) -> Path:
    with xopen(path, "wt", compresslevel=1, threads=0) as stream:
        stream.writelines(pieces)
    return path


def tables(data: Path, folder: Path) -> None:
    for rows, columns in ((400_000, ["Text"]), (400_000, []), (1_800_000, [])):
        table = folder / "table.csv"
        make = [
            sys.executable,
            "-c",
            MAKE_TABLE,
            data / "events/utah_observed.csv",
            table,
            str(rows),
            *columns,
        ]
        subprocess.run(make, check=True)
        measure(f"CSV, {rows:,} posts, {len(columns) or 15} columns", "-c", READ, table)


def dump(data: Path, folder: Path) -> None:
    with xopen(data / "exports/reddit/RC_2006-01.bz2") as stream:
        records = [json.loads(line) for line in stream]
    own = ("id", "parent_id", "subreddit")
    rests = [json.dumps({name: record[name] for name in record if name not in own})[1:] for record in records]
    for count in (500_000, 2_000_000):
        # Every dump has 20,000 comments of r/kept, spread evenly, so only what is read differs.
        every = count // 20_000
        comments = (
            f'{{"id":"{n:x}","parent_id":"t1_{max(n - every, 0):x}",'
            f'"subreddit":"{f"other{n % every}" if n % every else "kept"}",{rests[n % len(rests)]}\n'
            for n in range(count)
        )
        file = write(folder / "RC.zst", comments)
        convert(f"One subreddit of {count:,} comments", file, "--where", "subreddit=kept")


def nested(data: Path, folder: Path) -> None:
    """Real tweets of about 7 kB each, three levels down in a format that has no name."""
    tweets = [json.loads(line) for line in (data / "exports/x/flat.jsonl").read_text("utf-8").splitlines()]
    records = [json.dumps({"entry": {"details": tweet}}) + "\n" for tweet in tweets]
    for megabytes in (20, 200, 800):
        file = write(folder / "nested.jsonl", records * (megabytes * 10**6 // sum(map(len, records)) + 1))
        flags = ("--text", "entry.details.text", "--author", "entry.details.author.username")
        convert(f"Nested JSON Lines, {file.stat().st_size / 1e6:,.0f} MB", file, *flags)


def limits(_: Path, folder: Path) -> None:
    endless = ["x" * 1_000_000] * 3000
    cases = {
        "posts.csv.zst": ["id,text\n", *["1,a short post\n" * 1000] * 10_001],
        "posts.txt.zst": ["a short post\n" * 1000] * 10_001,
        "posts.jsonl.zst": ['{"text": "a short post"}\n' * 1000] * 10_001,
        "posts.json.zst": ["[", *['{"text": "a post"},' * 1000] * 10_001, '"last"]'],
        "long.csv.zst": ["text\n", *endless],
        "long.txt.zst": endless,
        "long.jsonl.zst": ['{"text": "', *endless, '"}\n'],
        "deep.json": ["[" * 1_000_000],
        "posts.xml.zst": ["<posts>", *['<row Body="a short post" />\n' * 1000] * 10_001, "</posts>"],
        "long.xml.zst": ['<posts><row Body="', *endless, '" /></posts>'],
        "entities.xml": ['<?xml version="1.0"?><!DOCTYPE p [<!ENTITY a "aa">]><p><row Body="&a;" /></p>'],
    }
    for name, pieces in cases.items():
        convert(name, write(folder / name, pieces))
    with closing(sqlite3.connect(folder / "posts.db")) as database:
        database.execute(
            "CREATE TABLE posts AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) "
            "SELECT 'a post' AS text FROM n LIMIT 10001000"
        )
    convert("posts.db", folder / "posts.db")


if __name__ == "__main__":
    benchmarks = {"tables": tables, "dump": dump, "nested": nested, "limits": limits}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or benchmarks:
            benchmarks[name](Path(sys.argv[1]), Path(scratch))
