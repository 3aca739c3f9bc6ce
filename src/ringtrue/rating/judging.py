"""From the judgements to the tables and, for sharing, to tables that point to no rater or post."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.sides import interval_cells
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, YES
from ringtrue.core.progress import note
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import CHANCE
from ringtrue.core.sharing import Vocabulary, reading_notes, shared_inputs
from ringtrue.core.tables import Row, table_of
from ringtrue.core.words import counted, label, listed, percent
from ringtrue.rating.answers import Answers
from ringtrue.rating.tables import (
    ANSWERS,
    CHOICES,
    CLUSTERS,
    HUMAN,
    JUDGES,
    MACHINE,
    OBSERVED,
    RATERS,
    UNSURE,
    RatingRecord,
    Ratings,
)
from ringtrue.stats.accuracy import balanced_accuracy, credit, training_inflation
from ringtrue.stats.arrays import Codes, Floats
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval
from ringtrue.stats.judgements import judged_accuracy, krippendorff_alpha, signal_detection

REVERSED = "reversed"  # the synthetic posts were called human more often than the real ones

_MIN_ITEMS = 5  # a side
_MIN_CLUSTERS = 5
_FEW_RATERS = 5
_IDLE_FROM = 10  # answers; fewer may be all alike by chance
_IS_REAL = pl.col("side") == OBSERVED


def judge(answers: pl.DataFrame) -> tuple[dict[str, pl.DataFrame], list[str], list[str]]:
    """The tables, what the intervals are clustered by, and the notes."""
    real, judges, raters = answers.filter(_IS_REAL), [], []
    clusters, notes = _clusters(answers)
    judges.append(_counts(real) | {"alpha": _alpha(answers)})
    for own in answers.filter(~_IS_REAL).partition_by("source"):
        # A source is compared with the real posts of its own events.
        both = pl.concat([real.filter(pl.col("event").is_in(own["event"].implode())), own])
        row = _counts(own) | _scores(both, clusters) | {"alpha": _alpha(both)} | _detector(both, clusters)
        judges.append(row | _verdict(row, both))
        for part in both.partition_by("rater"):
            if (judged := part.filter(~_IS_REAL)).height:
                raters.append(_counts(judged) | _scores(part, clusters) | {"rater": part["rater"][0]})
    listing = answers.with_columns(pl.col("oracle").fill_null(False)).select(ANSWERS.in_an_audit.names())
    tables = {
        JUDGES.name: table_of(judges, JUDGES.in_an_audit),
        RATERS.name: table_of(raters, RATERS.in_an_audit).sort("source", "rater"),
        ANSWERS.name: listing,
    }
    by = [
        *(["rater"] if answers["rater"].n_unique() > 1 else []),
        "item",
        *map(CLUSTERS.__getitem__, clusters),
    ]
    return tables, by, notes + _idle(answers)


def _codes(column: pl.Series) -> Codes:
    return column.rank("dense").to_numpy().astype(np.intp) - 1


def _clusters(answers: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The columns that join items, and a note on each that has too few values to allow for."""
    items, usable, notes = answers.unique("item"), [], []
    for column, kind in CLUSTERS.items():
        if items[column].has_nulls() or items[column].is_unique().all():
            continue
        sizes = items.group_by("source", "side").agg(n=pl.col(column).n_unique(), items=pl.len())
        if sizes.filter(pl.col("n") < pl.min_horizontal("items", _MIN_CLUSTERS)).is_empty():
            usable.append(column)
        else:
            notes.append(
                f"A side’s items come from few {kind}s, so the intervals hold for these {kind}s only."
            )
    return usable, notes


def _design(rows: pl.DataFrame, clusters: list[str]) -> Design:
    is_synthetic = (rows["side"] != OBSERVED).to_numpy()
    codes = tuple(_codes(rows[name]) for name in ("item", *clusters))
    return Design(is_synthetic, np.zeros(rows.height, dtype=np.intp), codes)


def _items_a_side(rows: pl.DataFrame) -> int:
    return min(rows.filter(side)["item"].n_unique() for side in (_IS_REAL, ~_IS_REAL))


def _counts(rows: pl.DataFrame) -> Row:
    counts = {f"n_{answer}": rows.filter(answer=answer).height for answer in CHOICES}
    return counts | {
        "source": rows["source"][0],
        "event": POOLED,
        "side": rows["side"][0],
        "n": rows.height,
        "called_human": counts["n_human"] / rows.height,
        "n_items": rows["item"].n_unique(),
        "n_raters": rows["rater"].n_unique(),
        "oracle": bool(rows["oracle"].any()),
    }


def _credits(design: Design, rows: pl.DataFrame) -> Floats:
    return credit(design, rows["answer"].replace_strict({HUMAN: 0.0, UNSURE: 0.5, MACHINE: 1.0}).to_numpy())


def _scores(rows: pl.DataFrame, clusters: list[str]) -> Row:
    if not (items := _items_a_side(rows)):
        return {}
    design = _design(rows, clusters)
    credits, raters = _credits(design, rows), _codes(rows["rater"])
    accuracy = Interval(design.means(credits).mean(), np.nan, np.nan)
    if items >= _MIN_ITEMS:
        accuracy = judged_accuracy(design, credits, raters if raters.any() else None)
    d_prime, criterion = signal_detection(design, credits)
    return interval_cells("accuracy", accuracy) | {"d_prime": d_prime, "criterion": criterion}


def _alpha(rows: pl.DataFrame) -> float:
    return krippendorff_alpha(_codes(rows["item"]), _codes(rows["answer"]))


def _detector(rows: pl.DataFrame, clusters: list[str]) -> Row:
    """On the items that people answered, each once."""
    answered = rows.unique("item", maintain_order=True)
    if not _items_a_side(items := answered.drop_nulls("probability_synthetic")):
        return {}
    design = _design(items, clusters)
    credits = credit(design, items["probability_synthetic"].to_numpy())
    n_train = items["n_train"].drop_nulls().first() or np.inf
    accuracy = balanced_accuracy(design, credits, training_inflation(items.height, n_train))  # type: ignore[arg-type]
    notes = []
    if lacking := answered.height - items.height:
        notes.append(f"The detector’s figure leaves out {counted(lacking, 'item')} that no fold could test.")
    if items["optimised"].any():
        notes.append("This source was selected against the detector, so the detector’s figure flatters it.")
    return interval_cells("detector_accuracy", accuracy) | {"note": " ".join(notes) or None}


def _verdict(row: Row, rows: pl.DataFrame) -> Row:
    raters = rows["rater"].n_unique()
    if rows.group_by("rater").agg(pl.col("answer").n_unique())["answer"].max() == 1:
        return {"outcome": UNTESTED, "sentence": "Each rater gave one and the same answer to every post."}
    if _items_a_side(rows) < _MIN_ITEMS:
        return {"outcome": UNTESTED, "sentence": f"A test needs answers to {_MIN_ITEMS} items a side."}
    low, high = row["accuracy_low"], row["accuracy_high"]
    said = f"{counted(raters, 'rater')} reached an accuracy of {percent(row['accuracy'])}"
    if np.isnan(low):
        cause = "a side was judged by one rater only. Have several raters judge both sides"
        return {"outcome": UNTESTED, "sentence": f"{said}, which has no interval: {cause}."}
    said += f" (95% interval {percent(low)} to {percent(high)}; guessing gives 50%)."
    outcome = YES if low > CHANCE else REVERSED if high < CHANCE else NOT_SHOWN
    if outcome == REVERSED:
        said += " They took these posts for human more often than the real ones."
    elif outcome == NOT_SHOWN:
        said += " That does not show that the posts pass for human."
    if raters == 1:
        said += " The interval holds for this one rater, not for people in general."
    elif outcome == NOT_SHOWN and raters < _FEW_RATERS:
        said += " More raters would narrow the interval."
    if "detector_accuracy" in row:
        said += f" On the same items the detector scored {percent(row['detector_accuracy'])}."
    if row["oracle"]:
        said += " These replies were chosen with sight of the real ones."
    return {"outcome": outcome, "sentence": said}


def _idle(answers: pl.DataFrame) -> list[str]:
    each = answers.group_by("rater").agg(pl.len(), pl.col("answer").n_unique())
    if idle := each.filter(pl.col("len") >= _IDLE_FROM, answer=1)["rater"].sort().to_list():
        return [
            f"{listed(list(map(label, idle)))} gave the same answer to every post, which pulls the accuracy "
            "towards 50%. Those answers were kept."
        ]
    return []


_MIN_NAMED_ITEMS = 5  # of a source that keeps its name. A rarer one may be a stray cell
_SHARING_NOTE = (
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
    sources = [name for name, items in sizes if items < _MIN_NAMED_ITEMS or re.search(r"[/\\@]", name)]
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
        notes=[*reading_notes(answers.notes), _SHARING_NOTE],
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
