"""Each author's replies, divided into those that a simulation may learn from and those that it must match.

Also which split `auto` stands for, and why. A folder that an earlier release began keeps its split.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.options import Split as How
from ringtrue.core.schema import ROLE_COLUMNS, THREAD
from ringtrue.core.seeds import content_key
from ringtrue.core.words import counted
from ringtrue.measures.copies import Runs, normal_form
from ringtrue.posts.joining.threads import thread_of
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.text.prepare import prepare
from ringtrue.simulation.settings import SimulateSettings
from ringtrue.simulation.store import Store

_ROLES = pl.selectors.by_name(ROLE_COLUMNS, require_all=False)
TEST_SHARE = 0.2
MIN_REPLIES = 5
QUOTE = 8  # words in a row that make one text a quotation of another
_BOILERPLATE = 4  # a run found in this many replies is a signature or a stock phrase
_GIVEN = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


class Reply(NamedTuple):
    pair: str  # its id, made unique
    id: str
    author: str
    text: str
    parent_id: str | None
    parent_text: str
    time: str | None
    training: bool | None
    thread: str | None


@dataclass(frozen=True)
class ReplySplit:
    training: dict[str, list[Reply]]  # by author, with nothing that would give a test reply away
    messages: list[Reply]  # the test replies that were drawn
    posts: pl.DataFrame
    counts: dict[str, int]

    def table(self, replies: Sequence[Reply]) -> pl.DataFrame:
        pairs = pl.DataFrame({"pair": [reply.pair for reply in replies]}, schema={"pair": pl.String})
        return pairs.join(self.posts, on="pair", maintain_order="left").select(_ROLES)


def split_replies(posts: pl.DataFrame, settings: SimulateSettings) -> ReplySplit:
    """Depends on the posts, the seed, the kind of split and the two sizes; never on a model or a recipe."""
    assert settings.split != "auto", "`choose_split` settles it"
    usable, counts = _usable(posts, settings)
    sizes = dict(usable["author"].value_counts().iter_rows())
    eligible = [author for author, size in sizes.items() if size >= MIN_REPLIES]
    if not eligible:
        raise InputError(
            f"No author has {MIN_REPLIES} replies with a text, a parent's text and what the split needs "
            f"(the most is {max(sizes.values(), default=0)}). Check --author and --parent, or add replies."
        )
    eligible.sort(key=lambda author: content_key(settings.seed, "author", author))
    authors = sorted(eligible[: settings.n_authors])
    chosen = usable.filter(pl.col("author").is_in(authors))
    replies: dict[str, list[Reply]] = {author: [] for author in authors}
    for row in chosen.select(*Reply._fields[:-1], thread_of(chosen)).iter_rows():
        replies[row[2]].append(Reply(*row))

    threads = _test_threads(chosen, settings.seed) if settings.split == "thread" else set()
    parts = {author: _divide(own, settings, threads) for author, own in replies.items()}
    test = _TestPart([reply for _, held in parts.values() for reply in held], chosen["text"].to_list())
    training = {
        author: [each for each in kept if not test.leaks(each)] for author, (kept, _) in parts.items()
    }
    askable = [[each for each in held if not test.holds_parent(each)] for _, held in parts.values()]
    messages = [reply for held in askable for reply in held[: settings.n_replies]]
    if not messages:
        raise InputError(
            "No test reply is left to simulate: there is none, or each answers another test reply, "
            "which may not appear in a prompt. Try --split random, or fewer authors."
        )
    counts |= {
        "authors": len(sizes),
        "eligible_authors": len(eligible),
        "chosen_authors": len(authors),
        "training": sum(map(len, training.values())),
        "withheld": sum(len(kept) - len(training[author]) for author, (kept, _) in parts.items()),
        "test": test.size,
        "answers_test_reply": test.size - sum(map(len, askable)),
        "messages": len(messages),
        "authors_without_training": len({reply.author for reply in messages if not training[reply.author]}),
        "authors_short_of_messages": sum(len(held) < settings.n_replies for held in askable),
    }
    return ReplySplit(training, messages, chosen, counts | _overlap(training, messages))


def share_with_thread(posts: pl.DataFrame) -> float:
    """Of the replies that have an author and a parent's text."""
    threads = posts.drop_nulls(["author", "parent_text"]).select(thread_of(posts))[THREAD]
    return threads.count() / max(len(threads), 1)


def _test_threads(posts: pl.DataFrame, seed: int) -> set[str]:
    """Whole threads, the same for all authors, that hold about the test share of the replies."""
    sizes = dict(posts[THREAD].value_counts().iter_rows())
    if len(sizes) < 2:
        raise InputError("All replies are in one thread. Check --thread, or give --split random.")
    held, lacking = set(), TEST_SHARE * len(posts)
    order = sorted(sizes, key=lambda thread: content_key(seed, "thread", thread))
    for thread in order:
        if sizes[thread] < 2 * lacking:
            held.add(thread)
            lacking -= sizes[thread]
    return held or {min(order, key=sizes.__getitem__)}


def _overlap(training: dict[str, list[Reply]], messages: Sequence[Reply]) -> dict[str, int]:
    """How many test messages continue a conversation that a model may learn. Unknown without threads."""
    placed = [reply for reply in messages if reply.thread is not None]
    seen = {(reply.author, reply.thread) for own in training.values() for reply in own}
    threads = {thread for _, thread in seen}
    overlap = {
        "messages_with_thread": len(placed),
        "sharing_thread": sum(reply.thread in threads for reply in placed),
        "sharing_author_and_thread": sum((reply.author, reply.thread) in seen for reply in placed),
    }
    return overlap if placed else {"messages_with_thread": 0}


def _usable(posts: pl.DataFrame, settings: SimulateSettings) -> tuple[pl.DataFrame, dict[str, int]]:
    needs = {
        "author": "an author. Name its column with --author",
        "parent_text": "the text that it answers. Name its column with --parent",
    }
    given = next((name for name in posts.columns if name.strip().lower() == "training"), None)
    training = pl.col(given).cast(pl.String) if given else pl.lit(None, pl.String)
    training = training.str.strip_chars().str.to_lowercase()
    posts = posts.select(
        _ROLES, training=training.replace_strict(_GIVEN, default=None, return_dtype=pl.Boolean)
    )
    if settings.split == "time":
        needs["time"] = "a date, which --split time needs. Name its column with --time"
    if settings.split == "thread":
        needs[THREAD] = "a thread, which --split thread needs. Name its column with --thread"
        posts = posts.with_columns(thread_of(posts))
    if settings.split == "given":
        needs["training"] = "1 or 0 in a column named training, which --split given needs"
    for column, lack in needs.items():
        if posts[column].null_count() == posts.height:
            raise InputError(f"No reply has {lack}.")
    whole = posts.drop_nulls(list(needs))
    for column in ("text", "parent_text"):
        whole = whole.filter(prepare(whole[column])["dropped"].is_null())
    distinct = whole.unique(["id", "author", "text", "parent_text"], maintain_order=True)
    repeat = pl.int_range(pl.len()).over("id")
    pair = pl.when(repeat > 0).then(pl.format("{}#{}", "id", repeat + 1)).otherwise("id")
    counts = {
        "read": posts.height,
        "incomplete": posts.height - whole.height,
        "repeated": whole.height - distinct.height,
    }
    return distinct.with_columns(pair=pair), counts


def _divide(
    replies: list[Reply], settings: SimulateSettings, test_threads: set[str]
) -> tuple[list[Reply], list[Reply]]:
    """Training and test replies, each in a random order that does not follow the order of the rows."""
    shuffled = sorted(
        replies, key=lambda each: content_key(settings.seed, each.author, each.text, each.parent_text)
    )
    ordered = sorted(shuffled, key=lambda each: each.time or "") if settings.split == "time" else shuffled
    held = set(ordered[-round(len(ordered) * TEST_SHARE) :])
    if settings.split == "given":
        held = {reply for reply in replies if not reply.training}
    if settings.split == "thread":
        held = {reply for reply in replies if reply.thread in test_threads}
    return [each for each in shuffled if each not in held], [each for each in shuffled if each in held]


class _TestPart:
    """All authors' test replies, drawn or not, and the ways in which another reply can give one away."""

    def __init__(self, replies: Sequence[Reply], all_texts: Sequence[str]) -> None:
        self.size = len(replies)
        self._ids = {reply.id for reply in replies}
        self._texts = {normal_form(reply.text) for reply in replies}
        self._parent_ids = {reply.parent_id for reply in replies} - {None}
        self._parents = {normal_form(reply.parent_text) for reply in replies}
        runs = {run for reply in replies for run in _runs(reply.text)}
        uses = Counter(run for text in all_texts for run in _runs(text) & runs)
        self._runs = {run for run in runs if uses[run] < _BOILERPLATE}

    def _holds(self, text: str) -> bool:
        return normal_form(text) in self._texts or not self._runs.isdisjoint(_runs(text))

    def holds_parent(self, reply: Reply) -> bool:
        return reply.parent_id in self._ids or self._holds(reply.parent_text)

    def leaks(self, reply: Reply) -> bool:
        same_parent = reply.parent_id in self._parent_ids or normal_form(reply.parent_text) in self._parents
        return same_parent or self._holds(reply.text) or self.holds_parent(reply)


def _runs(text: str) -> set[int]:
    return set(Runs.of_texts([text], QUOTE).hashes.tolist())


_WITH_THREAD = 0.9  # of the replies have a thread; a split by thread leaves out the others
_TAUGHT = 0.5  # of the test messages are by an author who has a training reply
_TESTED = TEST_SHARE / 2  # of the replies; one huge thread can leave fewer
_FOR_INTERVALS = 4  # threads; an audit gives no interval for fewer clusters
_SAID = {"random": "at random", "time": "by time", "thread": "by thread", "given": "by their column training"}
_EARLIER = "splits", "earlier"  # the record in a store. Releases up to 0.2.0 wrote none
_SPLIT_WORK = "messages", "personas", "adapters"


@dataclass(frozen=True)
class ChosenSplit:
    split: ReplySplit
    how: How
    reason: str  # a sentence, or several

    def describe(self) -> Iterator[str]:
        yield self.reason
        counts = self.split.counts
        if counts.get("sharing_thread"):
            placed = counts["messages_with_thread"]
            yield (
                f"{counts['sharing_thread'] / placed:.0%} of the test messages share a thread with a "
                f"training reply, and {counts['sharing_author_and_thread'] / placed:.0%} with one by the "
                "same author, which flatters a model that learns from them."
            )
        if self.how == "thread" and (threads := _n_test_threads(self.split)) < _FOR_INTERVALS:
            yield (
                f"The test messages come from only {counted(threads, 'thread')}. For an audit with "
                "intervals, add replies from more threads."
            )


def choose_split(posts: pl.DataFrame, settings: SimulateSettings, *, was_random: bool = False) -> ChosenSplit:
    """`was_random` says that an earlier release began to simulate these posts in the same folder."""

    def by(how: How, reason: str) -> ChosenSplit:
        return ChosenSplit(split_replies(posts, settings.model_copy(update={"split": how})), how, reason)

    if settings.split != "auto":
        return by(settings.split, f"The replies are split {_SAID[settings.split]}.")
    at_random, advice = (
        "The replies are split at random",
        "For a test on new conversations, give --split thread.",
    )
    if settings.protocol == "paper":
        return by("random", f"{at_random}, as in CHAT. {advice}")
    if was_random:
        return by("random", f"{at_random}, to resume the work that an earlier release began here. {advice}")
    if (known := share_with_thread(posts)) < _WITH_THREAD:
        lack = f"only {known:.0%} have a thread" if known else "none has a thread"
        return by("random", f"{at_random}, since {lack}. If the file has threads, name them with --thread.")
    try:
        chosen = by(
            "thread", "The replies are split by thread, so the test is on conversations new to the model."
        )
    except InputError:  # a fault that is not the threads' stops the random split too
        return by("random", f"{at_random}, since a split by thread would leave no test message.")
    if shortfall := _shortfall(chosen.split):
        return by("random", f"{at_random}, since a split by thread would leave {shortfall}.")
    return chosen


def _n_test_threads(split: ReplySplit) -> int:
    return len({reply.thread for reply in split.messages})


def _shortfall(split: ReplySplit) -> str | None:
    messages = split.messages
    if _n_test_threads(split) == 1:
        return "only one thread to test on"
    taught = sum(bool(split.training[reply.author]) for reply in messages) / len(messages)
    if taught < _TAUGHT:
        return f"the authors of {1 - taught:.0%} of the test messages without a reply to learn from"
    if (tested := split.counts["test"] / len(split.posts)) < _TESTED:
        return f"only {tested:.0%} of the replies to test on"
    return None


def begun_earlier(store: Store, inputs: Sequence[str], finished: Collection[str]) -> dict[str, list[str]]:
    """Each input whose work in this store an earlier release began -> the splits that it may have used.

    Its messages name neither, so the first run of a later release takes them to be for its own `inputs`, and
    settles that with `remember_begun`. Only a run that `finished` says how it split.
    """
    if record := store.get(*_EARLIER):
        return dict(record["splits"])
    return dict.fromkeys(inputs, sorted(finished or _SAID)) if any(map(store.holds, _SPLIT_WORK)) else {}


def as_begun(options: ReadOptions, split: str, begun: Collection[str]) -> ReadOptions:
    """Read as earlier releases did, if one may have `begun` this split. Any other reading would shift it.

    They kept retweets and deletion notices, as the papers do. Their default split was `random`.
    """
    if ("random" if split == "auto" else split) not in begun:
        return options
    return replace(options, protocol="paper", threads_after_filters=True)


def remember_begun(store: Store, splits: Mapping[str, Sequence[str]]) -> None:
    """Call before any work is stored, which would otherwise pass for an earlier release's."""
    store.put(*_EARLIER, {"splits": dict(splits)})
