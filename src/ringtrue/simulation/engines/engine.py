"""What every engine offers, and what it asks of the work that it is given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from ringtrue.simulation.engines.spending import Size
from ringtrue.simulation.settings import Sampling
from ringtrue.stats.arrays import Codes, Floats


class Usage(NamedTuple):
    """What some work took, by the engine's own count."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    thinking_tokens: int = 0  # of the completion tokens, where a server tells them apart
    uncounted_requests: int = 0  # whose answers gave no count

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class Completion:
    text: str
    seed: int
    cut_off: bool = False  # stopped by the token limit
    refused: bool = False  # stopped by a server's content filter
    # Where one request brings several completions, the first carries all that it took.
    usage: Usage = field(default=Usage(), compare=False)


@dataclass(frozen=True)
class Decoding:
    sampling: Sampling
    # Two ways to save tokens after a post's end. Cleaning finds that end again, so an engine may use neither.
    stops: tuple[str, ...] = ()
    has_ended: Callable[[str], bool] = lambda text: False
    ceiling: Size | None = None  # of all that a server's engine asks for, from its probe on


class Bias(NamedTuple):
    """What is added to the logits of some tokens."""

    tokens: Codes
    amounts: Floats


class Heed(NamedTuple):
    """What a continuation adds to its attention scores for some tokens of the prompt."""

    places: slice
    amount: float


class Order(Protocol):
    """One prompt, and the rounds of completions that it needs."""

    @property
    def prompt(self) -> str: ...

    @property
    def shared(self) -> str:
        """The start of the prompt that the next orders' prompts may have too. An engine may read it once."""

    @property
    def bias(self) -> Bias | None:
        """Only a local engine is given an order that has one."""

    @property
    def heed(self) -> Heed | None:
        """Likewise. It has no effect on a model that cannot share a prompt."""

    def seeds(self) -> list[int]:
        """One for each completion wanted next; none when the order is finished."""

    def take(self, completions: Sequence[Completion]) -> None:
        """Those of the first seeds, or of all."""

    def shorten(self) -> None:
        """Move to a shorter prompt or, when there is none, finish with nothing."""


OrderT = TypeVar("OrderT", bound=Order)


class Engine(Protocol):
    instruct: bool  # whether the model takes instructions, or continues a document
    context: int | None  # tokens of prompt and completion together, where known

    def describe(self) -> dict[str, Any]:
        """All that the engine contributes to its output. It is recorded, and keys the work.

        The entry `observed` is only recorded: it holds what trials showed, and they are subject to chance.
        """

    def count_tokens(self, prompt: str) -> int: ...

    def run(self, orders: Iterable[OrderT], decoding: Decoding) -> Iterator[OrderT]:
        """Yield each order as soon as it is finished."""
