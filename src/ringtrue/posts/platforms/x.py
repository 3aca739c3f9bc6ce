"""Tweets, as X's APIs, its archive, its web pages and other people's tools save them."""

from collections.abc import Iterator, Mapping
from typing import Any

from ringtrue.posts.names import SKIP, Row
from ringtrue.posts.platforms.declaration import YES, Coded, Declared, Drop

# The API has a second set of names, which say "post" for "tweet".
_V2_FIELDS = {
    *("edit_history_tweet_ids", "referenced_tweets", "note_tweet", "public_metrics", "__twarc"),
    *("edit_history_post_ids", "referenced_posts", "note_post"),
}


def _is_v2(record: dict[str, Any]) -> bool:
    if "data" not in record:
        return _is_tweet(record)
    data = record["data"]
    first = data[0] if isinstance(data, list) and data else data
    meta = record.get("meta")
    is_page = (
        "includes" in record or "__twarc" in record or (isinstance(meta, dict) and "result_count" in meta)
    )
    return isinstance(first, dict) and "text" in first and (is_page or _is_tweet(first))


def _is_tweet(record: dict[str, Any]) -> bool:
    has_own = not _V2_FIELDS.isdisjoint(record) or {"author_id", "conversation_id"} <= record.keys()
    is_table = "referenced_tweets.retweeted.id" in record or isinstance(record.get("referenced_tweets"), str)
    return has_own and {"id", "text"} <= record.keys() and not is_table


def _v2_posts(record: dict[str, Any]) -> Iterator[Row]:
    """Of a page (`data`, `includes`), or of a tweet that twarc flattened."""
    if "text" in record:
        yield _v2_post(record, {}, {})
    elif "data" in record or not ("meta" in record or "errors" in record):  # a page may have no results
        data, includes = record["data"], record.get("includes") or {}
        users = {user["id"]: user for user in includes.get("users", ())}
        tweets = {tweet["id"]: tweet for tweet in includes.get("tweets") or includes.get("posts") or ()}
        yield from (_v2_post(tweet, users, tweets) for tweet in (data if isinstance(data, list) else [data]))


def _v2_post(tweet: dict[str, Any], users: Mapping[str, Any], tweets: Mapping[str, Any]) -> Row:
    listed = tweet.get("referenced_tweets") or tweet.get("referenced_posts")
    references = {reference["type"]: reference for reference in listed or ()}
    # Without that field, which a query must ask for, only the text tells a retweet.
    is_unasked = "referenced_tweets" not in tweet and "referenced_posts" not in tweet
    if references.keys() & {"retweeted", "reposted"} or (is_unasked and tweet["text"].startswith("RT @")):
        return {SKIP: "retweet", "id": tweet["id"]}
    parent = references.get("replied_to")
    author = tweet.get("author") or users.get(tweet.get("author_id", "")) or {}
    return {
        "id": tweet["id"],
        "text": _whole_text(tweet),
        "author": author.get("username") or tweet.get("username") or tweet.get("author_id"),
        "parent_id": parent and parent["id"],
        "parent_text": parent and _whole_text(tweets.get(parent["id"], parent)),
        "time": tweet.get("created_at"),
        "kind": "comment" if parent else "quote" if "quoted" in references else "post",
        "language": tweet.get("lang"),
        "thread_id": tweet.get("conversation_id"),
    }


def _whole_text(tweet: dict[str, Any]) -> Any:
    return (tweet.get("note_tweet") or tweet.get("note_post") or {}).get("text") or tweet.get("text")


VERSION_2 = Coded("X", "API v2 pages, or twarc's flattened tweets", _is_v2, _v2_posts)


def from_twarc(text: str) -> str:
    return text.replace("\\n", "\n")


_STATUS = r"~/status(?:es)?/(\d+)"

ARCHIVE = Declared(
    "X archive",
    "The zip or its folder, or `tweets.js`",
    ("tweet.id_str tweet.full_text",),
    {"text": "full_text", "id": "id_str", "parent_id": "in_reply_to_status_id_str", "time": "created_at"},
    (Drop("retweet", "full_text", r"^RT @\w+:"),),
    "That file alone lacks the author, and the ends of long posts",
    within="tweet",
    global_ids=True,
)


def _of_tweet(paths: str) -> str:
    """A tweet that some may not see or answer is one level further down."""
    return " ".join(f"{path} tweet.{path}" for path in paths.split())


WEB = Declared(
    "X web",
    "Zeeschuimer's NDJSON",
    ("legacy.full_text legacy.id_str", "tweet.legacy.full_text"),
    {
        "text": _of_tweet("note_tweet.note_tweet_results.result.text legacy.full_text"),
        "id": _of_tweet("legacy.id_str"),
        "author": _of_tweet(
            "core.user_results.result.core.screen_name core.user_results.result.legacy.screen_name "
            "user.screen_name legacy.user_id_str"
        ),
        "parent_id": _of_tweet("legacy.in_reply_to_status_id_str"),
        "time": _of_tweet("legacy.created_at"),
        "thread": _of_tweet("legacy.conversation_id_str"),
        "language": _of_tweet("legacy.lang"),
    },
    (
        Drop("retweet", _of_tweet("legacy.retweeted_status_result legacy.retweeted_status_id_str")),
        Drop("advertisement", "promoted", YES),
    ),
    without_text="no text",
    global_ids=True,
)
VERSION_1 = Declared(
    "X API v1.1",
    "Tweets as JSON, or flattened to a table",
    ("id_str user.screen_name text", "id_str user.screen_name full_text", "extended_tweet.full_text"),
    {
        "text": "extended_tweet.full_text full_text text",
        "id": "id_str",
        "author": "user.screen_name",
        "parent_id": "in_reply_to_status_id_str in_reply_to_status_id",
        "time": "created_at",
        "source": "",
    },
    (Drop("retweet", "retweeted_status retweeted_status.id"), Drop("notice", "delete limit")),
    "Long tweets are read whole",
)
TWARC_CSV = Declared(
    "twarc-csv",
    "Its CSV, of any version",
    (
        "text referenced_tweets.retweeted.id",
        "text referenced_tweets.replied_to.id",
        "text referenced_tweets author_id",
        "text __twarc.version",
    ),
    {
        "text": "note_tweet.text text",
        "parent_id": "referenced_tweets.replied_to.id referenced_tweets[type=replied_to].id",
    },
    (Drop("retweet", "referenced_tweets.retweeted.id referenced_tweets[type=retweeted].id"),),
    decode={"text": from_twarc},
)
TWEETS = (
    ARCHIVE,
    WEB,
    VERSION_1,
    TWARC_CSV,
    Declared(
        "4CAT for Bluesky",
        "A dataset as CSV",
        ("id~^at:// thread_id body replied_to_post",),
        # A reply has the address of its parent's page, which ends as the parent's id does.
        {
            "text": "body",
            "id": "id~([^/]+)$",
            "parent_id": "replied_to_post~([^/]+)$",
            "thread": "thread_id~([^/]+)$",
        },
    ),
    Declared(
        "4CAT",
        "A dataset as CSV",
        ("id thread_id body author unix_timestamp",),
        {"text": "body"},
        (
            Drop("retweet", "is_retweet", YES),
            Drop(
                "forwarded",
                "author_forwarded_from_name author_forwarded_from_username timestamp_forwarded_from",
            ),
        ),
        title="subject",
    ),
    Declared(
        "Brandwatch",
        "Mentions as CSV or xlsx",
        ("ThreadEntryType FullText", "ThreadEntryType Snippet"),
        {
            "text": "FullText Snippet",
            "id": f"Url{_STATUS} ResourceId",
            "parent_id": f"XReplyTo{_STATUS} TwitterReplyTo{_STATUS} replyTo{_STATUS}",
            "time": "Date",
            "thread": "ThreadId~^(?:0|(.+))$",
        },
        (Drop("repost", "ThreadEntryType", "^share$", unless=Drop("", "EngagementType", "^quote$")),),
    ),
)
