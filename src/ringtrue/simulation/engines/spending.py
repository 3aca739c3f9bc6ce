"""What a run may ask of a server, which charges for it, and the two guards that stop it."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ringtrue.core.errors import ExternalError

THINKING_FIX = "Give --reasoning-effort none, minimal or low, or raise --max-new-tokens to several thousand."
NO_TEXT = ("empty", "unfinished_thinking")
_PROBE_REQUESTS = 50  # a probe takes 10 to 25, and what it leaves is there for retries
_ENOUGH_TO_TELL = 20  # answers without any text


class Size(NamedTuple):
    requests: int = 0
    prompt_tokens: int = 0  # each request pays for its prompt again
    completion_tokens: int = 0  # if every answer runs to its limit

    def __str__(self) -> str:
        return (
            f"{self.requests:,} requests, {self.completion_tokens:,} completion tokens and roughly "
            f"{self.prompt_tokens:,} prompt tokens"
        )


def total(sizes: Iterable[Size]) -> Size:
    return Size(*map(sum, zip(*sizes, strict=True)))


def probe_size(max_new_tokens: int) -> Size:
    return Size(_PROBE_REQUESTS, _PROBE_REQUESTS * 20, _PROBE_REQUESTS * max(max_new_tokens, 100))


class Allowance:
    """Holds one connection's requests to the ceiling that was announced."""

    def __init__(self, ceiling: Size) -> None:
        self.ceiling = ceiling
        self._requests = self._tokens = 0
        self._lock = threading.Lock()

    def spend(self, tokens: int) -> None:
        """Before a request whose answers may be so many tokens long."""
        with self._lock:
            if (
                self._requests >= self.ceiling.requests
                or self._tokens + tokens > self.ceiling.completion_tokens
            ):
                raise ExternalError(
                    f"The run stops after {self._requests:,} requests, since more could pass its ceiling of "
                    f"{self.ceiling}. Many answers were lost or rejected. The rest are kept; "
                    "run again to go on."
                )
            self._requests += 1
            self._tokens += tokens

    def refund(self, tokens: int) -> None:
        """For a request that no model has read."""
        with self._lock:
            self._requests -= 1
            self._tokens -= tokens


@dataclass
class Watch:
    """Stops a run in which the model mostly writes nothing, before that is paid for five times over."""

    max_new_tokens: int
    is_paid: bool
    fix_of_thinking: str = THINKING_FIX
    fix_of_empty: str = "Check --kind, or choose another model."
    written: int = 0
    empty: int = 0
    thinking: int = 0

    def see(self, reason: str | None) -> None:
        """`reason` is why an answer was rejected, if it was."""
        self.written += reason not in (*NO_TEXT, "refusal")
        self.empty += reason == "empty"
        self.thinking += reason == "unfinished_thinking"

    def check(self) -> None:
        wasted = self.empty + self.thinking
        # Beyond nine answers in ten, five rounds leave most of the candidates missing.
        if wasted >= _ENOUGH_TO_TELL and (wasted > 9 * self.written if self.is_paid else not self.written):
            raise ExternalError(
                f"The model wrote {'too little' if self.written else 'nothing usable'}, so the run stops "
                f"early: {wasted:,} of {wasted + self.written:,} answers "
                + (
                    f"spent all {self.max_new_tokens:,} tokens on thinking. {self.fix_of_thinking}"
                    if self.thinking >= self.empty
                    else f"were empty. {self.fix_of_empty}"
                )
            )
