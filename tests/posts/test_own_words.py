"""Deletion notices and retweets are not people's words."""

import polars as pl
import pytest

import ringtrue
from ringtrue.posts.joining.own_words import reasons
from ringtrue.posts.joining.reading import read_posts, read_real
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.options import ReadOptions

NOTICES = [
    "Account Deleted By User",
    "deleted by user deleted by user",
    "Deleted by author at 1/20/2017 2:37:06 PM",
    "[deleted by user]",
    "[ Removed by Reddit ]",
    "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
    "[Deleted]",
    "\\[removed\\]",
    "[flagged]",
    "*Permanently Deleted*",
    "(post deleted by author)",
    "&lt;message deleted&gt;",
    "<p>This comment has been removed by a blog administrator.</p>",
    "This Tweet was deleted by the Tweet author. Learn more",
    "This Post is from a suspended account. Learn more",
    "This content isn’t available right now",
    "plum otter ladder\n\n*This post was mass deleted and anonymized with [Redact](https://redact.dev)*",
    "[gelöscht]",
    "Комментарий удалён пользователем",
]
RETWEETS = [
    "RT @ann: hail",
    "rt @ann: hail",
    "RT @ann Hail today",
    "RT @ann@example.social\nhail",
    "RT “@ann: hail”",
]
OWN = [
    "It got deleted, what did it say?",
    "removed",
    "Removed by hand.",
    "deleted by user error, sorry",
    "Why was this comment removed by a moderator?",
    "Is this safe? Deleted by author at 1/20/2017 2:37:06 PM",
    "[deleted] is a bad name for a band",
    "None",
    "API error",
    "Service unavailable",
    "So true RT @ann: hail",
    "RT “@ann: hail” as if",
    "RT if you agree",
    "RT @ann if you agree",
    "ART @ the gallery: open now",
    "",
]


def sides(real, made, protocol="default", **options):
    options = ReadOptions.of(options, protocol)
    return read_sides(real, made, source=None, observed_value=None, options=options)


def talk(count):
    return [f"Remark number {number}." for number in range(count)]


def test_only_a_whole_notice_or_a_bare_copy_is_left_out():
    texts = NOTICES + RETWEETS + OWN
    found = reasons(pl.DataFrame({"text": texts}).with_columns(author=pl.lit(None, pl.String)))
    expected = dict.fromkeys(NOTICES, "deleted") | dict.fromkeys(RETWEETS, "retweet") | dict.fromkeys(OWN)
    assert dict(zip(texts, found, strict=True)) == expected


def test_they_are_counted_and_replies_keep_their_place():
    posts = pl.DataFrame(
        {
            "id": list("abcde"),
            "parent_id": [None, *"abcd"],
            "text": ["opens", "Deleted by user", "answers", "RT @ann: hail", "ends"],
        }
    )
    both = sides(posts, ["made"])
    assert both.inputs[0]["dropped"] == {"deleted": 1, "retweet": 1}
    assert both.observed.select("id", "parent_text", "thread").rows() == [
        ("a", None, "a"),
        ("c", None, "a"),
        ("e", "RT @ann: hail", "a"),
    ]
    assert both.links["up"].to_list() == [None, 0, 1, 2, 3] and not both.links["fault"].count()
    assert read_real(posts, ReadOptions()).posts["id"].to_list() == list("ace")
    # `convert` cannot know whose posts they are, and replies would lose their place.
    converted = ringtrue.read(posts, quiet=True)
    assert converted["parent_text"].to_list() == [None, "opens", None, "answers", "RT @ann: hail"]
    assert sides(converted, ["made"]).observed.equals(both.observed)


def test_the_account_of_all_who_left_is_nobody():
    texts = ["None", "Account Deleted By User", "None", *["deleted by user"] * 5]
    posts = pl.DataFrame({"text": texts, "author": ["ann", *["user7"] * 7], "parent_id": [None, *[0] * 7]})
    both = sides(posts.with_row_index("id"), ["made"])
    assert both.observed["author"].to_list() == both.links["author"].drop_nulls().to_list() == ["ann"]


@pytest.mark.parametrize("stock", ["API error", "Deleted by user", "RT @bot: buy now"])
@pytest.mark.parametrize("count", [30, 90])
def test_a_simulators_stock_post_stays(stock, count):
    real = talk(88) + ["deleted by user", "RT @ann: hail"] * 6
    both = sides(real, talk(100 - count) + [stock] * count)
    assert (both.observed.height, both.synthetic.height) == (88, 100)
    assert stock == "API error" or f"Kept {count} " in both.inputs[1]["notes"][0]


def test_real_posts_on_the_synthetic_side_lose_them_too():
    real = talk(88) + ["deleted by user", "RT @ann: hail"] * 6
    assert sides(real, real[:-2]).inputs[1]["dropped"] == {"deleted": 5, "retweet": 5}
    # Dealt by author, one side gets all the notices.
    dealt = pl.DataFrame({"text": talk(90) + ["deleted by user"] * 10, "author": ["a"] * 90 + ["b"] * 10})
    assert sides(talk(100), dealt).synthetic.height == 90


def test_a_simulators_share_of_a_post_is_no_post():
    assert sides(talk(9), ["hail", "RT @a: hail", "RT @a: snow"]).synthetic["text"].to_list() == [
        "hail",
        "RT @a: snow",
    ]


def test_one_table_of_both_sides():
    posts = pl.DataFrame(
        {"text": [*talk(9), *["post deleted"] * 4, "made"], "source": ["h"] * 10 + ["m"] * 4}
    )
    both = read_sides(posts, None, source="source", observed_value="h", options=ReadOptions())
    assert (both.observed.height, both.synthetic.height, both.inputs[0]["dropped"]) == (9, 4, {"deleted": 1})


def test_whoever_asks_for_retweets_gets_them():
    posts = pl.DataFrame({"text": ["RT @ann: hail", "snow"], "is_retweet": [True, False]})
    assert sides(posts, ["made"], where="is_retweet=true").observed["text"].to_list() == ["RT @ann: hail"]


def test_the_paper_protocol_keeps_them():
    posts = pl.DataFrame({"id": [1, 2], "parent_id": [None, 1], "text": ["deleted by user", "RT @ann: hail"]})
    both = sides(posts, posts, "paper")
    assert both.observed["parent_text"].to_list() == both.synthetic["parent_text"].to_list()
    assert both.observed["parent_text"].to_list() == [None, "deleted by user"]
    assert "Kept 1 deletion notice and 1 retweet" in both.inputs[0]["notes"][0]


@pytest.mark.parametrize(("protocol", "dropped"), [("default", {"deleted": 4}), ("paper", {})])
def test_an_audit_records_and_reports_them(protocol, dropped, tmp_path):
    real = talk(20) + ["Deleted by user"] * 4
    result = ringtrue.audit(
        real, talk(40)[20:], protocol=protocol, detector="quick", no_models=True, quiet=True
    )
    assert result.record["inputs"][0]["dropped"] == dropped
    assert result.counts.filter(side="observed", status="kept")["posts"][0] == 24 - sum(dropped.values())
    result.save(tmp_path)
    assert ("deleted: 4" in (tmp_path / "report.html").read_text(encoding="utf-8")) == bool(dropped)


def test_a_silence_is_no_post_and_is_counted():
    silences, words = ["", " ", '""', "“ ”", "[silence]", "(no response)"], ["None", "...", '"Hi"', "pass"]
    reading = read_posts(silences + words, ReadOptions())
    assert reading.posts["text"].to_list() == words and reading.inputs[0]["dropped"] == {"silence": 6}
    assert ringtrue.score(silences + words, no_models=True)["dropped"].to_list() == ["empty"] * 6 + [None] * 4


def test_a_silence_is_in_a_conversation_only_if_it_is_answered():
    posts = pl.DataFrame({"id": list("abcd"), "parent_id": [None, *"abb"], "text": ["", "Hi", '""', "Bye"]})
    assert ringtrue.read(posts)["id"].to_list() == list("abd")
    sides = read_sides(posts, ["Made"], source=None, observed_value=None, options=ReadOptions())
    assert sides.links["up"].to_list() == [None, 0, 1]
    assert sides.observed["its node"].to_list() == [0, 1, None, 2]
