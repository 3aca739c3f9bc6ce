import random

import polars as pl
import pytest

import ringtrue
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.options import ReadOptions


def threads(**columns):
    options = columns.pop("options", {})
    size = len(next(iter(columns.values())))
    posts = ringtrue.read(pl.DataFrame({"text": ["a post"] * size} | columns), quiet=True, **options)
    return posts["thread"].to_list() if "thread" in posts else None


@pytest.mark.parametrize("name", ["thread", "thread_id", "Conversation ID", "link_id"])
def test_a_usual_name_gives_the_thread_and_the_column_stays(name):
    posts = ringtrue.read(pl.DataFrame({"text": ["a", "b"], name: ["7", "8"]}), quiet=True)
    assert posts["thread"].to_list() == posts[name].to_list() == ["7", "8"]


def test_the_flag_names_any_column():
    assert threads(topic=["a", "b"], thread_id=["1", "1"], options={"thread": "topic"}) == ["a", "b"]


def test_none_turns_it_off_even_where_replies_would_give_it():
    assert (
        threads(id=["a", "b"], parent_id=[None, "a"], thread_id=["1", "1"], options={"thread": "none"})
        is None
    )


def test_it_follows_replies_to_a_root_a_missing_parent_or_a_named_thread():
    found = threads(
        id=["c", "b", "a", "x", "y", "m", "n"],
        parent_id=["b", "a", None, "gone", "x", None, "m"],
        thread_id=[None, None, None, None, None, "named", None],
    )
    assert found == ["a", "a", "a", "gone", "gone", "named", "named"]


def test_a_circle_and_a_long_chain_end():
    assert threads(id=["a", "b", "c"], parent_id=["b", "a", "c"]) == ["a", "a", "c"]
    ids = [f"p{number}" for number in range(100_000)]
    assert set(threads(id=ids, parent_id=[None, *ids[:-1]])) == {"p0"}


def test_a_rows_number_is_nobodys_parent():
    assert threads(parent_id=["2", "3", "9"]) is None


def test_synthetic_replies_to_a_real_post_are_in_its_thread():
    real = pl.DataFrame({"id": ["a", "b"], "parent_id": [None, "a"], "text": ["root", "reply"]})
    made = pl.DataFrame({"id": ["s", "t"], "parent_id": ["b", "s"], "text": ["one", "two"]})
    sides = read_sides(real, made, source=None, observed_value=None, options=ReadOptions())
    assert sides.synthetic["thread"].to_list() == ["a", "a"]


def test_a_simulation_keeps_the_threads(make_replies, server, tmp_path):
    replies = make_replies(2, 10).with_columns(thread_id="t" + pl.col("author"))
    options = {"n_replies": 1, "n_candidates": 1, "server": server.url, "quiet": True}
    result = ringtrue.simulate(replies, model="model", out=tmp_path / "out", **options)
    assert set(result.observed["thread"]) == set(result.candidates["thread"]) == {"tuser0", "tuser1"}


FILTERS = [
    {"where": "kept=yes"},
    {"exclude_author": "bot"},
    {"lexicon": ["bridge"]},
    {"since": "2024-01-02"},
    {"drop_duplicates": True},
]


def trees(seed, size=60):
    """Random chains of replies. Each of the filters leaves out the same posts, or all but one of those."""
    rng, rows = random.Random(seed), []
    for number in range(1, size + 1):
        parent = rng.randrange(max(number - 6, 1), number) if number > 1 and rng.random() < 0.85 else 0
        kept = ("yes", "ann", f"the bridge {seed} {number}", "2024-01-03")
        rows.append((number, parent, *(kept if rng.random() < 0.5 else ("no", "bot", "so", "2024-01-01"))))
    return pl.DataFrame(rows, ["id", "parent_id", "kept", "author", "text", "time"], orient="row")


@pytest.mark.parametrize("options", FILTERS, ids=str)
@pytest.mark.parametrize("files", ["one", "halves", "runs"])
def test_a_filter_moves_no_post_to_another_thread(options, files):
    for seed in range(3):
        posts = trees(seed)
        data = {"one": posts, "halves": [posts[:30], posts[30:]], "runs": [posts, trees(seed + 9)]}[files]
        whole, kept = ringtrue.read(data, quiet=True), ringtrue.read(data, quiet=True, **options)
        assert kept.height < whole.height and kept.columns == whole.columns
        assert set(kept.select("id", "thread").rows()) <= set(whole.select("id", "thread").rows())


def test_an_audit_has_whole_threads_and_whole_links():
    options = ReadOptions.of({"where": "kept=yes"})
    sides = read_sides(trees(0), trees(1), source=None, observed_value=None, options=options)
    for side, seed in ((sides.observed, 0), (sides.synthetic, 1)):
        whole = ringtrue.read(trees(seed), quiet=True).filter(kept="yes")
        assert side["thread"].to_list() == whole["thread"].to_list()
    assert sides.links.height == 120 and not sides.links["fault"].count()
