"""Which split `auto` stands for, and why. A folder that an earlier release began keeps its split."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.options import Split as How
from ringtrue.core.words import counted
from ringtrue.posts.options import ReadOptions
from ringtrue.simulation.settings import SimulateSettings
from ringtrue.simulation.split import TEST_SHARE, Split, share_with_thread, split_replies
from ringtrue.simulation.store import Store

_KNOWN = 0.9  # of the replies have a thread; a split by thread leaves out the others
_TAUGHT = 0.5  # of the test messages are by an author who has a training reply
_TESTED = TEST_SHARE / 2  # of the replies; one huge thread can leave fewer
_FOR_INTERVALS = 4  # threads; an audit gives no interval for fewer clusters
_SAID = {"random": "at random", "time": "by time", "thread": "by thread", "given": "by their column training"}
_EARLIER = "splits", "earlier"  # the record in a store. Releases up to 0.2.0 wrote none
_SPLIT_WORK = "messages", "personas", "adapters"


@dataclass(frozen=True)
class ChosenSplit:
    split: Split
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
        if self.how == "thread" and (threads := _test_threads(self.split)) < _FOR_INTERVALS:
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
    if (known := share_with_thread(posts)) < _KNOWN:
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


def _test_threads(split: Split) -> int:
    return len({reply.thread for reply in split.messages})


def _shortfall(split: Split) -> str | None:
    messages = split.messages
    if _test_threads(split) == 1:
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
