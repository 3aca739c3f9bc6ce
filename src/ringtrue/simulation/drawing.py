"""Getting valid completions for many prompts: fit, draw, reject, draw again, and store each at once."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, NotRequired, TypedDict, cast

from ringtrue.core.errors import ExternalError
from ringtrue.core.progress import bar, note
from ringtrue.core.seeds import content_key, derive_seed
from ringtrue.core.words import counted
from ringtrue.simulation.cleaning import Cleaned, Ending, Screen, judge_list
from ringtrue.simulation.engines.engine import THINKING_FIX, Bias, Completion, Decoding, Engine, Usage
from ringtrue.simulation.settings import Sampling
from ringtrue.simulation.store import Store


class Size(NamedTuple):
    """What the first round will take, as services charge for it. Redrawing the rejects adds to it."""

    requests: int = 0
    prompt_tokens: int = 0  # each request pays for its prompt again
    completion_tokens: int = 0  # at most

    def __str__(self) -> str:
        return (
            f"{self.requests:,} requests, roughly {self.prompt_tokens:,} prompt tokens and at most "
            f"{self.completion_tokens:,} completion tokens"
        )


def total(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(*sizes, strict=True)))


ROUNDS = 5
# Part of every key. Raise it when sampling, cleaning or training changes, so that older work is not reused.
METHOD_VERSION = 1
_NO_TEXT = ("empty", "unfinished_thinking")
_HOPELESS = 20  # completions without any text, after which a run that has had none stops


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

    def fit(self, task: Task) -> int | None:
        """How many optional pieces must go to leave room for the reply; None if that is not enough."""
        if self.engine.context is None:
            return 0
        room = self.engine.context - self.sampling.max_new_tokens
        choices = range(task.optional + 1)
        return next((cuts for cuts in choices if self.engine.count_tokens(task.prompt(cuts)) <= room), None)

    def size(self, tasks: Iterable[Task], choices: int | None) -> Size:
        """On a server that gives so many completions for one request; with None, as many as are wanted."""
        sizes = []
        for task in tasks:
            if (cuts := self.fit(task)) is not None:
                completions = -(-task.wanted // (self.listed or 1))
                requests = -(-completions // (choices or completions))
                read = requests * self.engine.count_tokens(task.prompt(cuts))
                sizes.append(Size(requests, read, completions * self.sampling.max_new_tokens))
        return total(sizes)

    def draw(self, tasks: Sequence[Task], store: Store, kind: str) -> list[Drawn]:
        """The outcome of each task, from the store where it is there. `kind` is a plural noun."""
        engine = dict(self.engine.describe())
        choices = engine.pop("observed").get("choices_per_request")
        settings = {
            "engine": engine,
            "sampling": self.sampling.model_dump(),
            "ending": asdict(self.ending),
            "seed": self.seed,
            "listed": self.listed,
            "method": METHOD_VERSION,
        }
        keys = [
            content_key(settings, task.name, task.wanted, task.prompt(0), task.parent, task.examples)[:32]
            for task in tasks
        ]
        with store.lock(content_key(sorted(keys))[:32]):
            missing = {key: task for key, task in zip(keys, tasks, strict=True) if not store.get(kind, key)}
            if len(missing) < len(tasks):
                note(f"{len(tasks) - len(missing):,} of {len(tasks):,} {kind} are already finished.")
            if missing:
                note(f"Writing {counted(len(missing), kind.removesuffix('s'))} with {engine['model']}.")
                if choices:
                    note(f"That takes {self.size(missing.values(), choices)}, before redrawing.")
                stored = (cast(Drawn | None, store.get(kind, key)) for key in keys)
                watch = _Watch(self.sampling, has_text=any(each and valid(each) for each in stored))
                with bar(kind.capitalize(), len(missing)) as advance:
                    for order in self._run(missing, watch):
                        store.put(kind, order.key, {**settings, **order.outcome()})
                        advance(1)
        return [cast(Drawn, store.get(kind, key)) for key in keys]

    def _run(self, tasks: dict[str, Task], watch: "_Watch") -> Iterator["_Order"]:
        fits = {key: self.fit(task) for key, task in tasks.items()}
        yield from (_Order(key, tasks[key], self, None, watch) for key, cuts in fits.items() if cuts is None)
        if fitting := [key for key, cuts in fits.items() if cuts is not None]:
            decoding = Decoding(self.sampling, self.ending.stops, self.ending.has_ended)
            if self.listed:
                decoding = replace(decoding, has_ended=lambda text: False)
            yield from self.engine.run(
                (_Order(key, tasks[key], self, fits[key], watch) for key in fitting), decoding
            )


@dataclass
class _Watch:
    """Stops a run in which the model writes nothing, before it is paid for five times over."""

    sampling: Sampling
    has_text: bool
    empty: int = 0  # completions

    def see(self, verdicts: Sequence[Cleaned], *, is_redraw: bool) -> None:
        reasons = {verdict["reason"] for verdict in verdicts}
        if reasons - {*_NO_TEXT, "refusal"}:
            self.has_text = True
        if self.has_text or "refusal" in reasons:
            return
        self.empty += len(verdicts)
        if is_redraw and self.empty >= _HOPELESS:
            raise ExternalError(
                f"The model wrote nothing usable, so the run stops early: {self.empty:,} answers in a row "
                + (
                    f"spent all {self.sampling.max_new_tokens:,} tokens on thinking. {THINKING_FIX}"
                    if "unfinished_thinking" in reasons
                    else "were empty. Check --kind, or choose another model."
                )
            )


class _Order:
    def __init__(self, key: str, task: Task, drawing: Drawing, left_out: int | None, watch: _Watch) -> None:
        self.key, self._task, self._drawing, self._watch = key, task, drawing, watch
        self._usage, self._filtered = Usage(), 0
        self._too_long = left_out is None
        self._left_out = task.optional if left_out is None else left_out
        self.prompt = task.prompt(self._left_out)
        self.bias = drawing.bias(task.author)
        self._verdicts: list[Cleaned] = []
        self._round = 0

    @property
    def shared(self) -> str:
        return self._task.shared(self._left_out)

    def seeds(self) -> list[int]:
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
        verdicts: list[Cleaned] = []
        for completion in completions:
            verdicts += judge_list(completion, screen) if self._drawing.listed else [screen.judge(completion)]
            self._usage = self._usage.plus(completion.usage)
            self._filtered += completion.refused
        self._watch.see(verdicts, is_redraw=self._round > 0)
        self._verdicts += verdicts
        self._round += 1

    def shorten(self) -> None:
        self._too_long = self._left_out == self._task.optional
        self._left_out += not self._too_long
        self.prompt = self._task.prompt(self._left_out)
        self._verdicts, self._round, self._filtered = [], 0, 0

    def outcome(self) -> Drawn:
        return Drawn(
            key=self.key,
            name=self._task.name,
            prompt=self.prompt,
            left_out=self._left_out,
            too_long=self._too_long,
            verdicts=self._verdicts,
            filtered=self._filtered,
            usage=self._usage._asdict(),
        )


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
