"""Posts that are not their author's words: a platform's notice that a post is gone, and a retweet."""

import polars as pl

DELETED, RETWEET = "deleted", "retweet"

_THING = r"(?:original )?(?:comment|post|message|tweet|reply|content|status|submission|account|user)"
_GONE = r"(?:permanently )?(?:deleted|removed|withdrawn|retracted|hidden|redacted)"
_BY = (
    r"by (?:an? |the |its )?(?:tweet |post |blog |forum |original )?(?:user|author|creator|poster|owner|"
    r"sender|op|mods?|(?:auto)?moderators?|admins?|administrators?|staff|reddit)"
)
_WHEN = r"(?: (?:at|on) [0-9][0-9/:., -]+(?:[ap]m)?)?"
_NOTICES = (
    # Voat, Lemmy, Reddit, Discourse, Blogger, Twitch and Discord
    rf"(?:(?:this )?{_THING} (?:was |has been )?)?{_GONE} {_BY}{_WHEN}",
    rf"(?:this {_THING} (?:was|has been)|{_THING}|original message was) {_GONE}|permanently deleted",
    r"removed by reddit (?:on account of|in response to) .*",
    r"post withdrawn by author, will be automatically deleted in [0-9]+ hours unless flagged",
    r"this post was flagged by the community and is temporarily hidden",
    r"this comment was removed by a moderator because it didn.t abide by our community standards.*",
    # X and Facebook
    rf"this {_THING} (?:is (?:unavailable|not available|no longer available)|isn.t available(?: right now)?)",
    r"this (?:tweet|post) is from (?:a suspended account|an account that no longer exists)",
    r"this (?:tweet|post) violated the (?:twitter|x) rules",
    r"(?:this (?:tweet|post) from @\S+|@\S+.s account) has been withheld in .*",
    r"@\S+.s account is temporarily unavailable because it violates the \S+ media policy",
    # Scripts with which people overwrite their own past posts
    r"this (?:comment|post) has been overwritten by (?:an open source script|a script).*",
    # In other languages
    r"(?:dieser? )?(?:kommentar|beitrag|nachricht) (?:wurde )?(?:vom autor )?(?:gelöscht|entfernt)",
    r"(?:ce )?(?:commentaire|message) (?:a été )?supprimé(?: par l.auteur)?",
    r"(?:este )?(?:comentario|mensaje) (?:ha sido |fue )?eliminado(?: por el autor)?",
    r"(?:комментарий|сообщение|пост) удал[её]но?(?: пользователем| автором| модератором)?",
    r"抱歉[，,]此微博已被(?:作者)?删除.*|该(?:评论|内容|帖子)已被?删除",
)
# Without brackets, a person may well answer with one of these words.
_IN_BRACKETS = (
    rf"{_GONE}|deleted {_THING}|unavailable|dead|flagged|gelöscht|entfernt|supprimé|eliminado|borrado|удалено"
)
_MARK = r"(?:[\s\[\]<>()*_.。\\\x{200e}-]|&[lg]t;|</?(?:p|em|i)>)"
_NOTICE = rf"(?:{'|'.join(_NOTICES)})(?:\.? learn more)?"
# An export that joins a title to a body gives the notice twice.
_TOMBSTONE = rf"(?is)^{_MARK}*(?:(?:{_NOTICE}|[\[<] ?(?:{_IN_BRACKETS}) ?\\?[\]>]){_MARK}*)+$"
_OVERWRITTEN = r"This post was mass deleted and anonymized with \[?Redact\S*\s*$"  # below random words
_NO_TEXT = r"(?i)^\W*(?:none|null|nan|deleted|removed)\W*$"
_STAND_IN_POSTS = 5

_HANDLE = r"\.?@[\w.@-]+"
_RETWEET_MARK = rf"^\s*(?:(?i:RT) ?{_HANDLE} ?:|RT ?{_HANDLE}\s)\s*"
_QUOTED_RETWEET = rf'(?s)^\s*RT ?["“]{_HANDLE}:.*["”]\s*$'
_REQUEST = rf"^\s*RT {_HANDLE} (?:if|to|for|and|is|please)\b"  # "RT @ann if you agree"


def is_tombstone(text: pl.Series) -> pl.Series:
    """Whether the whole text is a notice that stands where a post was."""
    return (text.str.contains(_TOMBSTONE) | text.str.contains(_OVERWRITTEN)).fill_null(False)


def retweeted(text: pl.Series) -> pl.Series:
    """The words that a retweet copies."""
    return text.str.replace(_RETWEET_MARK, "").str.strip_chars()


def stand_ins(authors: pl.Series, is_gone: pl.Series) -> pl.Series:
    """The accounts to which an export gives the posts of everyone who left, which pseudonyms disguise."""
    posts = pl.DataFrame({"author": authors, "is_gone": is_gone}).drop_nulls()
    posts = posts.filter(pl.col("author").is_in(authors.filter(is_gone).implode()))
    counts = posts.group_by("author").agg(gone=pl.col("is_gone").sum(), share=pl.col("is_gone").mean())
    return counts.filter(pl.col("gone") >= _STAND_IN_POSTS, pl.col("share") > 0.5)["author"]


def reasons(posts: pl.DataFrame) -> pl.Series:
    """`DELETED`, `RETWEET`, or null for a post in its author's own words."""
    text, authors = posts["text"], posts["author"]
    is_gone = is_tombstone(text)
    if (accounts := stand_ins(authors, is_gone)).len():
        is_gone |= authors.is_in(accounts.implode()).fill_null(False) & text.str.contains(_NO_TEXT)
    is_copy = text.str.contains(f"{_RETWEET_MARK}|{_QUOTED_RETWEET}") & ~text.str.contains(_REQUEST)
    return pl.select(pl.when(is_gone).then(pl.lit(DELETED)).when(is_copy).then(pl.lit(RETWEET))).to_series()
