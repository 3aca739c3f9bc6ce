"""An audit for sharing. Labels are made safe before the analysis, and every word is checked after it."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, cast

import polars as pl

from ringtrue.comparison.analyses.markers import MARKERS
from ringtrue.core.files import file_digest
from ringtrue.core.progress import note
from ringtrue.core.record import AuditRecord, Results
from ringtrue.core.schema import CATEGORY, GROUP, POOLED, RUN, STANCE, SUBJECT
from ringtrue.core.settings import BERT, EMBEDDING_MODEL, MULTILINGUAL_MODEL, QUICK, TOXICITY, AuditSettings
from ringtrue.core.sharing import PLAIN_READING, Vocabulary, only, shared_inputs
from ringtrue.core.words import label, listed
from ringtrue.measures.catalogue import MEASURES
from ringtrue.measures.classifier import parse_classifiers
from ringtrue.measures.topics import topic_names
from ringtrue.posts.joining.sides import Sides
from ringtrue.posts.names import find
from ringtrue.posts.options import ROLES
from ringtrue.posts.rows.cells import folded, known
from ringtrue.posts.text.mentions import NameFinder

MIN_AUTHORS = 5  # who share a label on one side
MIN_POSTS = 20  # different ones, where no author is known
MIN_SOURCE_POSTS = 5
# `markers` takes these from public lists of ordinary words.
CHECKED = ((MARKERS.name, "term"),)

_DEFAULT_MODELS = (QUICK, BERT, EMBEDDING_MODEL, MULTILINGUAL_MODEL, parse_classifiers(TOXICITY)[0].model)
_RUN_NUMBER = re.compile("[0-9]{1,4}")
_PLAIN_POSITION = re.compile(r"favour|against|none|neutral|[-−+]?\d{0,5}(?:[.,]\d+)?(?:e-?\d{1,2})?")
_KINDS = {"source": "source", "event": "event", GROUP: "group", RUN: "run", SUBJECT: "topic"}


def with_safe_labels(
    sides: Sides, settings: AuditSettings, excluded_authors: Sequence[str], named: Collection[str]
) -> tuple[Sides, AuditSettings, list[str]]:
    """Number each label that may point to a person or a folder. Also returns the labels that stay.

    `named` are the events and models of a study file, by which the study finds their results.
    """
    authors = [*sides.observed["author"].drop_nulls().unique(), *excluded_authors]
    if sides.reference is not None:
        authors += list(sides.reference["author"].drop_nulls().unique())
    folders = {part for each in sides.inputs for part in Path(os.path.abspath(each["name"])).parent.parts}  # noqa: PTH100
    labels = list[str]()
    for column in dict.fromkeys([*sides.observed.columns, *sides.synthetic.columns]):
        if not (kind := "label" if column.startswith(CATEGORY) or column == STANCE else _KINDS.get(column)):
            continue
        tables = [sides.synthetic] if column == "source" else [sides.observed, sides.synthetic]
        tables = [table for table in tables if column in table]
        spellings = pl.concat(table[column].cast(pl.String) for table in tables).drop_nulls().unique().sort()
        keys = dict(zip(spellings, _keys(spellings, kind), strict=True))
        common = {POOLED, ""}.union(*(_common(table, column, kind) for table in tables))
        finder = NameFinder(authors, among=keys)
        unsafe = {
            key: None
            for name, key in keys.items()
            if not (kind in ("source", "event") and name in named)
            and not (column == STANCE and _PLAIN_POSITION.fullmatch(key))
            and (key not in common or _is_path(name, folders) or finder.rewrite(name, lambda _: "") != name)
        }
        numbers = {key: f"withheld {kind} {number}" for number, key in enumerate(unsafe, 1)}
        labels += [name.strip() for name, key in keys.items() if key not in numbers]
        if new := {name: numbers[key] for name, key in keys.items() if key in numbers}:
            note(f"For sharing, {listed([f'{label(name)!r} is {new[name]}' for name in new], 20)}.")
            sides = _renamed(sides, column, new)
            if kind == "source" and (rival := _rival(settings.against, list(keys))) in new:
                settings = replace(settings, against=new[rival])
    return sides, settings, labels


def _keys(cells: pl.Series, kind: str) -> pl.Series:
    """Spellings that the analysis takes for one label have one key, and so one number."""
    if kind in ("source", "run"):
        return cells
    return cells.str.strip_chars().str.to_lowercase() if kind == "event" else folded(cells)


def _common(posts: pl.DataFrame, column: str, kind: str) -> list[str]:
    """The keys of the labels that name a class of this side's posts. A rarer one may be a stray cell."""
    posts = posts.select("text", author=known(pl.col("author")), key=pl.col(column).cast(pl.String))
    posts = posts.with_columns(folded(posts["author"]), _keys(posts["key"], kind)).drop_nulls("key")
    if kind == "run":  # its name says nothing that its number does not
        return list(filter(_RUN_NUMBER.fullmatch, posts["key"].unique()))
    authors = pl.col("author").drop_nulls().n_unique()
    is_common = (authors >= MIN_AUTHORS) | ((authors == 0) & (pl.col("text").n_unique() >= MIN_POSTS))
    is_common = pl.len() >= MIN_SOURCE_POSTS if kind == "source" else is_common
    return posts.group_by("key").agg(is_common=is_common).filter("is_common")["key"].to_list()


def _is_path(name: str, folders: Collection[str] = (), start: Path = Path()) -> bool:
    """One slash is usual in a label and in a model's name, unless a folder stands before it."""
    first, *rest = re.split(r"[/\\]", name)
    is_folder = first in folders or first == "~" or os.path.isdir(start / first)  # noqa: PTH112 (Path can raise)
    return len(rest) > 1 or (bool(rest) and (is_folder or "\\" in name))


def _rival(against: str | None, sources: list[str]) -> str:
    return (against and (find(str(against), sources) or find(Path(against).stem, sources))) or ""


def _renamed(sides: Sides, column: str, new: dict[str, str]) -> Sides:
    tables: dict[str, Any] = {}
    for name in ("observed", "synthetic", "links", "reference", "failures"):
        if (table := getattr(sides, name)) is not None and table.schema.get(column) == pl.String:
            tables[name] = table.with_columns(table[column].replace(new))
    return replace(sides, **tables)


def model_names(models: Iterable[str], start: Path = Path()) -> dict[str, str]:
    """What to call each model: a folder by its last part, and one from the Hub as it is.

    A relative path begins at `start`.
    """
    distinct = list(dict.fromkeys(models))
    short = [PureWindowsPath(model).name if _is_path(model, start=start) else model for model in distinct]
    return {
        model: name if short.count(name) == 1 or name == model else f"{name} ({number})"
        for number, (model, name) in enumerate(zip(distinct, short, strict=True), 1)
    }


def _models(record: AuditRecord) -> Iterator[str]:
    settings = record["settings"]
    yield from filter(None, (settings["detector"], settings["encoder"]))
    yield from (each.model for each in parse_classifiers(settings["classifiers"]))
    yield from (each["name"] for each in record["models"])


def _typed(record: AuditRecord, models: dict[str, str]) -> Iterator[str]:
    """The names that the user gave to measures, to models and to the column of groups."""
    settings = record["settings"]
    yield settings["group"] or ""
    yield from (name.partition("=")[0] for name in record["measures"] if name not in MEASURES)
    yield from (shown for model, shown in models.items() if model not in _DEFAULT_MODELS)
    for classifier in parse_classifiers(settings["classifiers"]):
        yield from () if classifier.is_default else (classifier.name, classifier.label)


def shareable(results: Results, labels: Sequence[str], dictionaries: Collection[Path] = ()) -> Results:
    """Of an audit of sides `with_safe_labels`, which gave `labels`."""
    record = results.record
    models = model_names(_models(record))
    labels = sorted({*labels, *_typed(record, models)} - {POOLED, ""})
    # A sentence shortens a long name.
    renamed = {spelling: shown for model, shown in models.items() for spelling in (model, label(model))}
    renamed |= {f"dictionary {path.name}": "dictionary" for path in dictionaries}
    digests = [file_digest(path)[:12] for path in dictionaries]
    vocabulary = Vocabulary([*labels, *record["measures"], *topic_names(), *digests], renamed)
    tables, notes = vocabulary.tables(results.tables, CHECKED)
    reading = only(record["reading"], (*PLAIN_READING, *ROLES, "language"))
    shared = shared_record(record | {"reading": reading}, vocabulary)
    shared["notes"] += notes
    shared["labels"] = labels
    shared["inputs"] = shared_inputs(record["inputs"])
    return Results(tables, shared)


def shared_record(record: AuditRecord, vocabulary: Vocabulary) -> AuditRecord:
    """Its inputs are left to the caller, who numbers them."""
    shared = vocabulary.value(record | {"inputs": []})
    for model, given in zip(shared["models"], record["models"], strict=True):
        model["revision"] = given["revision"]  # a hash
    return cast(
        AuditRecord, shared | {"versions": record["versions"], "notes": vocabulary.notes(record["notes"])}
    )
