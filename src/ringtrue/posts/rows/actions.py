"""Tables that mix kinds of rows: a log of events, or posts with their comments and shares."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

import polars as pl

from ringtrue.core.schema import THREAD
from ringtrue.posts.fields import LINK, says, unwrapped, words
from ringtrue.posts.fields import OTHER as OTHER_THAN_OWN
from ringtrue.posts.names import LOST, SKIP, find, given, key, listing
from ringtrue.posts.request import Request
from ringtrue.posts.rows.cells import COUNTER, NO_PARENT, as_ids, columns_of, mapped, skipping

POST, COMMENT, WRITES, SHARE, REPOST, OTHER = "post", "comment", "writes", "share", "repost", "other action"
IS_COMMENT = "\0is comment"  # where posts and comments came from tables of their own
POST_PREFIX = "post:"  # where posts and comments are numbered apart

_OF_ACTIONS = "action event op operation verb activity tool decision interaction"
_NEVER_WRITES = (
    "like unlike dislike upvote downvote vote react favourite favorite bookmark follow unfollow mute unmute "
    "block flag report search refresh read view browse scroll nothing idle noop login logout signup "
    "profile bio delete edit interview survey trend recommend silent silence lurk listen"
)
_SELDOM_WRITES = (
    "round step tick start end init skip pass ignore none wait sleep sign join leave think thought reflect "
    "plan memory observe observation update config system"
)
# Of these, the ones that are no kind of post, even in a column such as `type`.
_OF_A_LOG = "like vote upvote follow nothing round thought join"
_COMMENTS = "comment reply respond response answer"
_POSTS = "post tweet toot submission submit thread"
_WRITES = "quote say speak message write publish utterance speech chat talk"
_SHARED_FROM = ("original_post_id", "shared_from", "shared_post_id", "share_of")
_MAX_KINDS = 60


def _means(value: str, verbs: str) -> bool:
    """Also as `liked`, `replies` or `reaction`."""
    stems = {re.sub(r"(?:ie[sd]|e?s|ed|ing|ion)$", "", word) for word in words(value)}
    return says(value, verbs) or any(stem + end in verbs.split() for stem in stems for end in ("", "e", "y"))


@lru_cache(4096)
def action_of(value: str) -> str | None:
    """None for a word that says nothing of it."""
    if len(value) > 60 or len(words(value)) > 4:
        return None
    if "followup" in key(value) or (says(value, "and") and _means(value, _COMMENTS)):
        return WRITES
    for action, verbs in (
        (WRITES, "quote"),
        (OTHER, _NEVER_WRITES),
        (REPOST, "repost retweet reblog boost"),
        (SHARE, "share reshare"),
        (COMMENT, _COMMENTS),
        (POST, _POSTS),
        (WRITES, _WRITES),
        (OTHER, _SELDOM_WRITES),
        (WRITES, "create"),
    ):
        if _means(value, verbs):
            return action
    return None


def are_actions(values: pl.Series) -> bool:
    kinds = values.drop_nulls().unique().head(_MAX_KINDS + 1).to_list()
    actions = [action_of(kind) for kind in kinds]
    is_known = sum(map(bool, actions)) >= len(kinds) / 2
    return len(kinds) <= _MAX_KINDS and is_known and not {POST, COMMENT, WRITES}.isdisjoint(actions)


def _actions(cells: pl.Series) -> pl.Series:
    kinds = cells.drop_nulls().unique()
    return cells.replace_strict(kinds, mapped(kinds, action_of), default=None, return_dtype=pl.String)


def _is_log(kinds: pl.Series) -> bool:
    """Where the rows are all posts, a `type` such as "plan" or "update" is a kind of post."""
    return says(kinds.name, _OF_ACTIONS) or any(
        _means(kind, _OF_A_LOG) and action_of(kind) == OTHER
        for kind in kinds.drop_nulls().unique().head(_MAX_KINDS)
    )


def _shows_a_log(cells: pl.Series) -> bool:
    """Under any name, since no label of posts has these two among its values."""
    if cells.dtype != pl.String or cells.name.startswith("\0") or cells.head(200).n_unique() > _MAX_KINDS:
        return False
    kinds = {key(kind) for kind in cells.drop_nulls().unique().head(_MAX_KINDS)}
    return not (
        kinds.isdisjoint(("post", "createpost", "tweet"))
        or kinds.isdisjoint(("like", "likepost", "upvote", "follow", "donothing"))
        or says(cells.name, f"{OTHER_THAN_OWN} last next prev")
    )


class Actions:
    """Leaves out the rows that write nothing, and links a comment to the post that it is on."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.column: str | None = None  # says what each row is
        self._left_out, self._unknown = dict[str, None](), dict[str, None]()  # its values, in order
        self._is_first, self._is_log = True, False
        self.taken: dict[str, str] = {}  # role -> the columns that it was made from
        self.is_numbered_apart: bool | None = None

    def marked(self, batch: pl.DataFrame) -> pl.DataFrame:
        named = [name for name in batch.columns if says(name, f"{_OF_ACTIONS} act function type kind label")]
        named = [
            name
            for name in named
            if not says(name, f"{LINK} id args")
            or (says(name, "type") and "." in name and not says(name, LINK))
        ]
        if not self.column:
            shown = (each.name for each in batch if self._is_first and _shows_a_log(each))
            fit = [name for name in (*named, *shown) if are_actions(batch[name])]
            # `action` says that a row is a like, and `object_type` only that a post was liked.
            self.column = max(fit, key=lambda name: (_actions(batch[name]) == OTHER).any(), default=None)
        self._is_first = False
        if not self.column or self.column not in batch:
            return batch
        if any(not each.negated and find(each.column, [self.column]) for each in self._request.options.where):
            return batch
        kinds = batch[self.column]
        if not (self._is_log or _is_log(kinds)):
            return batch
        self._is_log, actions = True, _actions(kinds)
        is_other = actions.eq_missing(OTHER)
        self._left_out |= dict.fromkeys(kinds.filter(is_other).unique(maintain_order=True).head(_MAX_KINDS))
        for name in named:  # the marks of rounds often have a field of their own
            if name != self.column and says(name, _OF_ACTIONS) and batch[name].n_unique() <= _MAX_KINDS:
                is_other |= actions.is_null() & _actions(batch[name]).eq_missing(OTHER)
        batch = skipping(skipping(batch, is_other, OTHER), actions.eq_missing(REPOST), REPOST)
        if done := find("success", batch.columns):
            batch = skipping(
                batch, batch[done].str.contains("^(?i:false|0)$").fill_null(False), "failed action"
            )
        return batch

    def notes(self) -> Iterator[str]:
        rows = f"Its rows whose {self.column!r} is"
        if self._left_out:
            yield f"{rows} {listing(self._left_out, 8)} write nothing, and are no posts."
        if self._unknown:
            fix = f"--where '{self.column}!={next(iter(self._unknown))}' leaves some out"
            yield f"{rows} {listing(self._unknown, 8)} were taken for posts; {fix}."

    def applied(self, posts: pl.DataFrame, batch: pl.DataFrame, roles: Mapping[str, str]) -> pl.DataFrame:
        """`posts` are the rows of `batch`, whose columns fill the `roles`."""
        actions = _actions(columns_of(batch, self.column).to_series()) if self.column else None
        if "text" in posts and actions is not None:
            text = posts["text"].fill_null("")
            is_share = actions.eq_missing(SHARE)
            if is_share.any():
                is_copy = (
                    (text == "") | text.is_duplicated() | text.str.contains(r"^Re(?:posted|shared) from @")
                )
                posts = skipping(posts, is_share & is_copy, REPOST)
            if self._is_log and actions.has_nulls():
                kinds = columns_of(batch, str(self.column)).to_series().fill_null("")
                # An action of an unknown name may carry the text of the post that it is aimed at.
                is_copy = (kinds != "") & text.is_in(text.filter(actions.is_not_null()).implode())
                posts = skipping(posts, actions.is_null() & ((text == "") | is_copy), OTHER)
                is_kept = columns_of(posts, SKIP).to_series().is_null()
                unknown = kinds.filter(actions.is_null() & (kinds != "") & is_kept)
                self._unknown |= dict.fromkeys(unknown.unique(maintain_order=True).head(_MAX_KINDS))
        if "parent_id" in self._request.off or posts.is_empty():
            return posts
        posts = _without_shares(
            self._on_posts(posts, batch, roles, actions), batch, bool(self.is_numbered_apart)
        )
        if actions is not None and "parent_id" in posts and (actions == POST).any():
            is_lost = actions.eq_missing(COMMENT) & posts["parent_id"].is_null()
            # Where most comments name no parent, the table has another way to place them, or none.
            if is_lost.sum() < (actions == COMMENT).sum() / 2:
                posts = posts.with_columns(posts["parent_id"].set(is_lost, LOST))
        return posts

    def _on_posts(
        self, posts: pl.DataFrame, batch: pl.DataFrame, roles: Mapping[str, str], actions: pl.Series | None
    ) -> pl.DataFrame:
        """Beside a comment's own id, `post_id` is the post that it is on."""
        inner = {key(unwrapped(name)): name for name in reversed(batch.columns) if not name.startswith("\0")}
        of_post = inner.get("postid") or inner.get("submissionid")
        asked = () if IS_COMMENT in batch else self._request.named["id"]
        # Nested replies have their links already.
        if not of_post or given("id") in batch or any(find(name, [of_post]) for name in asked):
            return posts
        of_comment = None if asked else inner.get("commentid") or inner.get("replyid")
        own = of_comment or (roles.get("id") if roles.get("id") != of_post else None)
        post, id = (_ids(_in_any_wrapper(batch, name or "\0")) for name in (of_post, own))
        is_kept = columns_of(posts, SKIP).to_series().is_null()
        if IS_COMMENT in batch:
            is_comment = batch[IS_COMMENT]
        elif actions is not None and (actions == COMMENT).any():
            is_comment = actions.eq_missing(COMMENT)
        else:
            is_comment = _are_comments(id, post, is_named=bool(of_comment))
        # Where `post_id` is each row's own, no two rows share one.
        kept = post.filter(is_kept)
        is_target = of_comment or kept.drop_nulls().is_duplicated().any() or (own and kept.has_nulls())
        if self.is_numbered_apart is None and not (is_target and post.count() and (own or is_comment.any())):
            return posts
        id = pl.select(pl.when(is_comment).then(id).otherwise(post.fill_null(id))).to_series()
        if self.is_numbered_apart is None:
            kept = id.filter(is_kept).drop_nulls()
            is_counted = all(each.str.contains(COUNTER).all() for each in (kept, post.drop_nulls()))
            is_one_table = bool(own) and not of_comment and (~is_comment & is_kept).any()
            self.is_numbered_apart = is_counted and not (
                is_one_table and kept.is_unique().all() and kept.len() == is_kept.sum()
            )
        parents = dict.fromkeys(filter(None, (roles.get("parent_id"), of_post)))
        self.taken = {"id": " or ".join(filter(None, (own, of_post))), "parent_id": " or ".join(parents)}
        prefix = POST_PREFIX if self.is_numbered_apart else ""
        parent = columns_of(posts, "parent_id").to_series()
        parent = parent.clear(parent.len()) if roles.get("parent_id") == of_post else parent
        parent = parent.set(parent.eq_missing("0") & (not (id == "0").any()), None)
        rows = pl.DataFrame({"id": id, "post": post, "parent": parent, "is_comment": is_comment})
        on_post, under = (
            pl.format("{} {}", "post", "id").filter("is_comment"),
            pl.format("{} {}", "post", "parent"),
        )
        is_nested = (pl.col("parent") != pl.col("post").fill_null("")) | (
            under.is_in(on_post.implode()) & (pl.col("parent") != pl.col("id"))
        )
        linked = rows.select(
            id=pl.when("is_comment").then("id").otherwise(prefix + pl.col("id")),
            parent_id=pl.when(~pl.col("is_comment"))
            .then(prefix + pl.col("parent"))
            .when(is_nested)
            .then("parent")
            .otherwise(prefix + pl.col("post")),
        )
        if THREAD not in posts and THREAD not in self._request.off:
            # Any other comment has the thread of its post, which may itself be a reply.
            is_absent = is_comment & ~(prefix + post).is_in(linked["id"].filter(~is_comment).implode())
            if is_absent.any():
                linked = linked.with_columns(
                    (prefix + post).set(~is_absent.fill_null(False), None).alias(THREAD)
                )
        return posts.with_columns(linked)


def _are_comments(id: pl.Series, post: pl.Series, *, is_named: bool) -> pl.Series:
    """An opening post lacks one of the ids, or has its own in both. If `is_named`, `id` is a comment's."""
    is_own = (id == post).fill_null(False)
    is_opened = post.drop_nulls().is_in(post.filter(is_own).implode())
    is_comment = id.is_not_null() & (post.is_not_null() | is_named)
    # The first comment is on the first post by chance.
    is_chance = id.str.contains(COUNTER).all() and (is_named or is_own.sum() < 2)
    return is_comment if is_chance or is_opened.sum() < 0.8 * is_opened.len() else is_comment & ~is_own


def _in_any_wrapper(batch: pl.DataFrame, name: str) -> pl.Series:
    """A comment has its post's id in `args.post_id`, and a post its own in `result.post_id`."""
    others = [each for each in batch.columns if each != name and unwrapped(each) == unwrapped(name)]
    return columns_of(batch, name, *others).select(pl.coalesce(pl.all())).to_series()


def _ids(cells: pl.Series) -> pl.Series:
    return as_ids(cells.str.strip_chars()).replace([*NO_PARENT, ""], None)


def _without_shares(posts: pl.DataFrame, batch: pl.DataFrame, is_prefixed: bool) -> pl.DataFrame:
    """A share that adds no words is no post, and a comment on it is on the original."""
    name = next(filter(None, (find(name, batch.columns) for name in _SHARED_FROM)), None)
    if not name or not {"id", "text"} <= set(posts.columns) or not (origin := _ids(batch[name])).count():
        return posts
    origin = POST_PREFIX + origin if is_prefixed else origin
    known = posts.select("id", "text").drop_nulls().filter(pl.col("id").is_unique())
    original, text = (
        origin.replace_strict(known["id"], known["text"], default=None),
        posts["text"].fill_null(""),
    )
    is_copy = (text == "") | (
        (original != "") & pl.select(pl.lit(text).str.ends_with(pl.lit(original))).to_series()
    )
    is_copy = (is_copy & origin.is_not_null()).fill_null(False)
    if "parent_id" in posts:
        moved = (
            pl.DataFrame({"id": posts["id"], "to": origin})
            .filter(is_copy)
            .drop_nulls()
            .unique("id", keep="none")
        )
        posts = posts.with_columns(posts["parent_id"].replace(moved["id"], moved["to"]))
    return skipping(posts, is_copy, REPOST)
