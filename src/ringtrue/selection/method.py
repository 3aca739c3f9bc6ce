"""What a method of selection is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import polars as pl

from ringtrue.core.options import DEVICE, PROTOCOL, SEED
from ringtrue.core.settings import LENGTH, QUICK, STYLE
from ringtrue.measures.catalogue import LEXICAL

LEXICAL_AIMS = (*LEXICAL, QUICK, LENGTH, STYLE)


@dataclass(frozen=True)
class SelectionSettings:
    method: str
    size: int | None = None  # posts to keep of each source and run, from a pool with no pairs
    seed: int = SEED.default
    models: bool = True
    device: str = DEVICE.default
    protocol: str = PROTOCOL.default

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", SEED.parse(self.seed))


@dataclass(frozen=True)
class Method:
    name: str
    rule: str  # what it keeps of a message's candidates, for a methods paragraph
    choose: Callable[[pl.DataFrame, pl.DataFrame, SelectionSettings], pl.Series]  # pool, reference -> `row`s
    # `others` are real replies that no audit will use. `answers` are the true replies, which make an oracle.
    reference: Literal["none", "others", "answers"]
    aims: tuple[str, ...] = ()  # the measures and detectors that it optimises
    embeds: Literal["never", "if it can", "always"] = "never"
    takes_size: bool = False
    paper_learns_answers: bool = False  # under the paper protocol its reference may be the true replies

    def sees_answers(self, protocol: str) -> bool:
        return self.reference == "answers" or (self.paper_learns_answers and protocol == "paper")
