"""Each export holds the same two posts, in its format's own way, among rows that are no posts."""

from pathlib import Path

import polars as pl
import pytest

import ringtrue
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.platforms.catalogue import DECLARED, manual
from ringtrue.posts.platforms.messengers import from_meta, from_slack
from ringtrue.posts.platforms.networks import from_html

FIRST, SECOND = "Frost again\nin May", "Cover the beans"
# File -> its format, what it has (Authors, Times, a Reply, a Heading), and what is left out.
EXPORTS = {
    "twarc.csv": ("twarc-csv", "ATR", {"retweet": 1}),
    "twarc_encoded.csv": ("twarc-csv", "ATR", {"retweet": 1}),
    "rtweet.csv": ("CSV", "ATR", {"repost": 1}),
    "twitter.csv": ("CSV", "ATR", {"repost": 1}),
    "4cat.csv": ("4CAT", "AT", {"retweet": 1}),
    "4cat_bluesky.csv": ("4CAT for Bluesky", "ATR", {}),
    "4cat_telegram.csv": ("4CAT", "ATR", {"forwarded": 1}),
    "4cat_instagram.csv": ("4CAT", "AT", {}),
    "discourse.json": ("Discourse", "ATR", {"notice": 1}),
    "stack_exchange.xml": ("Stack Exchange", "ATRH", {"tag wiki": 1}),
    "zeeschuimer_gab.jsonl": ("Zeeschuimer, Gab", "AT", {}),
    "brandwatch.csv": ("Brandwatch", "ATR", {"repost": 1}),
    "apify.csv": ("Apify", "ATR", {}),
    "crowdtangle.csv": ("CrowdTangle", "AT", {}),
    "crowdtangle_instagram.csv": ("CrowdTangle for Instagram", "AT", {}),
    "content_library.csv": ("Meta Content Library", "AT", {"repost": 1}),
    "exportcomments.csv": ("ExportComments", "AT", {}),
    "madoc.csv": ("CSV", "ATR", {"repost": 1}),
    "reddit.csv": ("Reddit table", "ATRH", {}),
    "discord.csv": ("Discord table", "AT", {"notice": 1}),
    "qualtrics.csv": ("Qualtrics", "AT", {"header row": 2, "preview": 1}),
    "surveymonkey.csv": ("SurveyMonkey", "AT", {"header row": 1}),
    "turns.csv": ("Chat turns", "AT", {"system prompt": 1}),
    "x_v1.jsonl": ("X API v1.1", "ATR", {"retweet": 1, "notice": 1}),
    "x_posts.jsonl": ("X", "ATR", {"retweet": 1}),
    "tweets.js": ("X archive", "TR", {"retweet": 1}),
    "zeeschuimer_x.jsonl": ("Zeeschuimer, X web", "ATR", {"retweet": 1}),
    "zeeschuimer_tiktok.jsonl": ("Zeeschuimer, TikTok", "ATR", {}),
    "zeeschuimer_instagram.jsonl": ("Zeeschuimer, Instagram or Threads", "AT", {"no text": 1}),
    "mastodon.json": ("Mastodon", "ATR", {"repost": 1}),
    "4chan.json": ("4chan", "ATRH", {"no text": 1}),
    "moltbook.json": ("Moltbook", "ATRH", {}),
    "reddit_page.json": ("Reddit", "ATRH", {"more replies not loaded": 1}),
    "urs.json": ("Reddit", "ATRH", {}),
    "discord.json": ("Discord", "ATR", {"notice": 1}),
    "discord_api.json": ("Discord API", "ATR", {"notice": 1}),
    "slack.json": ("Slack", "ATR", {"notice": 1}),
    "messenger.json": ("Messenger", "AT", {"notice": 1}),
    "whatsapp_android.txt": ("WhatsApp", "AT", {"notice": 1, "attachment": 1, "deleted": 1}),
    "whatsapp_ios.txt": ("WhatsApp", "AT", {"notice": 1, "attachment": 1, "deleted": 1}),
    "openai.jsonl": ("OpenAI", "", {"failed request": 1, "refusal": 1}),
    "anthropic.jsonl": ("Anthropic", "", {"failed request": 1}),
    "gemini.jsonl": ("Gemini", "", {"failed request": 2, "filtered": 2}),
    "conversations.jsonl": ("ShareGPT or chat messages", "R", {"system prompt": 1}),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_format(export, name):
    format, has, dropped = EXPORTS[name]
    reading = read_posts(export(name), ReadOptions())
    first = FIRST.replace("\n", "\n\n") if "H" in has else FIRST
    assert reading.posts.select("text", "author", "time", "parent_text").to_dict(as_series=False) == {
        "text": [first, SECOND],
        "author": ["annlee", "bochen"] if "A" in has else [None, None],
        "time": ["2024-05-02T08:00:00Z", "2024-05-02T08:02:00Z"] if "T" in has else [None, None],
        "parent_text": [None, first if "R" in has else None],
    }
    assert reading.posts["parent_id"][0] is None
    record = reading.inputs[0]
    assert (record["format"], record["dropped"]) == (format, dropped)
    assert record["rows"] == 2 + sum(dropped.values())


def test_each_declaration_has_an_export_and_a_row_in_the_manual():
    tried = {format.removeprefix("Zeeschuimer, ") for format, _, _ in EXPORTS.values()}
    assert {each.name for each in DECLARED} <= tried
    page = (Path(__file__).parents[2] / "docs/inputs.md").read_text(encoding="utf-8")
    assert f"\n\n{manual()}\n\n" in page, "Paste what `python -m ringtrue.posts.platforms.catalogue` prints."


@pytest.mark.parametrize("name", ["x_v1.jsonl", "mastodon.json"])
def test_a_format_is_known_in_a_frame_of_objects_too(export, name):
    frame = (pl.read_json if name.endswith("json") else pl.read_ndjson)(export(name))
    columns = ["text", "author", "parent_text"]
    assert ringtrue.read(frame).select(columns).equals(ringtrue.read(export(name)).select(columns))


@pytest.mark.parametrize(
    "name", ["x_v1.jsonl", "slack.json", "twarc.csv", "whatsapp_ios.txt", "qualtrics.csv"]
)
def test_batches_change_nothing(export, monkeypatch, name):
    whole = ringtrue.read(export(name)).select("text", "author", "parent_text", "time")
    for module in ("scan", "delimited"):
        monkeypatch.setattr(f"ringtrue.posts.formats.{module}.BATCH_ROWS", 2)
    assert ringtrue.read(export(name)).select(whole.columns).equals(whole)


def test_flags_go_before_a_declaration_and_columns_keep_their_names(export):
    posts = ringtrue.read(export("moltbook.json"), text="content", author="none", event="submolt.name")
    assert posts.select("text", "author", "event").row(0) == ("in May", None, "yard")
    assert ringtrue.read(export("4chan.json"), text="com")["text"][0] == "in May"
    assert ringtrue.read(export("apify.csv"), where="uniqueId=bochen")["uniqueId"].to_list() == ["bochen"]
    assert ringtrue.read(export("rtweet.csv"), where="is_retweet=TRUE")["author"].to_list() == ["bochen"]
    path = "response.body.choices[0].message.content"
    assert ringtrue.read(export("openai.jsonl"), text=path, pair="custom_id").select(
        "text", "pair"
    ).rows() == [(FIRST, "r1")]
    path = export("zeeschuimer_instagram.jsonl")
    assert ringtrue.read(path, author="data.id", event="source_platform").select("author", "event").row(
        0
    ) == (
        "1700000000000000011",
        "instagram.com",
    )
    assert ringtrue.read(export("conversations.jsonl"))["source"].to_list() == ["user", "assistant"]


def test_a_path_into_a_conversation(export):
    path = export("conversations.jsonl")
    assert ringtrue.read(path, text="messages[].content")["text"].to_list() == [FIRST, SECOND]
    assert ringtrue.read(path, text="messages[-1].content")["text"].to_list() == [SECOND]


def test_statuses_that_pandas_saved_as_python_prints_them():
    account = "{'acct': 'ann', 'created_at': datetime.datetime(2020, 1, 1, tzinfo=tzutc())}"
    posts = ringtrue.read(pl.DataFrame({"content": ["<p>Frost</p>"], "account": [account]}))
    assert posts.select("text", "author").rows() == [("Frost", "ann")]


def test_a_threads_title_is_no_part_of_its_comments():
    thread = {"title": ["On frost"] * 3, "selftext": ["It is late."] * 3}
    for name in ("body", "comment_body"):
        assert ringtrue.read(pl.DataFrame({**thread, name: list("abc")}))["text"].to_list() == list("abc")


def test_a_row_of_totals_is_no_post(export, saved):
    path = saved("a.csv", export("apify.csv").read_text() + "Total,,,,\n")
    assert read_posts(path, ReadOptions()).inputs[0]["dropped"] == {"not a post": 1}


def test_parquet_that_nests_posts_is_read_as_json_is(tmp_path):
    turns = [{"from": "human", "value": FIRST}, {"from": "gpt", "value": SECOND}]
    thread = pl.DataFrame([{"text": FIRST, "replies": [{"text": SECOND}]}])
    for frame in (pl.DataFrame([{"conversations": turns}]), thread):
        frame.write_parquet(tmp_path / "a.parquet")
        posts = ringtrue.read(tmp_path / "a.parquet")
        assert posts.select("text", "parent_text").rows() == [(FIRST, None), (SECOND, FIRST)]
    assert "'replies[0].text' were not read" in read_posts(thread, ReadOptions()).inputs[0]["notes"][0]


def test_markup():
    link = '<a href="https://a.org/long"><span>https://</span><span>a.org/long</span></a>'
    tag = '<a href="https://b.org/tags/x">#<span>x</span></a> <a href="https://c.org">here</a>'
    assert (
        from_html(f"<p>1 &lt; 2 {link}</p><p>{tag}</p>")
        == "1 < 2 https://a.org/long\n\n#x here https://c.org"
    )
    slack = "<@U1> <!here> <#C1|yard> <https://a.org> <http://b.org|b.org> <https://c.org|map> &amp;lt;3"
    assert from_slack(slack, {"U1": "ann"}) == "@ann @here #yard https://a.org b.org map https://c.org &lt;3"
    assert [from_meta(text) for text in ("caf\xc3\xa9 \xf0\x9f\x8c\xb1", "café")] == ["café 🌱", "café"]
