"""Leaving out the posts that are not their author's words: notices that a post is gone, retweets, silences.

They go last, so that replies keep their threads.
"""

import re
from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import POST_COLUMNS
from ringtrue.core.words import counted, listed
from ringtrue.posts.joining.parts import Part, by_part
from ringtrue.posts.names import SKIP
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.platforms.declaration import NOTHING
from ringtrue.posts.text.prepare import is_silent

DELETED, RETWEET, SILENCE = "deleted", "retweet", "silence"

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


_NOUNS = {DELETED: "deletion notice", RETWEET: "retweet"}
_DROPPED_IN_PREPARING = ["[deleted]", "[removed]"]  # under every protocol, and counted there
_LIKE_PEOPLE = 2  # times the odds of such a post on the real side
_FEW, _NEARLY_ALL = 0.25, 0.9


def _reasons(posts: pl.DataFrame, options: ReadOptions) -> pl.Series:
    found = reasons(posts)
    marked = posts["text"].set(found.is_null(), None)  # since stripping copies every text
    found = found.set(marked.str.strip_chars().is_in(_DROPPED_IN_PREPARING).fill_null(False), None)
    is_asked = any(
        re.search("(?i)retweet|repost|reblog|is.?rt", str(each))
        and not re.match(f"(?i){NOTHING}", each.value)
        for each in options.where
        if not each.negated
    )
    return (found.replace(RETWEET, None) if is_asked else found).alias(SKIP)


def mark_real(parts: Sequence[Part]) -> None:
    for part in parts:
        found = _reasons(part.posts, part.options)
        if part.options.protocol == "paper":
            _say(part, found, "as under the papers' own procedure")
        else:
            part.posts = part.posts.with_columns(found)


def mark_simulated(parts: Sequence[Part], real: pl.DataFrame, real_sources: Sequence[str] = ()) -> None:
    """`real` has the `text` and `SKIP` of the marked real posts. `real_sources` are within `parts`.

    What is left out of one side only becomes a tell, so a source loses such posts too. But a model that
    writes them itself has a fault, which must show: they stay if it has many more than people do.
    """
    posts = pl.concat(part.posts.select("text", "author", "source", SKIP) for part in parts)
    stays = pl.repeat(False, posts.height, eager=True)
    for (source,), own in posts.with_row_index().group_by("source") if posts[SKIP].count() else ():
        if source not in real_sources:
            stays.scatter(own["index"], _is_fault(own, real, DELETED) | _is_fault(own, real, RETWEET))
    for part, kept in by_part(parts, stays):
        why = "since the real posts have far fewer, and the simulation may have written them"
        _say(part, part.posts[SKIP].filter(kept), why)
        part.posts = part.posts.with_columns(part.posts[SKIP].set(kept, None))


def _is_fault(source: pl.DataFrame, real: pl.DataFrame, reason: str) -> pl.Series:
    is_marked = source[SKIP].eq_missing(reason)
    marked, count, usual = source.filter(is_marked), int(is_marked.sum()), real[SKIP].eq_missing(reason).sum()
    if count * (real.height - usual) <= _LIKE_PEOPLE * usual * (source.height - count):
        return pl.repeat(False, source.height, eager=True)
    if reason == RETWEET:  # of a post that is there, it is a simulator's way to share
        originals = pl.concat(each.filter(pl.col(SKIP).is_null())["text"] for each in (source, real))
        return is_marked & ~retweeted(source["text"]).is_in(originals.str.strip_chars().implode())
    # One account that holds them all is an export's, as when real posts are set against real posts.
    accounts = stand_ins(source["author"], is_marked)
    is_held = accounts.len() == 1 and (marked["author"] == accounts[0]).sum() > _NEARLY_ALL * count
    if is_held and count < _FEW * source.height:
        return pl.repeat(False, source.height, eager=True)
    return is_marked


def say_kept(parts: Sequence[Part]) -> None:
    """For a verb that cannot know whose posts these are."""
    for part in parts:
        _say(part, _reasons(part.posts, part.options), "but an audit leaves those of real people out")


def _say(part: Part, found: pl.Series, why: str) -> None:
    if kinds := [
        counted(count, noun) for kind, noun in _NOUNS.items() if (count := int((found == kind).sum()))
    ]:
        part.record["notes"].append(f"Kept {listed(kinds)}, {why}.")


def without_stand_ins(links: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    """Or all who left would count as one person, the hub of every conversation."""
    for part in parts:
        if SKIP in part.posts:
            accounts = stand_ins(part.posts["author"], part.posts[SKIP].eq_missing(DELETED))
            links = links.with_columns(pl.when(~pl.col("author").is_in(accounts.implode())).then("author"))
    return links


def without_deleted(part: Part, text: pl.Series) -> pl.Series:
    """The texts of its posts' parents. Those that it gave itself stay in a table that is only converted."""
    if part.options.protocol == "paper" or not text.count():
        return text
    is_gone = is_tombstone(text)
    if SKIP in part.posts:
        is_gone |= text.is_in(part.posts.filter(pl.col(SKIP) == DELETED)["text"].unique().implode())
    else:
        is_gone &= part.posts["parent_text"].is_null()
    return text.set(is_gone.fill_null(False), None)


def leave_out_marked(posts: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    """`posts` are those of the parts, which count what they lose."""
    for part in parts:
        if SKIP in part.posts:
            for reason in _NOUNS:
                part.drop(part.posts[SKIP].eq_missing(reason), reason)
            part.posts = part.posts.drop(SKIP)
    return posts.filter(pl.col(SKIP).is_null()).drop(SKIP) if SKIP in posts else posts


def without_silences(posts: pl.DataFrame, parts: Sequence[Part]) -> pl.DataFrame:
    """`posts` are those of the parts, which count what they lose. Our own table comes back whole.

    A post without text that someone answers, such as a picture, holds its thread together.
    """
    is_answered = (pl.col("text") == "") & pl.col("id").is_in(pl.col("parent_id").implode())
    is_ours = pl.concat(
        pl.repeat(set(POST_COLUMNS) <= set(p.columns), len(p.posts), eager=True) for p in parts
    )
    silent = posts.select(is_silent(pl.col("text")) & ~is_answered & ~is_ours).to_series()
    for part, rows in by_part(parts, silent):
        part.drop(rows, SILENCE)
    return posts.filter(~silent) if silent.any() else posts
