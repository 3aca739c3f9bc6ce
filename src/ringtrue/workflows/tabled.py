"""What the results of an audit and of a study share: the audit's tables, and a record."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import read_record


class Table:
    """A table by the attribute's name. Each read gives a copy, so the result cannot be changed through it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: "Tabled | None", owner: type) -> pl.DataFrame:
        return cast(pl.DataFrame, self) if result is None else result._findings.tables[self._name].clone()


class Tabled:
    _findings: Any

    gaps = Table()
    distributions = Table()
    detection = Table()
    ranking = Table()
    importance = Table()
    topics = Table()
    markers = Table()
    similarity = Table()
    robustness = Table()
    checks = Table()
    diversity = Table()
    examples = Table()
    counts = Table()
    verdicts = Table()

    @property
    def record(self) -> Mapping[str, Any]:
        """What its JSON file holds: settings, versions, inputs, and what was sampled or not measured."""
        return deepcopy(self._findings.record)


def stored_record(path: Path, keys: Mapping[str, object]) -> tuple[Any, list[str]]:
    """The record, and the files that were written with it."""
    stored = read_record(path)
    # A study's record did not always hold `versions`.
    stored.setdefault("versions", {"ringtrue": stored["ringtrue"]})
    if not stored.get("complete") or not stored.keys() >= {*keys, "files"}:
        raise InputError(f"{path.parent} was not saved whole. Run the same command again.")
    return {key: stored[key] for key in keys}, stored["files"]
