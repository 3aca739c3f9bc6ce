"""Chat programs, whose exports mix what people wrote with the program's own notices."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ringtrue.posts.names import ACCOUNT, SKIP, Row
from ringtrue.posts.platforms.declaration import YES, Coded, Declared, Drop

_SLACK_TAG = re.compile(r"<([@#!]?)([^<>|\s]+)(?:\|([^<>]*))?>")


def from_slack(text: str, names: Mapping[str, str] | None = None) -> str:
    """`names` are those of the users, by their ids."""

    def shown(match: re.Match[str]) -> str:
        mark, target, label = match.groups()
        if mark == "@":
            return f"@{(names or {}).get(target, target)}"
        if mark:
            return label if label and mark == "!" else f"{mark.replace('!', '@')}{label or target}"
        return (
            target
            if label in (None, "", target)
            else label
            if target.split(":", 1)[-1].strip("/") == label.strip("/")
            else f"{label} {target}"
        )

    return _SLACK_TAG.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def from_meta(text: str) -> str:
    """Meta's downloads write each byte of UTF-8 as a character."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


_SLACK_POSTS = "^(?:thread_broadcast|reply_broadcast|me_message|file_share|bot_message)$"
# DiscordChatExporter's own wording, by which alone its CSV shows a notice.
_DISCORD_NOTICES = (
    r"^(?:(?:Joined the server|Pinned a message|Started a thread|Left the group|(?:Added|Removed) a recipient"
    r"|Added .+ to the group|Removed .+ from the group|Started a call that lasted .+ minutes"
    r"|Changed the channel (?:icon|name))\.|Changed the channel name: .+)$"
)
_MESSENGER_NOTICES = (
    r"^(?:(?:.+ r|R)eacted \S+ to your message ?|(?:.+ l|L)iked a message|.+ sent an attachment\."
    r"|You are now connected on Messenger\.?|.+ (?:left the group|named the group .+|changed the group photo"
    r"|(?:added|removed) .+ (?:to|from) the group"
    r"|set (?:the nickname for .+|your nickname|\w+ own nickname) to .+"
    r"|(?:joined|started) (?:the|a) (?:video chat|call)|pinned a message)\.)$"
)

SLACK = Declared(
    "Slack",
    "The export's zip or folder, or a day's JSON",
    (r"type~^message$ ts~^\d{9,10}\.\d+$ text",),
    {"text": "text", "id": "ts", "author": "user username bot_id", "parent_id": "thread_ts", "time": "ts"},
    (
        Drop("deleted", "subtype", "^tombstone$"),
        Drop("notice", "subtype", unless=Drop("", "subtype", _SLACK_POSTS)),
    ),
    "Mentions and links are as they were typed. Only the whole export has the users' names",
    decode={"text": from_slack},
    without_text="no text",
)
MESSENGER = Declared(
    "Messenger",
    "`message_1.json` from Facebook or Instagram, or the download's zip or folder",
    ("messages.sender_name messages.timestamp_ms", "participants messages.senderName"),
    {
        "text": "content text",
        "author": "sender_name senderName",
        "time": "timestamp_ms timestamp",
        "channel": "^title ^threadName",
    },
    (
        Drop("deleted", "is_unsent isUnsent", YES),
        Drop("notice", "type", "^(?:call|subscribe|unsubscribe|plan|payment|placeholder)$"),
        Drop("notice", "call_duration", r"\d"),
        Drop("notice", "content", f"(?-i){_MESSENGER_NOTICES}"),
    ),
    "Garbled accents and emoji are mended. Notices are known by their English wording",
    within="messages",
    decode=dict.fromkeys(("text", "author", "channel"), from_meta),
    without_text="no text",
)
MESSENGERS = (
    Declared(
        "Discord",
        "DiscordChatExporter's JSON",
        ("guild channel messages",),
        {
            "text": "content",
            "author": "author.name",
            "parent_id": "reference.messageId",
            "time": "timestamp",
            "channel": "^channel.name",
        },
        (
            Drop("notice", "type", ".", unless=Drop("", "type", "^(?:Default|Reply)$")),
            Drop("forwarded", "reference.type", "^Forward$"),
        ),
        account="author.id",
        within="messages",
        without_text="no text",
        global_ids=True,
    ),
    Declared(
        "Discord API",
        "Messages as its API gives them",
        (r"channel_id author.username content type~^\d+$",),
        {"text": "content", "parent_id": "message_reference.message_id", "channel": "channel_id"},
        (Drop("notice", "type", ".", unless=Drop("", "type", "^(?:0|19)$")),),
        account="author.id",
        without_text="no text",
    ),
    Declared(
        "Discord table",
        "DiscordChatExporter's CSV",
        ("AuthorID Author Date Content Attachments",),
        drops=(Drop("notice", "Content", f"(?-i){_DISCORD_NOTICES}"),),
        note="It has no replies",
    ),
    SLACK,
    MESSENGER,
)


def _is_telegram(record: dict[str, Any]) -> bool:
    if any(isinstance(record.get(name), dict) and "list" in record[name] for name in ("chats", "left_chats")):
        return True
    messages = record.get("messages")
    if not isinstance(messages, list):
        return False
    first = messages[0] if messages else {"type": "message"} if "type" in record else None
    is_like = isinstance(first, dict) and first.get("type") in ("message", "service") and "ts" not in first
    # A simulator's messages may have such a type too.
    return is_like and not any(
        name in messages[0] for name in ("agent", "author", "user", "speaker", "sender") if messages
    )


def _telegram_posts(record: dict[str, Any]) -> Iterator[Row]:
    """Of one chat, or of a whole account."""
    groups = [record[name]["list"] for name in ("chats", "left_chats") if name in record]
    for chat in [chat for group in groups for chat in group] if groups else [record]:
        yield from (_telegram_post(message, chat) for message in chat["messages"])


def _telegram_post(message: dict[str, Any], chat: dict[str, Any]) -> Row:
    text = message.get("text", "")
    parent = message.get("reply_to_message_id")
    # Each chat numbers its messages from 1, and a reply may answer another chat's.
    chat_id = chat.get("id", chat.get("name"))
    parent_chat = re.sub(r"^[a-z]+", "", str(message.get("reply_to_peer_id", ""))) or chat_id
    if message["type"] == "service":
        return {SKIP: "service message", "id": f"{chat_id}:{message.get('id')}"}
    return {
        SKIP: "forwarded" if "forwarded_from" in message else None,
        "id": f"{chat_id}:{message['id']}",
        "text": text
        if isinstance(text, str)
        else "".join(p if isinstance(p, str) else p["text"] for p in text),
        "author": message.get("from") or message.get("from_id"),
        ACCOUNT: message.get("from_id"),
        "parent_id": parent and f"{parent_chat}:{parent}",
        "time": message.get("date_unixtime") or message.get("date"),
        "kind": "comment" if parent else "post",
        "channel": chat.get("name"),
    }


TELEGRAM = Coded("Telegram", "Desktop's `result.json`", _is_telegram, _telegram_posts)
