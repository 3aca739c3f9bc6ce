"""`community` and `stability`, beyond their trials."""

import networkx as nx
import numpy as np
import polars as pl
import pytest
import trials
from fixtures.threaded import POSTS

import ringtrue

REAL, MADE = POSTS[:2200], POSTS[2200:].filter(pl.col("thread") != POSTS["thread"][2199])
STEPS = pl.col("time").dt.epoch("s") // 1800


def audit(real, made, question="community", **options):
    with trials.only([question]):
        return ringtrue.audit(real, made, no_models=True, quiet=True, **options)


def untested(result):
    return set(result.community.filter(outcome="untested")["statistic"]) - {"group_assortativity"}


def test_the_table_holds_the_graph_that_the_manual_describes():
    made = MADE.filter(pl.col("thread").is_in(MADE["thread"].unique(maintain_order=True)[:18].implode()))
    replies = made.join(made, left_on="parent_id", right_on="id").select("author", "author_right")
    graph = nx.Graph((one, other) for one, other in replies.rows() if one != other)
    rows = {row["statistic"]: row for row in audit(REAL, made).community.to_dicts()}
    assert rows["clustering"]["posts"] == len(made)
    assert rows["clustering"]["synthetic"] == pytest.approx(nx.average_clustering(graph))
    assert rows["core_share"]["synthetic"] == len(nx.k_core(graph, 2)) / len(graph)
    assert rows["largest_thread_share"]["synthetic"] == made["thread"].unique_counts().max() / len(made)


CYCLES = {"daily_cycle", "opening_cycle", "weekly_cycle"}
BURSTS = {"burstiness", "personal_burstiness"}
RUSHED = pl.datetime(2025, 1, 1) + pl.duration(seconds=3 * pl.col("time").rank("ordinal"))


@pytest.mark.parametrize(
    ("real", "made", "lost"),
    [
        (REAL, MADE.with_columns(round=STEPS).drop("time"), CYCLES),
        (REAL, MADE.with_columns(time=RUSHED), CYCLES | BURSTS | {"late_share"}),
        (REAL, MADE.with_columns(time=RUSHED, round=STEPS), CYCLES),
        (REAL.with_columns(pl.col("time").dt.truncate("1d")), MADE, CYCLES | BURSTS),
        (
            REAL.with_columns(parent_id=pl.when(trials.dealing.IS_REPLY).then(trials.dealing.OPENING)),
            MADE,
            {"clustering", "core_share", "degree_assortativity", "weekly_cycle"},
        ),
    ],
    ids=["steps", "a computer's clock", "that clock and steps", "days", "flat"],
)
def test_what_the_data_cannot_give_is_untested_and_the_rest_runs(real, made, lost):
    result = audit(real, made)
    assert untested(result) == lost and result.verdicts["outcome"].item() == "undecided"


def test_authors_that_were_given_are_no_evidence():
    real = REAL.select("text", "author", "time", pair="id")
    assert audit(real, real.with_columns(pl.col("text").reverse())).verdicts["outcome"].item() == "untested"


def test_a_drift_is_named_with_its_step_and_a_straggler_voids_nothing():
    made = MADE.with_columns(round=pl.col("time").rank("ordinal")).drop("time")
    is_late = pl.col("round") > 0.7 * len(made)
    made = made.with_columns(
        text=pl.when(is_late).then(pl.col("text") + " #news #now").otherwise("text"),
        round=pl.col("round").replace(len(made), 999_999),
    )
    result = audit(REAL, made, "stability")
    rows = result.drift.filter(measure="hashtag_count")
    assert rows["synthetic"].round().to_list() == [0] * 7 + [2] * 3
    assert rows.select("shape", "since", "outcome").unique().rows() == [("break", 8, "unstable")]
    assert rows["start"][7] in result.verdicts["sentence"].item()
    periods = audit(REAL, made, "stability", period=3).counts.filter(side="synthetic", status="kept")
    assert np.ptp(periods.filter(pl.col("event") != "all")["posts"].to_numpy()) <= 3


def test_a_run_that_follows_its_real_events_does_not_drift():
    def with_events(posts):
        is_late = pl.col("time") > pl.col("time").median()
        return posts.with_columns(
            event=is_late, text=pl.when(is_late).then(pl.col("text") + " #vote").otherwise("text")
        )

    assert audit(with_events(REAL), with_events(MADE), "stability").verdicts["outcome"].item() == "not_shown"


def test_files_are_pooled_as_runs_and_the_odd_one_is_named(tmp_path):
    files = [tmp_path / f"town_seed{number}.csv" for number in range(4)]
    for number, file in enumerate(files):
        ending = " Let that sink in." if number == 2 else ""
        MADE[number::4].select("author", pl.col("text") + ending).write_csv(file)
    result = audit(REAL, files, "stability", as_runs=True)
    assert result.verdicts.select("source", "outcome", "reason").row(0) == ("town", "unstable", "run")
    assert set(result.runs.filter(outcome="unstable")["run"]) == {"town_seed2"}
    with pytest.raises(ringtrue.InputError, match="two or more"):
        audit(REAL, files[0], as_runs=True)


def test_since_and_until_take_steps():
    made = MADE.select("text", round=pl.int_range(pl.len()))
    assert ringtrue.read(made, since=9, until="step 100", quiet=True)["step"].to_list() == list(
        map(str, range(9, 101))
    )
    assert audit(REAL, made, "stability", until=49).counts["posts"].to_list() == [len(REAL), 50]
    with pytest.raises(ringtrue.InputError, match="no steps"):
        ringtrue.read(REAL, since=2016, quiet=True)


def test_a_change_that_mends_the_community_is_closer_and_no_picture_names_anyone(tmp_path):
    loud = MADE.with_columns(
        author=pl.when(pl.int_range(pl.len()) % 4 > 0).then(pl.lit("loud")).otherwise("author")
    )
    result = ringtrue.audit(
        REAL[:900], {"loud": loud, "fair": MADE}, against="loud", no_models=True, no_examples=True, quiet=True
    )
    assert result.changes.filter(statistic="community: activity_gini")["outcome"].item() == "closer"
    result.save(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "[withheld]" not in page and not any(f"writer{number}" in page for number in range(10))
    for name in ("networks", "activity", "daily-cycle", "stability"):
        assert len(list(tmp_path.glob(f"figures/{name}-?-*.pdf"))) == 2


def test_the_smallest_run_is_read_and_a_tiny_one_hides_nothing():
    runs = [MADE.with_columns(run=number) for number in range(4)]
    alone = MADE[:150].with_columns(run=4, author=pl.lit("loud"))
    verdict = audit(REAL, pl.concat([*runs, alone, MADE[:23].with_columns(run=5)])).verdicts
    assert verdict["outcome"].item() == "different" and "run 4" in verdict["sentence"].item()


def test_posts_that_all_come_at_three_are_no_bare_dates():
    made = MADE.with_columns(pl.col("time").dt.truncate("1d") + pl.duration(hours=3))
    assert audit(REAL, made).community.filter(statistic="daily_cycle")["outcome"].item() == "different"


def test_a_simulation_cannot_pass_by_leaving_out_its_replies_or_its_times():
    real = POSTS.drop("parent_text")
    real = pl.concat(
        real.with_columns(
            pl.col("id", "parent_id", "thread") + f"-{copy}", pl.col("time") + pl.duration(days=70 * copy)
        )
        for copy in range(2)
    )
    outcomes = [
        audit(real, made).verdicts["outcome"].item()
        for made in (real[:600], real[:600].drop("parent_id"), real[:600].with_columns(pl.col("time").min()))
    ]
    assert outcomes == ["equivalent", "undecided", "undecided"]


def test_a_run_without_times_is_still_compared_with_the_others():
    made = MADE.with_columns(run=pl.int_range(pl.len()) % 4)
    made = made.with_columns(
        time=pl.when(pl.col("run") > 0).then("time"),
        text=pl.when(run=0).then(pl.lit("Error: the request timed out")).otherwise("text"),
    )
    assert set(audit(REAL, made, "stability").runs.filter(outcome="unstable")["run"]) == {"0"}


def test_a_long_episode_is_one_that_began_and_ended():
    place = pl.col("time").rank("ordinal") / pl.len()
    made = MADE.with_columns(
        text=pl.when(place.is_between(0.2, 0.8)).then(pl.col("text") + " #a #b").otherwise("text")
    )
    rows = audit(REAL, made, "stability").drift.filter(measure="hashtag_count")
    assert rows.select("shape", "since").unique().rows() == [("episode", 3)]
