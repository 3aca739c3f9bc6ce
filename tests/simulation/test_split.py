import polars as pl
import pytest

import ringtrue
from ringtrue.simulation.recipe import ReplyIndex
from ringtrue.simulation.settings import SimulateSettings
from ringtrue.simulation.split import Reply, choose_split


def split(frame, **settings):
    return chosen(frame, **settings).split


def chosen(frame, **settings):
    return choose_split(ringtrue.read(frame, quiet=True), SimulateSettings(**{"model": "any"} | settings))


def ids(replies):
    return [reply.id for reply in replies]


def training_ids(divided):
    return {reply.id for own in divided.training.values() for reply in own}


def test_each_author_is_split_80_20(replies):
    divided = split(replies)
    assert [len(own) for own in divided.training.values()] == [16, 16, 16]
    assert [reply.author for reply in divided.messages] == sorted(["user0", "user1", "user2"] * 4)
    assert not training_ids(divided) & set(ids(divided.messages))


def test_only_the_seed_changes_the_split(replies):
    divided = split(replies)
    other = split(replies.reverse(), model="other", recipe="persona+finetune", n_candidates=3)
    assert (other.messages, other.training) == (divided.messages, divided.training)
    assert split(replies, seed=1).messages != divided.messages
    assert set(split(replies, n_authors=2, n_replies=2).messages) < set(divided.messages)


def test_a_split_by_time_tests_on_the_latest_replies(replies):
    divided = split(replies.sample(fraction=1, shuffle=True, seed=0), split="time")
    assert {reply.id.partition("-")[2] for reply in divided.messages} == {"16", "17", "18", "19"}


def test_a_split_by_thread_keeps_threads_whole_and_any_split_states_its_overlap(replies):
    threaded = replies.with_columns(thread_id=pl.int_range(pl.len()) % 10)
    divided = split(threaded, split="thread")
    tested = {reply.thread for reply in divided.messages}
    assert len(tested) == 2 and len(divided.messages) == 12
    assert not tested & {reply.thread for own in divided.training.values() for reply in own}
    assert divided.counts["sharing_thread"] == 0
    assert split(threaded, split="time").counts["sharing_author_and_thread"] == 12
    with pytest.raises(ringtrue.InputError, match="--split thread needs"):
        split(replies.drop("parent_id"), split="thread")


@pytest.mark.parametrize("seed", range(5))
def test_by_default_no_test_message_continues_a_thread_that_the_model_has_seen(make_replies, seed):
    threaded = make_replies(6, 30).with_columns(thread_id=pl.int_range(pl.len()) % 23)
    default = chosen(threaded, seed=seed)
    assert default.how == "thread" and default.split.counts["sharing_thread"] == 0
    assert default.split.messages == split(threaded, split="thread", seed=seed).messages
    paper = chosen(threaded, seed=seed, protocol="paper")
    assert paper.split.messages == split(threaded, split="random", seed=seed).messages
    assert "100% of the test messages share a thread" in " ".join(paper.describe())


ROW = pl.int_range(pl.len())


@pytest.mark.parametrize(
    ("thread", "reason"),
    [
        (pl.lit("[deleted]"), "none has a thread"),
        (pl.when(ROW % 2 == 0).then(ROW % 40), "only 50% have a thread"),
        (pl.lit("all"), "no test message"),
        (ROW % 3, "only one thread to test on"),
        (pl.when(ROW % 50 == 0).then(ROW).otherwise(-5), "only 2% of the replies to test on"),
        (pl.col("author"), "100% of the test messages without a reply to learn from"),
    ],
)
def test_where_threads_do_not_allow_it_the_split_is_random_and_says_why(make_replies, thread, reason):
    threaded = make_replies(20, 10).with_columns(thread_id=thread)
    default = chosen(threaded)
    assert default.how == "random" and reason in default.reason
    assert default.split.messages == split(threaded, split="random").messages


def test_too_few_test_threads_for_an_interval_are_named(replies):
    default = chosen(replies.with_columns(thread_id=ROW % 10))
    assert default.how == "thread" and "only 2 threads" in " ".join(default.describe())


def test_a_given_split_follows_the_training_column(replies):
    divided = split(
        replies.with_columns(training=(~pl.col("id").str.ends_with("-3")).cast(int)), split="given"
    )
    assert ids(divided.messages) == ["r0-3", "r1-3", "r2-3"]


SECRET = "one two three four five six seven eight nine ten"


@pytest.mark.parametrize(
    "change",
    [
        {"parent_id": "p0-19"},
        {"parent_text": "The TEST parent!"},
        {"parent_id": "r0-19"},
        {"parent_text": SECRET},
        {"text": SECRET.title()},
        {"text": f"You said: {SECRET[4:]}. Wrong."},
    ],
)
def test_a_reply_that_would_give_a_test_reply_away_is_withheld(replies, change):
    rows = {row["id"]: row for row in replies.to_dicts()}
    rows["r0-19"] |= {"text": SECRET, "parent_text": "the test parent"}
    rows["r1-0"] |= change
    divided = split(pl.DataFrame(list(rows.values())), split="time", n_replies=1)
    assert "r1-0" not in training_ids(divided)
    assert divided.counts["withheld"] == 1


def test_a_signature_does_not_count_as_a_quotation(replies):
    signed = replies.with_columns(pl.col("text") + " Sent from " + SECRET)
    assert split(signed).counts["training"] >= 40


def test_a_test_reply_is_never_the_message(replies):
    threaded = replies.with_columns(pl.col("parent_id").replace("p1-19", "r0-19"))
    divided = split(threaded, split="time")
    assert "r1-19" not in ids(divided.messages) and divided.counts["answers_test_reply"] == 1


def test_unusable_and_repeated_rows_are_counted(replies):
    extra = replies.head(4).with_columns(
        text=pl.Series(["[deleted]", "fine", "fine", replies["text"][3]]),
        parent_text=pl.Series(["x", None, "x", replies["parent_text"][3]]),
    )
    divided = split(pl.concat([replies, extra]))
    assert (divided.counts["incomplete"], divided.counts["repeated"]) == (2, 1)
    assert divided.posts["pair"].n_unique() == divided.posts.height == 61


@pytest.mark.parametrize(
    ("dropped", "settings", "advice"),
    [
        (["author"], {}, "--author"),
        (["parent_text", "parent_id"], {}, "--parent"),
        (["time"], {"split": "time"}, "--time"),
        ([], {"split": "given"}, "named training"),
    ],
)
def test_a_missing_column_is_named(replies, dropped, settings, advice):
    with pytest.raises(ringtrue.InputError, match=advice):
        split(replies.drop(dropped), **settings)


def test_too_few_replies(make_replies):
    with pytest.raises(ringtrue.InputError, match="the most is 4"):
        split(make_replies(each=4))


def as_replies(*texts):
    return [Reply(text, text, "a", text, None, "parent", None, None, None) for text in texts]


def test_retrieval_ranks_by_bm25_and_needs_a_shared_word():
    known = as_replies(
        "disk full", "the sky is blue", "disk printer", "disk one two", "disk a1 b2 c3 d4", "printer"
    )
    index = ReplyIndex(known)
    # `printer` is in two replies and `disk` in four; among equals, the shorter reply wins.
    assert ids(index.search("Printer or disk?", set())) == ["disk printer", "printer", "disk full"]
    assert ids(index.search("printer", {known[5]})) == ["disk printer"]
    assert index.search("is the moon up", set()) == []
    assert (
        ReplyIndex(as_replies("🙂", "?")).search("anything", set())
        == ReplyIndex([]).search("disk", set())
        == []
    )
