"""The user's own measures: columns of numbers, columns of labels, dictionaries and functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import file_digest
from ringtrue.core.schema import CATEGORY, MEASURE, STANCE, SUBJECT
from ringtrue.core.settings import AuditSettings
from ringtrue.measures.catalogue import MEASURES
from ringtrue.measures.classifier import parse_classifiers
from ringtrue.measures.dictionary import Dictionary, rates
from ringtrue.measures.measure import Measure, PreparedPosts
from ringtrue.posts.dictionaries import read_dictionary
from ringtrue.posts.names import key
from ringtrue.stats.arrays import Floats

Function: TypeAlias = Callable[[list[str]], Any]

_MAX_LABELS = 50
_MAX_VALUE = 1e50  # tests of spread take its fourth power


# Not those of a posts table's columns, which `column_for` keeps apart.
_TAKEN = {*map(key, (*MEASURES, "accuracy", "cosine", "similarity"))}


@dataclass(frozen=True)
class OwnMeasures:
    columns: dict[str, str] = field(default_factory=dict)  # a measure's name -> its column
    categories: tuple[str, ...] = ()
    functions: dict[str, Function] = field(default_factory=dict)
    dictionaries: dict[Path, Dictionary] = field(default_factory=dict)
    labels: dict[str, str | None] = field(default_factory=dict)  # see `Request`

    @classmethod
    def of(cls, settings: AuditSettings, encoding: str | None = None) -> "OwnMeasures":
        if not all(isinstance(path, Path) for path in settings.dictionary):
            raise InputError(
                "A dictionary is a file. Save it as a table of `category` and `term`, and give its path."
            )
        own = cls(
            {name: each for name, each in settings.measure.items() if not callable(each)},
            settings.category,
            {name: each for name, each in settings.measure.items() if callable(each)},
            {path: read_dictionary(path, encoding) for path in settings.dictionary},
            {STANCE: settings.stance, SUBJECT: settings.subject},
        )
        origins = [(name, "--measure") for name in settings.measure]
        origins += [(name, "--category") for name in own.categories]
        origins += [(name, str(path)) for path, each in own.dictionaries.items() for name in each]
        used = _TAKEN | {key(each.name) for each in parse_classifiers(settings.classifiers)}
        for name, origin in origins:
            # A category's measures are named after its labels too, so its column may have any name.
            if (spelled := (key(name) or name) + ("=" if origin == "--category" else "")) in used:
                raise InputError(
                    f"{origin} names a measure {name!r}, and so does ringtrue or another of your measures. "
                    f"Rename it, for instance to my_{name}."
                )
            used.add(spelled)
        return own

    @property
    def reading(self) -> dict[str, Any]:
        return {
            "measures": tuple(dict.fromkeys(self.columns.values())),
            "categories": self.categories,
            "labels": self.labels,
        }

    @property
    def notes(self) -> list[str]:
        return [
            f"The dictionary {path.name} (SHA-256 {file_digest(path)[:12]}) gave {len(each):,} measures: the "
            "terms of each category in a post, for each of its words."
            for path, each in self.dictionaries.items()
        ]

    def measures(self, posts: pl.DataFrame) -> Iterator[Measure]:
        """`posts` has the columns that `reading` asks for."""
        computes: dict[str, Callable[[PreparedPosts], Floats]] = {
            name: partial(_numbers, name, column) for name, column in self.columns.items()
        }
        for name in self.categories:
            computes |= {f"{name}={label}": partial(_share, name, label) for label in _distinct(name, posts)}
        for dictionary in self.dictionaries.values():
            computes |= _categories(dictionary)
        computes |= {name: partial(_called, name, function) for name, function in self.functions.items()}
        yield from (Measure(name, name, compute=compute) for name, compute in computes.items())


def _numbers(name: str, column: str, posts: PreparedPosts) -> Floats:
    return _bounded(name, posts.table[MEASURE + column].cast(pl.Float64).to_numpy())


def _bounded(name: str, values: Floats) -> Floats:
    if (np.abs(values) > _MAX_VALUE).any():
        raise InputError(
            f"The measure {name!r} has a value beyond {_MAX_VALUE:.0e}, the largest that ringtrue takes. "
            "Leave that cell empty, or rescale the measure."
        )
    return values


def _categories(dictionary: Dictionary) -> dict[str, Callable[[PreparedPosts], Floats]]:
    @lru_cache(maxsize=1)  # one search for the terms serves all its categories
    def all_rates(posts: PreparedPosts) -> dict[str, Floats]:
        return dict(rates(dictionary, posts.texts, posts.words, posts.languages))

    return {name: partial(lambda name, posts: all_rates(posts)[name], name) for name in dictionary}


def _labels(name: str, posts: pl.DataFrame) -> pl.Series:
    # A spreadsheet writes the label 1 as 1.0 once a cell is empty.
    return posts[CATEGORY + name].cast(pl.String).str.to_lowercase().str.replace(r"^(-?\d+)[.,]0$", "$1")


def _distinct(name: str, posts: pl.DataFrame) -> pl.Series:
    if len(labels := _labels(name, posts).drop_nulls().unique().sort()) > _MAX_LABELS:
        raise InputError(
            f"--category {name} has {len(labels):,} labels, and takes up to {_MAX_LABELS}. "
            "Merge some or, if they are numbers, give the column as --measure."
        )
    return labels


def _share(name: str, label: str, posts: PreparedPosts) -> Floats:
    return (_labels(name, posts.table) == label).cast(pl.Float64).to_numpy()


def _called(name: str, function: Function, posts: PreparedPosts) -> Floats:
    wanted = f"The function of the measure {name!r} must return a finite number, or None, for each text"
    result = function(texts := posts.texts.to_list())
    try:
        values = np.asarray(list(result), dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted} of the list that it gets: {error}.") from error
    if values.shape != (len(texts),) or np.isinf(values).any():
        raise InputError(f"{wanted}. It got {len(texts):,} texts, and returned {values.size:,} values.")
    return _bounded(name, values)
