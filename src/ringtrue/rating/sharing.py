"""The judges' answers without what points to a rater, a post or a folder."""

import re
from collections.abc import Iterable

import polars as pl

from ringtrue.core.progress import note
from ringtrue.core.schema import POOLED
from ringtrue.core.shared_inputs import reading_notes, shared_inputs
from ringtrue.core.vocabulary import Vocabulary
from ringtrue.core.words import label, listed
from ringtrue.rating.answers import Answers
from ringtrue.rating.tables import OBSERVED, RatingRecord, Ratings

_MIN_ITEMS = 5  # of a source that keeps its name. A rarer one may be a stray cell
_NOTE = (
    "This folder was written for sharing. Files, raters, items and events are numbered, and the raters’ own "
    "spellings of the answers are withheld."
)


def with_safe_labels(answers: Answers) -> Answers:
    """Before the answers are judged, so that no sentence can hold a name."""
    rows = answers.rows
    # By their answers, since the alphabet would tell a colleague who is who.
    raters = rows.group_by("rater", maintain_order=True).agg(said=pl.col("answer").str.join())
    sizes = rows.group_by("source", maintain_order=True).agg(pl.col("item").n_unique()).rows()
    # A key does not say whether the part before a slash was a folder.
    sources = [name for name, items in sizes if items < _MIN_ITEMS or re.search(r"[/\\@]", name)]
    events = rows["event"].unique(maintain_order=True)
    numbers = {
        "rater": _numbered("rater", raters.sort("said", maintain_order=True)["rater"]),
        "source": _numbered("withheld source", (name for name in sources if name != OBSERVED)),
        "event": _numbered("withheld event", events.filter(events != POOLED)),
        "item": _numbered("item", rows["item"].unique(maintain_order=True)),
    }
    told = [
        f"{label(name)!r} is {new}" for kind in ("source", "rater") for name, new in numbers[kind].items()
    ]
    note(f"For sharing, {listed(told, 20)}.")
    rows = rows.with_columns(pl.col(column).replace(new) for column, new in numbers.items() if new)
    return Answers(
        rows.sort("side", "source", "rater", "item"),
        shared_inputs(answers.inputs),
        spellings={},
        notes=[*reading_notes(answers.notes), _NOTE],
    )


def _numbered(kind: str, names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    return {name: f"{kind} {number:0{len(str(len(names)))}}" for number, name in enumerate(names, 1)}


def shareable(ratings: Ratings) -> Ratings:
    """Of answers `with_safe_labels`."""
    record = ratings.record
    vocabulary = Vocabulary(ratings.tables["answers"]["source"].unique())
    tables, notes = vocabulary.tables(ratings.tables)
    shared: RatingRecord = vocabulary.value(record)
    shared |= {"versions": record["versions"], "inputs": record["inputs"], "shareable": True}
    shared["notes"] = [*vocabulary.notes(record["notes"]), *notes]
    return Ratings(tables, shared)
