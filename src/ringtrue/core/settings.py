"""The settings of an audit. A protocol is a named bundle of them, never a second code path."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal

from ringtrue.core.errors import InputError
from ringtrue.core.options import DEFAULT_SAMPLE, DEVICE, PROTOCOL, SEED, ProtocolName

QUICK = "quick"
LENGTH = "length"
STYLE = "style"
# What else a selection may optimise. Matched n-grams make the markers and the variety of words alike.
SIMILARITY, NGRAMS = "similarity", "ngrams"
SIGNIFICANT = 0.05
CHANCE = 0.5
BERT = "google-bert/bert-base-uncased"
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOXICITY = "toxicity=unitary/toxic-bert:toxic"


@dataclass(frozen=True)
class AuditSettings:
    protocol: ProtocolName = PROTOCOL.default
    seed: int = SEED.default
    sample: int = DEFAULT_SAMPLE  # posts a side, for detectors and neural measures
    event_sample: int | None = None  # posts a side and event, for everything else; None takes all
    intervals: Literal["clustered", "bootstrap"] = "clustered"
    topic_tokens: Literal["words", "package"] = "words"
    topic_test: Literal["mean", "ranksums"] = "mean"
    detector: str = QUICK
    split: Literal["group", "row"] = "group"
    training: Literal["default", "paper"] = "default"
    allow_reference: bool = False  # audit a selection against the replies that it learned from
    classifiers: tuple[str, ...] = (TOXICITY,)
    models: bool = True
    device: str = DEVICE.default
    examples: bool = True

    def __post_init__(self) -> None:
        for name, least in (("seed", 0), ("sample", 10)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(f"--{name} must be a whole number of at least {least}, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if self.detector in (LENGTH, STYLE):
            raise InputError(
                f"The {self.detector} detector always runs. "
                "Give --detector an encoder's name, or leave it out."
            )


_PROTOCOLS = {
    "default": AuditSettings(),
    "paper": AuditSettings(
        protocol="paper",
        sample=13_500,  # nine events of 1,500
        event_sample=1500,
        intervals="bootstrap",
        topic_tokens="package",
        topic_test="ranksums",
        detector=BERT,
        split="row",
        training="paper",
        allow_reference=True,
    ),
}


def check_protocol(protocol: str) -> None:
    if protocol not in _PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}. Use 'default' or 'paper'.")


def audit_settings(protocol: str, **explicit: Any) -> AuditSettings:
    """The protocol's settings, overridden by each explicit one that is not None."""
    check_protocol(protocol)
    return replace(
        _PROTOCOLS[protocol], **{key: value for key, value in explicit.items() if value is not None}
    )
