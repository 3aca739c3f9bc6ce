"""Runs and steps as roles, and ids that count within their file and run."""

import numpy as np
import polars as pl
import pytest

from ringtrue import InputError, read
from ringtrue.posts.joining.reading import read_posts, read_request
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.request import Request

SIZE = 24


def society(seed, size=SIZE):
    """Posts numbered from 1, in threads numbered from 1. Some replies have lost their parent."""
    rng, rows = np.random.default_rng(seed), []
    for id in range(1, size + 1):
        parent = rows[rng.integers(len(rows))] if rows and rng.random() < 0.7 else None
        thread = parent["thread_id"] if parent else 1 + max((row["thread_id"] for row in rows), default=0)
        text = f"post {id} of society {seed}"
        row = {"id": id, "parent_id": parent and parent["id"], "thread_id": thread, "text": text}
        rows.append(row | {"author": f"agent{rng.integers(5)}", "round": id // 3})
    return pl.DataFrame(rows).filter(pl.Series(rng.random(size) > 0.1) | (pl.col("id") == 1))


def runs(name="run_id", seeds=(1, 2, 3, 4)):
    return pl.concat(society(seed).with_columns(pl.lit(seed).alias(name)) for seed in seeds)


def sides(real, made, **options):
    return read_sides(real, made, source=None, observed_value=None, options=ReadOptions.of(options))


def reading(posts, **options):
    return read_posts(posts, ReadOptions.of(options))


def origins(posts, column="text"):
    return posts[column].str.extract(r"society (\d+)")


@pytest.mark.parametrize("name", ["run", "Run ID", "run_id", "runId", "SEED", "replicate"])
def test_a_usual_name_gives_the_run_on_both_sides(name):
    both = sides(runs(name), runs(name))
    for posts, record in zip((both.observed, both.synthetic), both.inputs, strict=True):
        assert posts["run"].equals(origins(posts))
        assert record["columns"]["run"] == name


def test_the_flag_names_any_column_or_none():
    posts = runs("world").with_columns(run=pl.lit("pilot"))
    assert reading(posts, run="world").posts.select("run", "original_run").row(0) == ("1", "pilot")
    assert "run" not in sides(["real"], posts, run="none").synthetic
    with pytest.raises(InputError, match="no column 'batch' for --run"):
        reading(posts, run="batch")


def test_a_run_keeps_its_own_name_and_filters_by_either():
    for column in ("seed", "run"):
        posts = reading(runs("seed"), where=f"{column}=2").posts
        assert set(posts["seed"]) == set(posts["run"]) == set(origins(posts)) == {"2"}


@pytest.mark.parametrize(
    ("seed", "doubt"),
    [
        (pl.col("id") * 7919, "differs for nearly every post"),
        (pl.col("parent_id").is_null(), "only says yes or no"),
        (pl.format("Write about tax {}", pl.col("id") % 2), "holds words"),
        ((pl.col("id") < 4).cast(pl.Int8), "as a flag does"),
        (pl.col("author").str.tail(1), "each author has their own"),
        (pl.col("id") % 3, "than the posts that they answer"),
    ],
)
def test_a_seed_that_is_no_run_is_named_and_left(seed, doubt):
    found = reading(society(0, 100).with_columns(seed=seed))
    assert "run" not in found.posts and doubt in " ".join(found.inputs[0]["notes"])


def test_seeds_of_one_message_are_runs_to_an_audit_and_a_pool_to_a_selection():
    pool = pl.DataFrame([{"text": f"{n} {s}", "pair": n, "seed": s} for n in range(10) for s in (11, 12, 13)])
    assert sides(["real"], pool).synthetic["run"].n_unique() == 3
    assert "run" not in read(pool, quiet=True)
    assert (
        "run" not in read_request(pool.rename({"seed": "run_id"}), Request(ReadOptions(), is_pool=True)).posts
    )


@pytest.mark.parametrize(
    ("name", "options"), [("round", {}), ("Step", {}), ("tick", {}), ("time", {}), ("t", {"time": "t"})]
)
def test_steps_reach_both_sides_and_the_links_of_rows_that_a_filter_left_out(name, options):
    posts = society(0).rename({"round": name})
    both = sides(posts, posts, exclude_author="agent1", **options)
    kept = posts.filter(pl.col("author") != "agent1")[name].cast(pl.String).to_list()
    assert both.observed["step"].to_list() == both.synthetic["step"].to_list() == kept
    assert sorted(both.links["step"].cast(pl.Int64)) == sorted(2 * posts[name].to_list())
    assert not both.synthetic["time"].count()


def test_a_clock_and_steps_are_both_kept_or_both_turned_off():
    posts = society(0).with_columns(time=pl.lit("2024-05-02 08:00"))
    assert sides(["real"], posts).synthetic.select("time", "step").row(0) == ("2024-05-02T08:00:00Z", "0")
    assert "step" not in sides(["real"], posts.rename({"round": "step"}), time="none").synthetic
    assert "step" not in sides(["real"], posts.with_columns(step=pl.lit("plan")).drop("round")).synthetic
    assert set(reading(posts, time="round", where="round=2").posts["step"]) == {"2"}


def test_one_time_column_may_hold_dates_for_people_and_steps_for_agents():
    posts = pl.DataFrame(
        {"text": list("abcd"), "source": list("hhmm"), "time": ["2024-05-02"] * 2 + ["0", "3"]}
    )
    both = read_sides(posts, None, source="source", observed_value="h", options=ReadOptions())
    assert (both.observed["time"].count(), both.synthetic["step"].to_list()) == (2, ["0", "3"])


def shape(both, posts):
    """All that an audit learns of runs, threads and replies, without the names."""
    first = {
        name: pl.when(pl.col(name).is_not_null()).then(pl.int_range(pl.len()).min().over(name))
        for name in ("run", "thread")
    }
    links = both.links[posts["its node"].to_list()].select("up", "fault", linked_step="step")
    return posts.select("step", **first, answers=pl.col("parent_text").is_not_null()).hstack(links)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("pseudonymise", [False, True])
@pytest.mark.parametrize("has_threads", [False, True])
@pytest.mark.parametrize("layout", ["column", "files", "files of runs"])
def test_a_converted_table_is_read_as_its_originals_are(tmp_path, layout, has_threads, pseudonymise, seed):
    seeds = range(4 * seed + 1, 4 * seed + 5)
    tables = {
        "column": [runs(seeds=seeds)],
        "files": [society(each, SIZE + 9 * (each % 4)) for each in seeds],
        "files of runs": [
            runs(seeds=half).with_columns(pl.col("run_id") % 2) for half in (seeds[:2], seeds[2:])
        ],
    }[layout]
    files = [tmp_path / f"{number}.csv" for number in range(len(tables))]
    for table, file in zip(tables, files, strict=True):
        table.drop([] if has_threads else "thread_id").write_csv(file)
    names = {"pseudonymise": True, "key": tmp_path / "key"} if pseudonymise else {}
    read(files, out=tmp_path / "all.csv", quiet=True, **names)

    given, converted = (sides(["real"], {"made": data}) for data in (files, tmp_path / "all.csv"))
    assert shape(converted, converted.synthetic).equals(shape(given, given.synthetic))
    for posts in (given.synthetic, converted.synthetic):
        posts = posts.with_columns(origin=origins(posts))
        assert posts.select("run", "origin").n_unique() == posts["run"].n_unique() == 4
        assert posts.select("thread", "origin").n_unique() == posts["thread"].n_unique()
        assert (origins(posts, "parent_text") == posts["origin"]).all()


@pytest.mark.parametrize("columns", [[], ["thread_id"], ["id", "parent_id"]])
def test_real_files_that_start_again_share_no_thread_or_parent(columns):
    tables = [society(1, 8).drop(columns), society(2, 200).drop(columns).with_columns(likes=0)]
    both = sides(tables, ["made"])
    posts = both.observed.with_columns(origin=origins(both.observed))
    for name in ("thread", "parent_id"):
        known = posts.drop_nulls(name)
        assert known.select(name, "origin").n_unique() == known[name].n_unique()


def test_a_lost_parent_is_not_found_in_a_larger_file():
    small = pl.DataFrame({"id": [1, 2], "parent_id": [None, 70], "text": ["opens", "answers"]})
    assert sides([small, society(2, 200)], ["made"]).links["fault"][1] == "orphan"


@pytest.mark.parametrize("seeds", [(1,), (1, 2)])
def test_an_export_in_two_files_joins_on_either_side(seeds):
    whole = runs(seeds=seeds).drop("run_id" if len(seeds) == 1 else [])
    halves = [whole.filter(pl.col("parent_id").is_null() == opens) for opens in (True, False)]
    split, joined = sides(halves, {"made": halves}), sides(whole, whole).observed
    for posts in (split.observed, split.synthetic):
        assert sorted(posts.select("text", "parent_text", "thread").rows()) == sorted(
            joined.select("text", "parent_text", "thread").rows()
        )
        assert (posts["run"].n_unique() if "run" in posts else 1) == len(seeds)


def test_posts_and_comments_that_are_each_numbered_from_one_share_their_threads():
    posts = pl.DataFrame({"id": [1, 2], "thread_id": [1, 2], "text": ["a", "b"], "views": [5, 6]})
    comments = pl.DataFrame({"id": [1, 2, 3], "thread_id": [1, 1, 2], "text": ["c", "d", "e"]})
    joined = read([posts, comments], quiet=True)
    assert joined["thread"].to_list() == ["1", "2", "1", "1", "2"] and "run" not in joined


def test_runs_that_answer_real_posts_stay_in_their_threads():
    real = pl.DataFrame({"id": [901, 902], "parent_id": [None, 901], "text": ["root", "reply"]})
    run = pl.DataFrame({"id": [1, 2, 3], "parent_id": [902, 1, None], "text": list("abc")})
    made = sides(real, pl.concat(run.with_columns(run=number) for number in (1, 2))).synthetic
    assert made["thread"].to_list() == ["901", "901", "1:3", "901", "901", "2:3"]


def test_a_y_social_row_that_a_comma_shifted_is_mended(saved):
    path = saved(
        "post.csv",
        "id,tweet,post_img,user_id,comment_to,thread_id,round,news_id,shared_from,image_id\n"
        "1,Ink,cat.png,11,-1,1,23,,-1,\n2,Wake up, all of you,,12,1,1,26,,-1\n"
        "3,No, no, no,,13,2,1,29,\n",
    )
    found = reading(path)
    assert found.posts.select("text", "author", "parent_id", "step", "thread").rows() == [
        ("Ink", "11", None, "23", "1"),
        ("Wake up, all of you", "12", "1", "26", "1"),
        ("No, no, no", "13", "2", "29", "1"),
    ]
    assert "Mended 2 rows" in " ".join(found.inputs[0]["notes"])
