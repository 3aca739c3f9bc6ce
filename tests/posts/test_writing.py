import gzip
import json
import random
from datetime import datetime

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ringtrue import InputError, read
from ringtrue.core.schema import POST_SCHEMA
from ringtrue.posts.writing import write_table

FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "csv.gz", "jsonl.zst", "tsv.bz2"]
AWKWARD = [
    "NA",
    "null",
    "text",
    "-1",
    "1.0",
    "007",
    "=1+1",
    '"',
    ",",
    ";",
    "\t",
    "\r",
    "\n",
    "\0",
    "\ufeff",
    " ",
    "\\",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=4).map("".join)
labels = texts.map(lambda text: pl.Series([text]).str.strip_chars()[0])
# At the start of a line, that mark is where two files were joined.
labels = labels.filter(lambda text: text and not text.startswith("\ufeff"))
moments = st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1)).map(
    lambda time: f"{time:%Y-%m-%dT%H:%M:%SZ}"
)
rows = st.fixed_dictionaries(
    {
        **dict.fromkeys(["author", "pair", "event", "source"], st.none() | labels),
        "id": labels,
        "text": texts,
        "parent_id": st.none() | st.just("elsewhere"),
        "parent_text": st.none() | texts.filter(bool),
        "time": st.none() | moments,
        "user": st.none() | texts.filter(bool),
    }
)


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=20)
@given(st.lists(rows, min_size=1, max_size=5))
@example([{"id": "1", "text": text} for text in AWKWARD])
def test_any_posts_table_survives(tmp_path, suffix, rows):
    posts = pl.DataFrame(rows, schema={**POST_SCHEMA, "user": pl.String})
    write_table(posts, tmp_path / f"posts.{suffix}")
    assert read(tmp_path / f"posts.{suffix}", quiet=True).to_dicts() == posts.to_dicts()


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_empty_table_survives(tmp_path, suffix):
    write_table(pl.LazyFrame(schema=POST_SCHEMA), tmp_path / f"posts.{suffix}")
    assert read(tmp_path / f"posts.{suffix}").schema == POST_SCHEMA


def damaged(content, chance):
    start = chance.randrange(len(content))
    end = start + chance.choice([0, 1, 1, 4, 40, len(content)])
    patch = chance.choice([b"", chance.randbytes(end - start)[:8], b'"', b"\0", b"\n", b"[", content[:30]])
    return content[:start] + patch + content[end:]


EXPORTS = [
    *("reddit_comments.jsonl", "x_pages.jsonl", "jetstream.jsonl", "bluesky_feed.json", "telegram.json"),
    *("youtube.json", "convokit/utterances.jsonl", "chat_results.json", "oasis.db", "ysocial.db"),
]


@pytest.mark.parametrize("name", [*EXPORTS, *(f"posts.{suffix}" for suffix in [*FORMATS, "xlsx"])])
def test_damage_raises_only_input_errors(export, tmp_path, name):
    path = export(name) if name in EXPORTS else tmp_path / name
    if name not in EXPORTS:
        posts = read(export("reddit_comments.jsonl"))
        posts.write_excel(path) if name.endswith("xlsx") else write_table(posts, path)
    content, chance, refused = path.read_bytes(), random.Random(name), 0
    copy = tmp_path / f"damaged-{path.name}"
    for _ in range(40):
        copy.write_bytes(damaged(content, chance))
        try:
            assert read(copy, quiet=True).dtypes.count(pl.String) >= len(POST_SCHEMA)
        except InputError as error:
            assert copy.name in str(error)
            refused += 1
    assert refused


def mistyped(value, chance):
    """A copy of a JSON value with one part, at any depth, of another type."""
    if isinstance(value, dict | list) and value and chance.random() < 0.85:
        copy = value.copy()
        part = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy[part] = mistyped(value[part], chance)
        return copy
    return chance.choice([None, True, -7, 1e300, 10**30, "", [], [[]], {}, {"text": []}])


@pytest.mark.parametrize("name", EXPORTS[:-2])
def test_fields_of_another_type_raise_only_input_errors(export, saved, name):
    text, chance, refused = export(name).read_text(encoding="utf-8"), random.Random(name), 0
    value = list(map(json.loads, text.splitlines())) if name.endswith("l") else json.loads(text)
    for _ in range(40):
        try:
            read(saved("mistyped.json", json.dumps(mistyped(value, chance))), quiet=True)
        except InputError:
            refused += 1
    assert 0 < refused < 40


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_rerun_replaces_our_table_but_never_an_input(tmp_path, suffix):
    out = tmp_path / f"posts.{suffix}"
    read(["first"], out=out)
    read(["second"], out=out)
    with pytest.raises(InputError, match="also an input"):
        read(out, out=out)
    assert read(out)["text"].to_list() == ["second"] and list(tmp_path.iterdir()) == [out]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.csv", b"id,text\n1,mine\n"),
        ("mine.csv.gz", gzip.compress(b"id,text\n")),
        ("mine.json", b'{\n"id": 1}'),
        ("mine.jsonl", b"\xff\xfe"),
        ("mine.parquet", b"notes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_someone_else_s_file_is_left_alone(saved, name, content):
    with pytest.raises(InputError, match="exists and is not a table that this command writes"):
        read(["a post"], out=saved(name, content))
    assert saved("unused", "").with_name(name).read_bytes() == content
