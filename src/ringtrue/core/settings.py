"""The settings of an audit. A protocol is a named bundle of them, never a second code path."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal

from ringtrue.core.errors import InputError
from ringtrue.core.options import DEFAULT_MARGIN, DEFAULT_SAMPLE, DEVICE, PROTOCOL, SEED, ProtocolName

QUICK = "quick"
LENGTH = "length"
STYLE = "style"
# What else a selection may optimise. Matched n-grams make the markers and the variety of words alike.
SIMILARITY, NGRAMS = "similarity", "ngrams"
SIGNIFICANT = 0.05
CHANCE = 0.5
BERT = "google-bert/bert-base-uncased"
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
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
    margins: dict[str, float] = field(default_factory=dict)  # by measure; under "", for all others
    focus: tuple[str, ...] = ()
    against: str | None = None
    keep_scores: bool = False
    group: str | None = None
    written_in: tuple[str, ...] = ()  # codes; none where the languages are detected
    encoder: str | None = None
    sentiment_text: Literal["normalised", "as_typed"] = "normalised"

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

    def margin_of(self, measure: str) -> float:
        named = (margin for name, margin in self.margins.items() if is_meant(name, measure))
        return next(named, self.margins.get("", DEFAULT_MARGIN))

    def is_focus(self, measure: str) -> bool:
        return not self.focus or any(is_meant(name, measure) for name in self.focus)


def encoder_for(is_english: bool) -> str:
    return EMBEDDING_MODEL if is_english else MULTILINGUAL_MODEL


def is_meant(name: str, measure: str) -> bool:
    """In any letter case. The column of a category stands for each of its values."""
    return bool(name) and name.strip().casefold() in (
        measure.casefold(),
        measure.casefold().partition("=")[0],
    )


def margins(given: Any) -> dict[str, float]:
    """From a number, `NAME=NUMBER`, a list of those, or a dict by measure."""
    if isinstance(given, Mapping):
        given = [f"{name}={value}" for name, value in given.items()]
    found = {}
    for each in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        name, _, number = str(each).rpartition("=")
        try:
            margin = float(number.replace(",", "."))
        except ValueError:
            margin = 0
        if not 0 < margin < float("inf"):
            raise InputError(
                f"Cannot use --margin {each!r}. Give a number above 0, as in 0.2 or word_count=0.1."
            )
        found[name.strip()] = margin
    return found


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
        sentiment_text="as_typed",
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
