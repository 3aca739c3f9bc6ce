"""The replies that the relation detector reads, with messages that are alike on both sides."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ringtrue.comparison.conversations.comparable import HARDLY_NESTED
from ringtrue.comparison.corpus.samples import cohorts, quota
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.corpus.threads import ReplyTrees
from ringtrue.core.words import counted
from ringtrue.measures.copies import plain_words
from ringtrue.measures.ngrams import MAX_CHARACTERS
from ringtrue.measures.tokens import Words, words_of
from ringtrue.measures.word_vectors import uses_of
from ringtrue.posts.text.language import Languages
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode

NO_PARENTS = "it needs replies with their message’s text (--parent or --parent-id)"

_MIN_REPLIES = 30  # a side
_MIN_CONVERSATIONS = 3  # a side, so that a reply has other messages to be set against
_LARGE_EVENT = 50  # replies a side
_STOCK_THREADS = 4
_CUT = 0.8  # of the other side's longest message


@dataclass(frozen=True)
class Replies:
    """Without enough of them, `obstacle` says why."""

    posts: Comparison
    messages: pl.Series  # prepared, one for each post
    obstacle: str | None = None
    are_flattened: bool = False

    def take(self, keep: Mask) -> "Replies":
        keep = self.posts.design.both_sides(keep) if keep.any() else keep
        return replace(self, posts=self.posts.take(keep), messages=self.messages.filter(keep))

    @property
    def conversations(self) -> Codes:
        """A reply's thread, or else its message."""
        return self.posts.column("thread_code" if "thread" in self.posts.clustered_by else "parent_code")

    @property
    def settings(self) -> Codes:
        """A reply's event, where that is large. The small ones are taken together."""
        design = self.posts.design
        return np.where(design.sizes.min(axis=1) >= _LARGE_EVENT, np.arange(design.n_events) + 1, 0)[
            design.events
        ]

    @property
    def note(self) -> str:
        flat = " The real threads are flat, so on both sides a reply’s message is the opening post."
        return (
            f"The relation detector read a seeded sample of {counted(len(self.messages) // 2, 'reply')} a "
            f"side, whose messages are matched in length.{flat if self.are_flattened else ''}"
        )


def replies_of(posts: Comparison, trees: ReplyTrees | None, sample: int) -> Replies:
    """Up to `sample` a side. A reply whose message is missing or deleted is left out."""
    parents = posts.corpus.posts["parent_text"]
    has_parent = parents.is_not_null().to_numpy()[posts.rows]
    if obstacle := _lack(posts, has_parent) if has_parent.any() else NO_PARENTS:
        return Replies(posts, parents.clear(), obstacle)
    replies = posts.take(posts.design.both_sides(has_parent))
    is_flattened = _is_flat(replies, synthetic=False) and not _is_flat(replies, synthetic=True)
    if is_flattened and not trees:
        flat = "the real threads are flat, and no links lead the synthetic replies to their opening posts"
        return Replies(posts, parents.clear(), f"{flat} (--parent-id)")
    stock = _placeholders(replies)
    (cohort,) = cohorts([replies], sample)
    most = quota(replies.design.sizes.max(axis=1), sample)
    replies = cohort.samples[0] if cohort.paired else replies.take(replies.sampled(most))
    texts = _openings(replies, trees) if trees and is_flattened else parents.gather(replies.rows)
    prepared = prepare(texts)
    found = Replies(replies, prepared["prepared"].str.head(MAX_CHARACTERS), None, is_flattened)
    is_read = (prepared["dropped"].is_null() & ~texts.is_in(stock.implode())).to_numpy()
    if obstacle := _lack(replies, is_read):
        return replace(found, obstacle=obstacle)
    found = found.take(is_read)
    if _lack(found.posts, is_matched := _matched(found)):
        return replace(found, obstacle="too few messages are of a like length on the two sides")
    found = found.take(is_matched)
    for side, name in enumerate(SIDES):
        if len(np.unique(found.conversations[found.posts.design.synthetic == side])) < _MIN_CONVERSATIONS:
            few = f"the {name} replies answer fewer than {_MIN_CONVERSATIONS} messages in different threads"
            return replace(found, obstacle=few)
    return found


def _lack(posts: Comparison, keep: Mask) -> str | None:
    design = posts.design
    for own in (keep, design.both_sides(keep)):
        counts = np.bincount(design.synthetic[own], minlength=2)
        if counts.min() < _MIN_REPLIES:
            return (
                f"it needs {_MIN_REPLIES} replies a side with their message’s text (--parent or "
                f"--parent-id), and the {SIDES[counts.argmin()]} side has {counts.min()}"
            )
    return None


def _is_flat(replies: Comparison, *, synthetic: bool) -> bool:
    """Whether most replies share a thread, and all in a thread answer one message."""
    own = replies.take(replies.design.synthetic == synthetic)
    threads = recode(own.column("thread_code"))
    answering = cross(threads, own.column("parent_code"))
    commonest = np.zeros(threads.max() + 1, dtype=np.intp)
    np.maximum.at(commonest, threads, np.bincount(answering)[answering])
    is_shared = np.bincount(threads)[threads] > 1
    return bool(is_shared.mean() > 0.5 and commonest.sum() > (1 - HARDLY_NESTED) * len(threads))


def _openings(replies: Comparison, trees: ReplyTrees) -> pl.Series:
    """The messages, with each synthetic reply hung on its opening post as a flat export would hang it."""
    threads, posts = trees.threads, replies.corpus.posts
    placed = pl.DataFrame({"row": threads.row, "thread": threads.thread, "depth": threads.forest.depth})
    placed = placed.filter(pl.col("row") >= 0)
    told = placed.filter(pl.col("depth") <= 1).sort("depth", descending=True, maintain_order=True)
    told = told.hstack(posts.select("parent_text", "prepared")[told["row"]])
    text = pl.when(depth=1).then("parent_text").otherwise("prepared")
    openings = told.group_by("thread").agg(opening=text.drop_nulls().first())
    own = pl.DataFrame({"row": replies.rows, "given": posts["parent_text"].gather(replies.rows)})
    own = own.join(placed.join(openings, on="thread"), on="row", how="left", maintain_order="left")
    return own["opening"].zip_with(pl.Series(replies.design.synthetic), own["given"])


def _placeholders(replies: Comparison) -> pl.Series:
    """What an export writes for a lost message shows itself by standing in many real threads."""
    real = replies.corpus.posts.select("parent_text", "thread_key")[replies.rows[~replies.design.synthetic]]
    threads = real.drop_nulls().group_by("parent_text").agg(pl.col("thread_key").n_unique())
    return threads.filter(pl.col("thread_key") >= _STOCK_THREADS)["parent_text"]


def _substance(replies: Replies) -> Floats:
    """Each message's words, without stop words. One that most messages of its side have hardly counts."""
    languages = replies.posts.corpus.languages.take(replies.posts.rows)
    uses, _ = content_words(plain_words(words_of(replies.messages, languages)), languages)
    amounts = np.empty(len(replies.messages))
    for side in (0, 1):
        own = np.flatnonzero(replies.posts.design.synthetic == side)
        distinct = own[replies.messages.gather(own).is_first_distinct().to_numpy()]
        amounts[own] = uses[own] @ (1 - uses[distinct].mean(axis=0))
    return amounts


def content_words(words: Words, languages: Languages) -> tuple[Any, pl.Series]:
    return uses_of(words.keep(~languages.is_stop_word(words.vocabulary).to_numpy()))


def _matched(replies: Replies) -> Mask:
    """As many replies on both sides to messages of each length, since a longer one has more to take up."""
    lengths, synthetic = replies.messages.str.len_chars().to_numpy(), replies.posts.design.synthetic
    shorter, longer = sorted(lengths[synthetic == side].max() for side in (0, 1))
    # One side's messages may have been cut short. Those well under its limit are whole.
    is_whole = lengths < (_CUT * shorter if shorter < _CUT * longer else np.inf)
    strata = cross(
        replies.settings, np.where(is_whole, np.log2(2 + 2 * _substance(replies)), 0).astype(np.intp)
    )
    cells = 2 * strata + synthetic
    fewer = np.bincount(cells, minlength=2 * strata.max() + 2).reshape(-1, 2).min(axis=1)
    order = pl.DataFrame({"cell": cells, "draw": replies.posts.column("draw")})
    places = order.select(pl.col("draw").rank("ordinal").over("cell")).to_series().to_numpy()
    return is_whole & (places <= fewer[strata])
