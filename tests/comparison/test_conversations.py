import time

import networkx as nx
import numpy as np
import polars as pl
import pytest
from fixtures.societies import analysed, threads
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ringtrue.comparison.conversations.replies import _like_earlier, _like_others, style_matching
from ringtrue.comparison.questions import conversations
from ringtrue.stats.trees import NONE, Forest

REAL, OTHER = threads(), threads(seed=1)


def means(found, side="observed"):
    return dict(found["conversations"].filter(event="all").select("statistic", f"mean_{side}").rows())


def timed(posts):
    return posts.with_columns(time=pl.from_epoch(1_700_000_000 + pl.col("seconds")))


@given(st.lists(st.floats(0, 1, exclude_max=True), max_size=40), st.randoms())
def test_the_shapes_of_any_tree_equal_networkx(draws, random):
    names = random.sample(range(len(draws) + 1), len(draws) + 1)
    up, graph = np.full(len(names), NONE), nx.Graph()
    graph.add_nodes_from(names)
    for place, draw in enumerate(draws, start=1):
        up[names[place]] = names[int(draw * place)]
        graph.add_edge(names[place], up[names[place]])
    shapes = {name: own.item() for name, own in Forest.of(up).shapes(np.zeros(len(up), int)).items()}
    layers = list(nx.bfs_layers(graph, names[0]))
    virality = nx.average_shortest_path_length(graph) if draws else np.nan
    expected = {"size": len(graph), "depth": len(layers) - 1, "breadth": max(map(len, layers))}
    assert shapes == pytest.approx(expected | {"structural_virality": virality}, nan_ok=True)


def test_the_table_equals_networkx_and_where_nothing_differs_none_does():
    found = analysed(conversations, timed(REAL), timed(OTHER))
    replies = REAL.join(REAL.select(parent_id="id", to="author", then="seconds"), on="parent_id")
    graph = nx.DiGraph(replies.select("parent_id", "id").rows())
    trees = [graph.subgraph(each).to_undirected() for each in nx.weakly_connected_components(graph)]
    people = nx.DiGraph(replies.filter(pl.col("author") != pl.col("to")).select("author", "to").rows())
    expected = {
        "size": len(REAL) / 40,
        "structural_virality": np.mean(list(map(nx.average_shortest_path_length, trees))),
        "participants": REAL.group_by(pl.coalesce("root", "id"))
        .agg(pl.col("author").n_unique())["author"]
        .mean(),
        "replies_answered": np.mean([graph.out_degree(post) > 0 for post in replies["id"]]),
        "reciprocity": nx.reciprocity(people),
        "self_replies": (replies["author"] == replies["to"]).mean(),
        "reply_delay": np.log10(1 + (replies["seconds"] - replies["then"]).to_numpy()).mean(),
    }
    assert {name: means(found)[name] for name in expected} == pytest.approx(expected)
    assert found["verdict"]["outcome"] == "undecided" and "threads a side" in found["verdict"]["sentence"]
    assert found["conversation_drift"].filter(statistic="word_count", low=0)[
        "mean_observed"
    ].item() == pytest.approx(8)
    trees = found["conversation_trees"]
    assert trees["size"].to_list() == trees["depths"].str.split(" ").list.len().to_list() and len(trees) == 8


def test_threads_flattened_to_stars_are_different_also_at_like_size():
    found = analysed(conversations, REAL, OTHER.with_columns(parent_id="root"))
    depth = found["conversations"].filter(statistic="depth").row(0, named=True)
    assert found["verdict"]["outcome"] == depth["outcome"] == "different"
    assert depth["adjusted_difference_high"] < -2
    assert (
        means(found, "synthetic")["replies_answered"] == 0
        and means(found, "synthetic")["reply_delay"] is None
    )


def test_many_like_threads_are_equivalent_and_replayed_shapes_are_no_evidence():
    real = threads(1000, authors=120, largest=7)
    found = analysed(conversations, real, threads(1000, seed=1, authors=120, largest=7))
    assert found["verdict"]["outcome"] == "equivalent" and "no evidence" not in found["verdict"]["sentence"]
    replayed = REAL.with_columns(pl.col("text").str.reverse())
    for made in (replayed, replayed[:250]):
        assert analysed(conversations, REAL, made)["verdict"]["flags"] == "replayed"


@pytest.mark.parametrize("runs", [1, 3])
def test_reciprocity_does_not_differ_for_the_number_of_replies_or_of_runs(runs):
    made = pl.concat(threads(40, seed, 50).with_columns(run=seed) for seed in range(1, runs + 1))
    found = analysed(conversations, threads(240 if runs == 1 else 40, authors=50), made)
    row = found["conversations"].filter(statistic="reciprocity").row(0, named=True)
    assert abs(row["effect"]) < 0.2 and found["verdict"]["outcome"] == "undecided"
    assert (row["difference"] < -0.3) == (runs == 1)


def test_an_orphan_finds_no_parent_in_another_event_whose_ids_start_again():
    made = pl.concat(
        [
            OTHER.filter(pl.col("id") != "1-0").with_columns(event=pl.lit("a")),
            OTHER.with_columns(event=pl.lit("b")),
        ]
    )
    found = analysed(conversations, pl.concat(REAL.with_columns(event=pl.lit(name)) for name in "ab"), made)
    sizes = found["conversations"].filter(statistic="size", event="b")
    assert sizes["mean_synthetic"].item() == pytest.approx(len(OTHER) / 40) and "orphaned" in found["notes"]


def test_three_threads_cannot_pass():
    assert analysed(conversations, threads(3), threads(3, seed=1))["verdict"]["outcome"] == "untested"


def test_a_post_that_is_dropped_for_its_text_still_holds_its_thread():
    gone = pl.when(pl.int_range(pl.len()) % 3 == 1).then(pl.lit("[deleted]")).otherwise("text")
    real = REAL.filter(pl.len().over(pl.coalesce("root", "id")) > 3)
    found = analysed(conversations, real, real.with_columns(text=gone))
    for statistic in ("size", "depth", "structural_virality", "reciprocity"):
        assert means(found, "synthetic")[statistic] == pytest.approx(means(found)[statistic])


def test_broken_links_are_counted_by_name_and_make_no_thread():
    links = [("a", "gone"), ("b", "a"), ("c", "lost"), ("d", "e"), ("e", "d"), ("f", "1-0"), ("f", "1-1")]
    broken = pl.DataFrame(links, schema=["id", "parent_id"], orient="row").with_columns(
        text="a post " + pl.col("parent_id")
    )
    found = analysed(conversations, REAL, pl.concat([OTHER, broken], how="diagonal"))
    assert means(found, "synthetic")["size"] == pytest.approx(len(OTHER) / 40)
    for words in (
        "2 orphaned",
        "2 under an id that is used twice",
        "2 in or below a cycle",
    ):
        assert words in found["notes"]


def test_a_sample_of_replies_is_not_taken_for_small_threads():
    verdict = analysed(conversations, REAL, OTHER.sample(fraction=0.5, seed=0))["verdict"]
    assert verdict["outcome"] == "untested" and "orphaned" in verdict["sentence"]


def test_threads_that_were_watched_for_less_time_are_cut_to_a_common_age():
    def daily(posts, apart):
        start, step = pl.col("seconds") // 86_400, pl.col("seconds") % 86_400 // 60
        return posts.with_columns(seconds=apart * start + 86_400 * step)

    short = daily(OTHER, 600).filter(pl.col("seconds") < 6 * 86_400)
    found = analysed(conversations, timed(daily(REAL, 5 * 86_400)), timed(short))
    assert "cut at the age" in found["verdict"]["sentence"]
    assert means(found, "synthetic")["size"] == pytest.approx(means(found)["size"], abs=0.5)


def test_replies_across_groups_stand_beside_random_mixing():
    real = REAL.with_columns(party=pl.col("author").str.tail(1).cast(int) % 2)
    apart = real.with_columns(party=pl.coalesce("root", "id").str.tail(1).cast(int) % 2)
    row = analysed(conversations, real, apart, group="party")["conversations"].filter(
        statistic="cross_group_replies"
    )
    pairs = real.join(real.select(parent_id="id", other="party"), on="parent_id")
    own, other = pairs["party"].mean(), pairs["other"].mean()
    assert row.select("mean_observed", "mean_synthetic", "chance_observed", "outcome").row(
        0
    ) == pytest.approx(
        ((pairs["party"] != pairs["other"]).mean(), 0, own * (1 - other) + other * (1 - own), "different")
    )


def test_echo_and_style_matching_equal_their_definitions():
    rng = np.random.default_rng(0)
    vectors, thread, moment = (
        rng.random((30, 6)) * (rng.random((30, 6)) < 0.5),
        *rng.integers(4, size=(2, 30)),
    )
    earlier = (thread[:, None] == thread) & (moment[:, None] > moment)
    expected = [
        (vectors[own] @ vector).mean() if own.any() else np.nan
        for vector, own in zip(vectors, earlier, strict=True)
    ]
    assert _like_earlier(sparse.csr_array(vectors), thread, moment) == pytest.approx(expected, nan_ok=True)
    others = (thread[:, None] != thread) & (thread[:, None] % 2 == thread % 2)
    expected = [(vectors[own] @ vector).mean() for vector, own in zip(vectors, others, strict=True)]
    assert _like_others(sparse.csr_array(vectors), thread, thread % 2) == pytest.approx(expected)
    reply, parent = rng.random((2, 50, 3)) < 0.4
    raised = [own[other].mean() - own.mean() for own, other in zip(reply.T, parent.T, strict=True)]
    assert style_matching(reply, parent, np.zeros(50, int)).mean() == pytest.approx(np.mean(raised))


def test_a_small_vocabulary_is_no_echo_but_a_repeated_parent_is():
    def written(posts, vocabulary):
        words = np.random.default_rng(vocabulary).integers(vocabulary, size=(len(posts), 8))
        return posts.with_columns(text=pl.Series([" ".join(f"word{n}" for n in own) for own in words]))

    def echo(made):
        return analysed(conversations, written(REAL, 500), made)["conversations"].row(
            by_predicate=pl.col("statistic") == "echo", named=True
        )

    row = echo(uniform := written(REAL, 30))
    assert row["mean_synthetic"] > 5 * row["mean_observed"] and row["outcome"] != "different"
    assert row["chance_synthetic"] == pytest.approx(row["mean_synthetic"], abs=0.03)
    opening = uniform.with_columns(
        quoted=pl.col("parent_id").replace_strict(uniform["id"], uniform["text"], default="")
    )
    assert echo(opening.with_columns(text=pl.col("text") + " " + pl.col("quoted")))["outcome"] == "different"


def test_a_chain_of_100_000_replies_takes_no_recursion_and_little_time():
    n, started = 100_001, time.process_time()
    chain = pl.select(id=pl.int_range(1, n + 1)).with_columns(
        parent_id=pl.col("id").shift(), text=pl.lit("so it goes")
    )
    found = analysed(conversations, REAL, chain)
    assert (means(found, "synthetic")["depth"], means(found, "synthetic")["structural_virality"]) == (
        n - 1,
        (n + 1) / 3,
    )
    assert time.process_time() - started < 30
