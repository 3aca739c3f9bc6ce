"""Getting valid completions for many prompts: fit, draw, reject, draw again, and store each at once."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NotRequired, TypedDict, cast

from ringtrue.core.progress import bar, note, warn
from ringtrue.core.seeds import content_key, derive_seed
from ringtrue.core.words import counted
from ringtrue.posts.text.answers import after_thinking
from ringtrue.simulation.cleaning import Cleaned, Ending, Screen, judge_list
from ringtrue.simulation.engines.engine import Bias, Completion, Decoding, Engine, Heed, Usage
from ringtrue.simulation.engines.spending import Size, Watch, probe_size, total
from ringtrue.simulation.settings import Sampling
from ringtrue.simulation.store import Store

ROUNDS = 5
# Part of every key. Raise it when sampling, cleaning or training changes, so that older work is not reused.
METHOD_VERSION = 1


@dataclass(frozen=True)
class Task:
    name: str
    wanted: int
    prompt: Callable[[int], str]  # given the number of its optional pieces to leave out
    optional: int = 0
    parent: str | None = None
    examples: tuple[str, ...] = ()  # real posts that the model has seen
    learned: Container[str] = ()  # holds the posts that repeat an adapter's training text
    shared: Callable[[int], str] = lambda cuts: ""  # the start of the prompt that other tasks have too
    author: str = ""
    message: Callable[[int], slice] = lambda cuts: slice(0)  # the places of the parent's tokens in the prompt
    heed: float = 0.0  # how much more the model attends to those

    def key(self, settings: Mapping[str, Any]) -> str:
        own = self.name, self.wanted, self.prompt(0), self.parent, self.examples
        return content_key(settings, *own, *([self.heed] if self.heed else []))[:32]


class Drawn(TypedDict):
    key: str
    name: str
    prompt: str
    left_out: int
    too_long: bool  # even with every optional piece left out, so nothing was drawn
    verdicts: list[Cleaned]
    # Release 0.1.0 recorded neither.
    filtered: NotRequired[int]  # completions that a content filter blocked
    usage: NotRequired[dict[str, int]]


def valid(drawn: Drawn) -> list[Cleaned]:
    return [verdict for verdict in drawn["verdicts"] if verdict["reason"] is None]


@dataclass(frozen=True)
class Drawing:
    engine: Engine
    sampling: Sampling
    ending: Ending
    seed: int
    listed: int | None = None  # posts in one completion, in verbalized sampling
    bias: Callable[[str], Bias | None] = lambda author: None  # comes with an adapter, whose hash keys it
    shared_ceiling: Size | None = None  # where one run draws several times

    def fit(self, task: Task) -> int | None:
        """How many optional pieces must go to leave room for the reply; None if that is not enough."""
        if self.engine.context is None:
            return 0
        room = self.engine.context - self.sampling.max_new_tokens
        choices = range(task.optional + 1)
        return next((cuts for cuts in choices if self.engine.count_tokens(task.prompt(cuts)) <= room), None)

    def size(self, tasks: Iterable[Task], choices: int | None) -> Size:
        """Of the first round, where one request gives so many completions; with None, all that are wanted."""
        sizes = []
        for task in tasks:
            if (cuts := self.fit(task)) is not None:
                completions = -(-task.wanted // (self.listed or 1))
                requests = -(-completions // (choices or completions))
                read = requests * self.engine.count_tokens(task.prompt(cuts))
                sizes.append(Size(requests, read, completions * self.sampling.max_new_tokens))
        return total(sizes)

    def ceiling(self, tasks: Iterable[Task], choices: int = 1) -> Size:
        """The most that a server is asked for. Retries share it with the probe and the later rounds."""
        return total([*[self.size(tasks, choices)] * ROUNDS, probe_size(self.sampling.max_new_tokens)])

    def settings(self) -> dict[str, Any]:
        """All that keys the work, besides a task."""
        return {
            "engine": {name: each for name, each in self.engine.describe().items() if name != "observed"},
            "sampling": self.sampling.model_dump(),
            "ending": asdict(self.ending),
            "seed": self.seed,
            "listed": self.listed,
            "method": METHOD_VERSION,
        }

    def draw(self, tasks: Sequence[Task], store: Store, kind: str) -> list[Drawn]:
        """The outcome of each task, from the store where it is there. `kind` is a plural noun."""
        engine, settings = self.engine.describe(), self.settings()
        choices = engine["observed"].get("choices_per_request")
        keys = [task.key(settings) for task in tasks]
        with store.lock(content_key(sorted(keys))[:32]):
            shelf, watch = _Shelf(store, kind, settings), Watch(self.sampling.max_new_tokens, bool(choices))
            missing = {}
            for key, task in zip(keys, tasks, strict=True):
                if drawn := shelf.finished(key):
                    watch.written += len(valid(drawn))
                else:
                    missing[key] = task
            if len(missing) < len(tasks):
                note(f"{len(tasks) - len(missing):,} of {len(tasks):,} {kind} are already finished.")
            if missing:
                note(f"Writing {counted(len(missing), kind.removesuffix('s'))} with {engine['model']}.")
                self._run(missing, shelf, watch, choices)
        return [cast(Drawn, store.get(kind, key)) for key in keys]

    def _run(self, tasks: dict[str, Task], shelf: "_Shelf", watch: Watch, choices: int | None) -> None:
        decoding = Decoding(self.sampling, self.ending.stops, self.ending.has_ended)
        if self.listed:
            decoding = replace(decoding, has_ended=lambda text: False)
        if choices:
            decoding = replace(decoding, ceiling=self.shared_ceiling or self.ceiling(tasks.values(), choices))
            first = self.size(tasks.values(), choices).requests
            note(
                f"With the probe, redrawing and retries, the {shelf.kind} take at most {decoding.ceiling}. "
                f"If none is drawn again, these take {counted(first, 'request')}."
            )
        fits = {key: self.fit(task) for key, task in tasks.items()}
        fitting = [key for key, cuts in fits.items() if cuts is not None]
        with bar(shelf.kind.capitalize(), len(tasks)) as advance:
            for key in fits.keys() - fitting:
                _Order(key, tasks[key], self, None, shelf, watch).keep()
                advance(1)
            orders = (_Order(key, tasks[key], self, fits[key], shelf, watch) for key in fitting)
            for _ in self.engine.run(orders, decoding) if fitting else ():
                advance(1)


@dataclass(frozen=True)
class _Shelf:
    """Where the outcomes of one kind are stored, with the settings that they share."""

    store: Store
    kind: str
    settings: Mapping[str, Any]

    def finished(self, key: str) -> Drawn | None:
        drawn = cast(Drawn | None, self.store.get(self.kind, key))
        # Releases that stored no `round` knew only one of the marks of thinking.
        texts = [each["text"] for each in valid(drawn)] if drawn and "round" not in drawn else []
        if any(after_thinking(text) != text for text in texts):
            warn(
                f"{self.store.path(self.kind, key)} took the model's thinking for a post, and is drawn again."
            )
            self.store.path(self.kind, key).unlink()
            return None
        return drawn


class _Order:
    """Stores itself when it is finished and, where answers are paid for, after each of them."""

    def __init__(
        self, key: str, task: Task, drawing: Drawing, left_out: int | None, shelf: _Shelf, watch: Watch
    ) -> None:
        self._key, self._task, self._drawing, self._shelf, self._watch = key, task, drawing, shelf, watch
        draft = (shelf.store.get_draft(shelf.kind, key) if watch.is_paid else None) or {}
        self._too_long = left_out is None
        self._left_out: int = draft.get("left_out", task.optional if left_out is None else left_out)
        self._usage, self._filtered = Usage(**draft.get("usage", {})), draft.get("filtered", 0)
        self._verdicts: list[Cleaned] = draft.get("verdicts", [])
        self._round: int = draft.get("round", 0)
        self._unanswered: list[int] = draft.get("unanswered", [])  # the seeds left of a round that has begun
        self.prompt = task.prompt(self._left_out)
        self.bias = drawing.bias(task.author)

    @property
    def shared(self) -> str:
        return self._task.shared(self._left_out)

    @property
    def heed(self) -> Heed | None:
        return Heed(self._task.message(self._left_out), self._task.heed) if self._task.heed else None

    def seeds(self) -> list[int]:
        if self._unanswered:
            return self._unanswered
        # A prompt that a filter blocks every time is not sent again and again.
        is_blocked = self._filtered == len(self._verdicts) >= ROUNDS
        if self._too_long or self._round == ROUNDS or is_blocked:
            return []
        lacking = self._task.wanted - sum(verdict["reason"] is None for verdict in self._verdicts)
        calls = -(-lacking // (self._drawing.listed or 1))
        return [
            derive_seed(self._drawing.seed, self._task.name, self._round, index) for index in range(calls)
        ]

    def take(self, completions: Sequence[Completion]) -> None:
        task = self._task
        screen = Screen(self._drawing.ending, self.prompt, task.parent, task.examples, task.learned)
        is_redraw, self._unanswered = self._round > 0, self.seeds()[len(completions) :]
        for completion in completions:
            verdicts = judge_list(completion, screen) if self._drawing.listed else [screen.judge(completion)]
            self._verdicts += verdicts
            self._usage = self._usage.plus(completion.usage)
            self._filtered += completion.refused
            self._watch.see(verdicts[0]["reason"])
        self._round += not self._unanswered
        self.keep()
        if is_redraw:
            self._watch.check()

    def shorten(self) -> None:
        self._too_long = self._left_out == self._task.optional
        self._left_out += not self._too_long
        self.prompt = self._task.prompt(self._left_out)
        self._verdicts, self._round, self._unanswered, self._filtered = [], 0, [], 0
        self.keep()

    def keep(self) -> None:
        outcome = Drawn(
            key=self._key,
            name=self._task.name,
            prompt=self.prompt,
            left_out=self._left_out,
            too_long=self._too_long,
            verdicts=self._verdicts,
            filtered=self._filtered,
            usage=self._usage._asdict(),
        )
        store, kind = self._shelf.store, self._shelf.kind
        record = {**self._shelf.settings, **outcome, "round": self._round}
        if not self.seeds():
            store.put(kind, self._key, record)
        elif self._watch.is_paid:
            store.put_draft(kind, self._key, {**record, "unanswered": self._unanswered})


def tally(outcomes: Sequence[Drawn]) -> dict[str, Any]:
    verdicts = [verdict for drawn in outcomes for verdict in drawn["verdicts"]]
    rejected = Counter(verdict["reason"] for verdict in verdicts if verdict["reason"])
    return {
        "prompts": len(outcomes),
        "shortened": sum(drawn["left_out"] > 0 and not drawn["too_long"] for drawn in outcomes),
        "too_long": sum(drawn["too_long"] for drawn in outcomes),
        "drawn": len(verdicts),
        "rejected": dict(rejected.most_common()),
        "rejection_rate": rejected.total() / len(verdicts) if verdicts else None,
        "trimmed": sum(verdict["trimmed"] and not verdict["reason"] for verdict in verdicts),
        "filtered": sum(drawn.get("filtered", 0) for drawn in outcomes),
        "filtered_prompts": sum(bool(drawn.get("filtered")) and not valid(drawn) for drawn in outcomes),
        "usage": {
            **{
                name: sum(drawn.get("usage", {}).get(name, 0) for drawn in outcomes) for name in Usage._fields
            },
            "uncounted_prompts": sum("usage" not in drawn for drawn in outcomes),
        },
    }
