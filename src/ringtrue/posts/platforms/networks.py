"""Other social networks and forums, as their APIs and the tools that collect from them save their posts."""

import html
import re
from collections.abc import Iterator
from typing import Any

from ringtrue.posts.names import ACCOUNT, SKIP, Row, given
from ringtrue.posts.paths import dig
from ringtrue.posts.platforms.declaration import YES, Coded, Declared, Drop

_ANCHOR = re.compile(r'<a\s[^<>]*?href="(https?://[^"]*)"[^<>]*>([^<>@#]*)</a>')
_TAG = re.compile(
    r"</?(?:a|b|blockquote|code|del|div|em|font|h\d|hr|i|img|li|ol|p|pre|rp|rt|ruby|s|small|span|strong|sub|sup"
    r"|table|td|tr|u|ul)(?:\s[^<>]*)?/?>"
)


def from_html(text: str) -> str:
    """The text as its author typed it."""

    def link(match: re.Match[str]) -> str:
        address, label = match.groups()
        return label if "://" in label else address if label.rstrip(".…") in address else f"{label} {address}"

    # Mastodon adds this line to a quote, for the apps that cannot show one.
    text = re.sub(r'<p class="quote-inline">.*?</p>|<wbr>', "", text)
    text = re.sub(r"</(?:p|blockquote|pre|ul|ol|h\d)>\s*", "\n\n", _ANCHOR.sub(link, text))
    text = re.sub(r"<br\s*/?>\n?|</li>", "\n", text)
    return html.unescape(_TAG.sub("", text)).strip()


def _whole(number: object) -> str:
    return str(number).removesuffix(".0")


def _discourse_posts(topic: Row, number: int) -> Iterator[Row]:
    """A reply names its parent by its number in the topic, which is not its id."""
    posts = topic["post_stream"]["posts"]
    ids = {_whole(post.get("post_number")): post["id"] for post in posts}
    for post in posts:
        answered = _whole(post.get("reply_to_post_number") or 1)
        parent = (
            ids.get(answered, f"{post.get('topic_id')}/{answered}")
            if _whole(post.get("post_number")) != "1"
            else None
        )
        yield (
            {"topic_title": topic.get("title")}
            | post
            | {given("parent_id"): parent, "reply_to_post_number": None}
        )


WIKIS = Drop("tag wiki", "PostTypeId", r"^(?:[3-9]|\d\d)")
NETWORKS = (
    Declared(
        "Gab",
        "Zeeschuimer's NDJSON",
        ("c ca i", "c ca author_info"),
        {
            "text": "c content",
            "id": "i id",
            "author": "author_info.un author_info.username account.acct",
            "time": "ca created_at",
        },
        decode={"text": from_html},
    ),
    Declared(
        "Mastodon",
        "Statuses from its API, or Truth Social's or Gab's",
        ("account.acct content",),
        {"text": "content", "author": "account.acct", "parent_id": "in_reply_to_id", "time": "created_at"},
        (Drop("repost", "reblog reblog.id"),),
        "Markup is removed",
        within="ancestors descendants",
        decode={"text": from_html},
    ),
    Declared(
        "TikTok",
        "Zeeschuimer's NDJSON of videos or comments",
        ("desc createTime author", "cid aweme_id text"),
        {
            "text": "desc text",
            "id": "cid id",
            "author": "author.uniqueId user.unique_id user.uid author",
            "parent_id": r"reply_to_reply_id~^([1-9]\d*)$ reply_id~^([1-9]\d*)$",
            "time": "createTime create_time",
            "video_id": "aweme_id",
        },
        (Drop("advertisement", "isAd", YES),),
        without_text="no text",
        global_ids=True,
    ),
    Declared(
        "Instagram or Threads",
        "Zeeschuimer's NDJSON",
        ("caption.text taken_at", "caption.text code", "edge_media_to_caption.edges owner"),
        {
            "text": "caption.text edge_media_to_caption.edges[0].node.text text",
            "id": "id pk",
            "author": "user.username owner.username owner.id",
            "time": "taken_at taken_at_timestamp created_at caption.created_at",
        },
        (Drop("repost", "text_post_app_info.share_info.reposted_post"),),
        without_text="no text",
        global_ids=True,
    ),
    Declared(
        "Apify",
        "TikTok, Instagram, Facebook or YouTube results, as CSV or JSON",
        (
            "text createTimeISO",
            "ownerUsername timestamp",
            "text profileName facebookUrl",
            "comment cid author videoId",
        ),
        {
            "text": "text caption comment",
            "id": "cid id",
            "author": "uniqueId authorMeta.name ownerUsername profileName author",
            "parent_id": "repliesToId replyToCid",
            "time": "createTimeISO timestamp date",
        },
        account="profileId",
    ),
    Declared(
        "CrowdTangle",
        "Its CSV of Facebook posts",
        ("PostCreated Message",),
        {"text": "Message", "author": "UserName PageName GroupName", "time": "PostCreated"},
        account="FacebookId",
    ),
    Declared(
        "CrowdTangle for Instagram",
        "Its CSV",
        ("PostCreated Account Description",),
        {"text": "Description", "author": "UserName Account", "time": "PostCreated"},
    ),
    Declared(
        "Meta Content Library",
        "Posts or comments, as CSV or JSON",
        ("creation_time post_owner.id", "creation_time post_owner.username", "creation_time owner.id"),
        {
            "author": "post_owner.username post_owner.name post_owner.id owner.username owner.name owner.id",
            "time": "creation_time",
        },
        (
            Drop("repost", "shared_post_id", unless=Drop("", "text", r"\S")),
            Drop("repost", "content_type", "^reshare$", unless=Drop("", "text", r"\S")),
        ),
        account="post_owner.id owner.id",
    ),
    Declared(
        "ExportComments",
        "Its workbook or CSV",
        ("NameClickToViewProfile Comment",),
        {"text": "Comment", "author": "Username NameClickToViewProfile"},
        account=r"ProfileID~(\w+)$",
    ),
    Declared(
        "Discourse",
        "A topic's JSON",
        ("post_stream.posts.cooked",),
        {"text": "cooked", "id": "id", "author": "username", "time": "created_at", "thread": "topic_id"},
        (Drop("notice", "post_type", "^[23]$"),),
        "A post that names no other answers the opening post",
        unpack=_discourse_posts,
        decode={"text": from_html},
    ),
    Declared(
        "Stack Exchange",
        "The folder of a dump, its `Posts.xml`, or that table as CSV",
        ("PostTypeId Body",),
        {"text": "Body", "author": "author OwnerUserId OwnerDisplayName"},
        (WIKIS,),
        "The folder also gives the comments and the users' names",
        title="Title",
        decode={"text": from_html},
    ),
    Declared(
        "Reddit table",
        "Comments or submissions, saved as CSV",
        (r"body id~^[0-9a-z]+$ parent_id~^t[13]_", "title selftext"),
        {
            "text": "body selftext",
            "id": r"id~^(?:t[13]_)?(.+)",
            "parent_id": r"parent_id~^(?:t[13]_)?(.+)",
            "thread": r"link_id~^(?:t3_)?(.+)",
        },
        title="title",
    ),
    Declared(
        "4chan",
        "A thread, an index page or a catalog, as JSON",
        ("posts.no posts.resto", "threads.posts.resto", "threads.no threads.resto", "no resto com"),
        {
            "text": "com",
            "id": "no",
            # `id` is a poster's mark within one thread.
            "author": r"trip id name~^(?:Anonymous|(.+))$",
            "parent_id": r'com~href="(?:[^"]*thread/\d+)?#p(\d+)" resto~^([1-9]\d*)$',
            "time": "time",
            "thread": r"resto~^([1-9]\d*)$ no",
        },
        note="A post answers the first one that it quotes, or else the opening post. "
        "`Anonymous` is no author",
        title="sub",
        within="posts threads.posts threads",
        decode={"text": from_html, "title": from_html},
        without_text="no text",
    ),
    Declared(
        "Moltbook",
        "A feed, or a post with its comments",
        ("title submolt", "title submolt_name", "title submolt.name"),
        {"text": "content", "author": "author.name author_name agent_name"},
        title="title",
    ),
)

_BLUESKY_POST = "app.bsky.feed.post"
_BLUESKY_WRAPPERS = ("posts", "feed", "thread", "post")


def _is_bluesky(record: dict[str, Any]) -> bool:
    if {"did", "time_us", "kind"} <= record.keys():
        return True
    if isinstance(record.get("record"), dict):
        return str(record.get("uri")).startswith("at://")
    return any(isinstance(item, dict) and _is_bluesky(item) for item in _views(record, _BLUESKY_WRAPPERS)[:3])


def _views(record: dict[str, Any], names: tuple[str, ...]) -> list[Any]:
    values = (record[name] for name in names if record.get(name))
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _bluesky_posts(record: dict[str, Any]) -> Iterator[Row]:
    if "time_us" in record:
        yield _from_jetstream(record)
    elif "record" in record:
        author = record["author"]
        # Every account whose handle cannot be verified goes by this one.
        handle = None if author.get("handle") == "handle.invalid" else author.get("handle")
        yield _bluesky_post(record["uri"], handle or author["did"], record["record"])
    elif record.get("notFound") or record.get("blocked"):
        yield {SKIP: "deleted or blocked", "id": record.get("uri")}
    elif isinstance(record.get("post"), dict):
        yield from _with_context(record)
    elif record.keys().isdisjoint(_BLUESKY_WRAPPERS):
        raise KeyError("record")
    else:
        for item in _views(record, _BLUESKY_WRAPPERS):
            yield from _bluesky_posts(item)


def _with_context(view: dict[str, Any]) -> Iterator[Row]:
    """An item of a feed comes with its parent's text; a thread with its ancestors and replies."""
    for ancestor in _views(view, ("parent",)):
        yield from _bluesky_posts(ancestor)
    parent = (view.get("reply") or {}).get("parent") or {}
    is_repost = "reasonRepost" in str(dig(view, ("reason", "$type")) or dig(view, ("reason", "py_type")))
    for row in _bluesky_posts(view["post"]):
        row |= {SKIP: "repost", "id": None} if is_repost else {}
        yield {**row, "parent_text": (parent.get("record") or {}).get("text")}
    for reply in _views(view, ("replies",)):
        yield from _bluesky_posts(reply)


def _from_jetstream(event: dict[str, Any]) -> Row:
    commit = event.get("commit") or {}
    if commit.get("collection") != _BLUESKY_POST or "record" not in commit:
        return {SKIP: "not a post"}
    return _bluesky_post(
        f"at://{event['did']}/{_BLUESKY_POST}/{commit['rkey']}", event["did"], commit["record"]
    )


def _bluesky_post(uri: str, author: str, record: dict[str, Any]) -> Row:
    reply = record.get("reply") or {}
    return {
        "id": uri,
        "text": record.get("text"),
        "author": author,
        "parent_id": (reply.get("parent") or {}).get("uri"),
        "time": record.get("createdAt") or record.get("created_at"),
        "kind": "comment" if reply else "post",
        "language": (record.get("langs") or [None])[0],
        "thread_id": (reply.get("root") or {}).get("uri", uri),
    }


BLUESKY = Coded(
    "Bluesky",
    "Jetstream events, or post, feed and thread views",
    _is_bluesky,
    _bluesky_posts,
)


def _is_youtube(record: dict[str, Any]) -> bool:
    items = record.get("items")
    first = items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else record
    snippet = first.get("snippet")
    is_thread = isinstance(snippet, dict) and "topLevelComment" in snippet
    return is_thread or str(record.get("kind")).startswith("youtube#comment")


def _youtube_posts(record: dict[str, Any]) -> Iterator[Row]:
    for item in record.get("items", [record]):
        video = item["snippet"].get("videoId")
        top = item["snippet"].get("topLevelComment", item)
        yield _youtube_post(top, None, video)
        yield from (
            _youtube_post(reply, top["id"], video)
            for reply in (item.get("replies") or {}).get("comments", ())
        )


def _youtube_post(comment: dict[str, Any], parent: str | None, video: str | None) -> Row:
    snippet = comment["snippet"]
    parent = snippet.get("parentId", parent)
    channel = (snippet.get("authorChannelId") or {}).get("value")
    return {
        "id": comment["id"],
        "text": snippet.get("textOriginal") or _without_youtube_markup(snippet["textDisplay"]),
        "author": snippet.get("authorDisplayName") or channel,
        ACCOUNT: channel,
        "parent_id": parent,
        "time": snippet.get("publishedAt"),
        "kind": "comment" if parent else "post",
        "video_id": snippet.get("videoId", video),
    }


def _without_youtube_markup(display: str) -> str:
    # Only the tags that YouTube writes: with textFormat=plainText, any other `<` is the author's.
    return html.unescape(
        re.sub(r"</?(?:a|b|i|s|del)(?: [^<>]*=[^<>]*)?>", "", re.sub(r"<br ?/?>", "\n", display))
    )


YOUTUBE = Coded("YouTube", "`commentThreads` or `comments`", _is_youtube, _youtube_posts)
