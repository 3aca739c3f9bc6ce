"""The settings of an audit. A protocol is a named bundle of them, never a second code path."""

import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.options import (
    DEVICE,
    NO_MODELS,
    PROTOCOL,
    SEED,
    ProtocolName,
    as_names,
    options_of,
    parsed,
    setting,
    shared_setting,
    whole_number,
)

QUICK = "quick"
LENGTH = "length"
STYLE = "style"
RELATION = "relation"
# What else a selection may optimise. Matched n-grams make the markers and the variety of words alike.
SIMILARITY, NGRAMS = "similarity", "ngrams"
SIGNIFICANT = 0.05
CHANCE = 0.5
BERT = "google-bert/bert-base-uncased"
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOXICITY = "toxicity=unitary/toxic-bert:toxic"


DEFAULT_SAMPLE, DEFAULT_MARGIN = 2000, 0.2
_OWN, _CLOSE, _PEOPLE = "Your own measures", "Close enough, and did a change help", "Persons and groups"
_CONTENT = "Subjects and opinions"


def _margins(given: Any) -> dict[str, float]:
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


def _detector(name: Any) -> str:
    if name in (LENGTH, STYLE, RELATION):
        raise InputError(
            f"The {name} detector always runs. Give --detector an encoder's name, or leave it out."
        )
    return str(name)


def _names(given: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(as_names(given or ())))


def _own_measures(given: Any) -> dict[str, Any]:
    return dict(given) if isinstance(given, Mapping) else {name: name for name in _names(given)}


def _inputs(given: Any) -> tuple[Any, ...]:
    """Files become paths, and anything else is for the reader to judge."""
    several = given if isinstance(given, list | tuple) else [given]
    return tuple(expanded(each) if isinstance(each, str | os.PathLike) else each for each in several)


@dataclass(frozen=True, eq=False)
class AuditSettings:
    """Each `setting` is a flag, a keyword of `audit`, a key of a study's `[audit]`, and in the record."""

    source: str | None = setting(
        str,
        "COLUMN",
        "In one table of both sides, the column that says who wrote each row.",
        is_input=True,
        in_study=False,
    )
    observed: str | None = setting(
        str, "VALUE", "The value of that column which marks real people.", is_input=True, in_study=False
    )
    as_runs: bool = setting(
        bool,
        None,
        "The synthetic files are runs of one source, such as its seeds.",
        is_input=True,
        in_study=False,
    )
    sample: int = setting(
        int,
        "N",
        f"Posts a side for detectors and neural measures; usually {DEFAULT_SAMPLE:,}.",
        default=DEFAULT_SAMPLE,
        parse=partial(whole_number, "sample", 10),
    )
    detector: str = setting(
        str,
        "MODEL",
        "A Hugging Face encoder to fine-tune as a detector. Slow without a GPU.",
        default=QUICK,
        parse=_detector,
    )
    classifiers: tuple[str, ...] = setting(
        list[str],
        "NAME=MODEL:LABEL",
        "Measure with a text classifier too.",
        name="classifier",
        default=(TOXICITY,),
        parse=lambda given: (TOXICITY, *_names(given)),
    )
    written_in: tuple[str, ...] = setting(
        list[str], "CODE", "The posts' language, such as de; detected if left out. No filter.", parse=_names
    )
    encoder: str | None = setting(
        str, "MODEL", "A Hugging Face model that embeds posts; usually one for their language.", parse=str
    )
    measure: Mapping[str, Any] = setting(  # by name: a column, or a function
        list[str],
        "COLUMN",
        "A column of numbers to take as a measure.",
        _OWN,
        default={},
        parse=_own_measures,
        is_input=True,
    )
    category: tuple[str, ...] = setting(
        list[str],
        "COLUMN",
        "A column of labels; each label's share is a measure.",
        _OWN,
        parse=_names,
        is_input=True,
    )
    dictionary: tuple[Path, ...] = setting(
        list[Path],
        "FILE",
        "A LIWC .dic, or a table of `category` and `term`.",
        _OWN,
        parse=_inputs,
        is_input=True,
    )
    margins: Mapping[str, float] = setting(  # by measure; under "", for all others
        list[str],
        "[NAME=]X",
        f"The largest gap that is close enough, in standard deviations; usually {DEFAULT_MARGIN}.",
        _CLOSE,
        name="margin",
        default={},
        parse=_margins,
    )
    focus: tuple[str, ...] = setting(
        list[str], "NAME", "A measure that must be close enough; all if left out.", _CLOSE, parse=_names
    )
    against: str | None = setting(
        str, "SOURCE", "Say what every other source changed against this one.", _CLOSE, parse=str
    )
    require: tuple[str, ...] = setting(
        list[str],
        "QUESTION",
        "Write the results, but exit with code 4 unless this question passes, such as equivalent or change.",
        _CLOSE,
        parse=lambda given: _names(
            [each.strip().lower() for name in _names(given) for each in name.split(",")]
        ),
        in_study=False,
    )
    yardstick: tuple[Any, ...] = setting(
        list[Path],
        "FILE",
        "Other real posts, whose gaps show what a gap means.",
        _CLOSE,
        parse=_inputs,
        is_input=True,
    )
    reference: Any = setting(
        list[Path],
        "FILE",
        "Other real posts of the same authors, to learn their voices.",
        _PEOPLE,
        is_input=True,
        in_study=False,
    )
    group: str | None = setting(
        str, "COLUMN", "Compare the groups in this column, of the posts or of --author-table.", _PEOPLE
    )
    author_table: Any = setting(
        Path, "FILE", "A table with a row for each author.", _PEOPLE, is_input=True, in_study=False
    )
    stance: str | None = setting(
        str,
        "COLUMN",
        "Each post's position, or a sample's; found as `stance`. none turns it off.",
        _CONTENT,
        parse=str,
        is_input=True,
    )
    labels: tuple[Any, ...] = setting(
        Path,
        "FOLDER",
        "Positions from the filled sheets of `rate --ask`.",
        _CONTENT,
        default=(),
        parse=_inputs,
        is_input=True,
        in_study=False,
    )
    subject: str | None = setting(
        str,
        "COLUMN",
        "Each post's topic; found as `topic`. With none, subjects are learned.",
        _CONTENT,
        parse=str,
        is_input=True,
    )
    keep_scores: bool = setting(bool, None, "Add the table `scores`: each post's measures, without its text.")
    examples: bool = setting(
        bool,
        None,
        "Leave out all post text, names and paths, so that the result can be shared.",
        name="no_examples",
        default=True,
        parse=operator.not_,
    )
    models: bool = shared_setting(NO_MODELS, True)
    # A study sets these three for all its work.
    protocol: ProtocolName = shared_setting(replace(PROTOCOL, in_study=False), PROTOCOL.default)
    seed: int = shared_setting(replace(SEED, in_study=False), SEED.default)
    device: str = shared_setting(replace(DEVICE, in_study=False), DEVICE.default)
    # The rest follow from the protocol.
    event_sample: int | None = (
        None  # posts a side and event, for all but detectors and models; None takes all
    )
    intervals: Literal["clustered", "bootstrap"] = "clustered"
    topic_tokens: Literal["words", "package"] = "words"
    topic_test: Literal["mean", "ranksums"] = "mean"
    split: Literal["group", "row"] = "group"
    training: Literal["default", "paper"] = "default"
    allow_reference: bool = False  # audit a selection against the replies that it learned from
    sentiment_text: Literal["normalised", "as_typed"] = "normalised"

    @staticmethod
    def of(given: Mapping[str, Any]) -> "AuditSettings":
        """The protocol's settings, with those that the keywords give in their place."""
        found = parsed(AuditSettings, given)
        check_protocol(protocol := found.get("protocol", PROTOCOL.default))
        return replace(_PROTOCOLS[protocol], **found)

    def stored(self) -> dict[str, Any]:
        """For the record, as JSON values."""
        inputs = {name for name, option in options_of(self).items() if option.is_input}
        kept = {name: value for name, value in vars(self).items() if name not in inputs}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in kept.items()}

    def margin_of(self, measure: str) -> float:
        named = (margin for name, margin in self.margins.items() if is_meant(name, measure))
        return next(named, self.margins.get("", DEFAULT_MARGIN))

    def is_focus(self, measure: str) -> bool:
        return not self.focus or any(is_meant(name, measure) for name in self.focus)


def is_meant(name: str, measure: str) -> bool:
    """In any letter case. The column of a category stands for each of its values."""
    return bool(name) and name.strip().casefold() in (
        measure.casefold(),
        measure.casefold().partition("=")[0],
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
        sentiment_text="as_typed",
    ),
}


def check_protocol(protocol: str) -> None:
    if protocol not in _PROTOCOLS:
        raise InputError(f"There is no protocol {protocol!r}. Use 'default' or 'paper'.")


def encoder_for(is_english: bool) -> str:
    return EMBEDDING_MODEL if is_english else MULTILINGUAL_MODEL


AUDIT_OPTIONS = tuple(options_of(AuditSettings).values())
_OF_MEASURING = "classifier written_in measure category dictionary no_models protocol device"
SCORE_OPTIONS = tuple(each for each in AUDIT_OPTIONS if each.name in _OF_MEASURING.split())
