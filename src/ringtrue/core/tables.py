"""The tables of an audit and of a study: their columns, types and meaning."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

_Columns = dict[str, type[pl.DataType]]


def _floats(*names: str) -> _Columns:
    return dict.fromkeys(names, pl.Float64)


def _texts(*names: str) -> _Columns:
    return dict.fromkeys(names, pl.String)


def _sides(*statistics: str) -> _Columns:
    return _floats(*(f"{name}_{side}" for name in statistics for side in ("observed", "synthetic")))


def _interval(name: str) -> _Columns:
    return _floats(name, f"{name}_low", f"{name}_high")


def _table(*parts: _Columns) -> pl.Schema:
    return pl.Schema(
        _texts("source", "event") | {name: kind for part in parts for name, kind in part.items()}
    )


_FIRST_RELEASE: dict[str, pl.Schema] = {
    "gaps": _table(
        {"measure": pl.String, "n_observed": pl.Int64, "n_synthetic": pl.Int64},
        _sides("mean", "sd", "median", "iqr"),
        _interval("difference"),
        _floats("p_value", "q_value", "gap", "cohens_d", "mann_whitney_p"),
        _interval("variance_ratio"),
        _floats("wasserstein", "wasserstein_floor", "jensen_shannon", "jensen_shannon_floor"),
        _sides("p05", "q1", "q3", "p95"),
        _floats("degrees_of_freedom"),
        # The difference between posts of equal length.
        _interval("adjusted_difference"),
        _floats("adjusted_q_value"),
        # On the pooled row of several events, where opposite gaps would cancel.
        _floats("mean_absolute_gap", "mean_absolute_d"),
        {"reverses": pl.Boolean, "optimised": pl.Boolean, "note": pl.String},
    ),
    # Each side's share of posts in the bins of the Jensen–Shannon divergence. A bin holds low < x <= high;
    # the first and the last also hold the tails.
    "distributions": _table(_texts("measure"), _floats("low", "high", "observed", "synthetic")),
    "detection": _table(
        _texts("detector", "comparison"),
        _interval("accuracy"),
        _floats("accuracy_sd"),
        _interval("auc"),
        _floats("false_positive_rate", "false_negative_rate"),
        {"n": pl.Int64, "n_train": pl.Int64, "optimised": pl.Boolean, "note": pl.String},
    ),
    # Several sources only. `tied_with` joins names with "; ".
    "ranking": _table(
        {"rank": pl.Int64, "detector": pl.String},
        _interval("accuracy"),
        {"n": pl.Int64, "tied_with": pl.String},
    ),
    "importance": _table(
        _texts("measure"), _floats("impurity", "permutation"), _texts("higher_in"), _floats("cohens_d")
    ),
    "topics": _table(_texts("topic"), _sides("mean"), _interval("difference"), _floats("p_value", "q_value")),
    "markers": _table(_texts("term", "higher_in"), _floats("tfidf_difference", "z"), _sides("share")),
    "similarity": _table(
        _texts("comparison"),
        _interval("median"),
        _floats("q1", "q3", "p05", "p95"),
        {"n": pl.Int64, "optimised": pl.Boolean},
    ),
    "robustness": _table(
        _texts("measure", "variant"),
        {"difference": pl.Float64, "same_direction": pl.Boolean, "variance_ratio": pl.Float64},
        {"same_spread": pl.Boolean, "same_ranking": pl.Boolean, "rank_correlation": pl.Float64},
    ),
    "checks": _table(
        _texts("check"), _floats("observed", "synthetic"), {"flagged": pl.Boolean, "message": pl.String}
    ),
    # `distinct_1` to `distinct_3` and `compression_ratio`, on `n` words of each side.
    "diversity": _table(_texts("statistic"), _floats("observed", "synthetic"), {"n": pl.Int64}),
    # `kind` is `most_sure`, `least_sure`, `most_wrong` or a check's name. Names and mentions are masked.
    "examples": _table(_texts("kind", "side", "text"), _floats("probability_synthetic")),
    # `status` is `kept`, or the reason for dropping.
    "counts": _table(_texts("side", "status"), {"posts": pl.Int64, "authors": pl.Int64}),
}

_MARKED: _Columns = {"optimised": pl.Boolean}

# Columns only ever join the end of a table, so that an older folder holds the start of each.
_ADDED: dict[str, _Columns] = {
    # The floors are what the two means of absolute values would be if the sides did not differ.
    "gaps": _floats("standard_error", "mean_absolute_gap_floor", "mean_absolute_d_floor"),
    "distributions": _MARKED,
    "detection": _texts("outcome", "held_out") | {"n_purged": pl.Int64},
    # `flags` names the checks that flatter this source, joined by "; ".
    "ranking": _MARKED | _texts("outcome", "flags") | {"n_train": pl.Int64, "accuracy_sd": pl.Float64},
    # The forest's own accuracy on unseen posts, the same in every row.
    "importance": _MARKED | _interval("accuracy"),
    "markers": _MARKED,
    "robustness": _MARKED,
    # Orders the sources that one check flags, from 0 to 1.
    "checks": _floats("severity"),
    "diversity": _MARKED,
    "verdicts": _MARKED | _texts("flags"),
}

AUDIT_TABLES: dict[str, pl.Schema] = {
    name: _table(dict(schema), {"oracle": pl.Boolean}, _ADDED.get(name, {}))  # type: ignore[arg-type]
    for name, schema in (
        _FIRST_RELEASE | {"verdicts": _table(_texts("question", "outcome", "sentence"))}
    ).items()
}

_CELL = _texts("model", "recipe", "selection") | {"oracle": pl.Boolean}
_FIDELITY = _interval("median") | _floats("q1", "q3", "p05", "p95")

STUDY_TABLES: dict[str, pl.Schema] = {
    **{name: _table(_CELL, dict(schema)) for name, schema in AUDIT_TABLES.items()},  # type: ignore[arg-type]
    # The change in accuracy from the `previous` recipe of a model's list, on the messages that both have.
    "steps": _table(
        _CELL,
        _texts("previous", "detector"),
        _interval("difference"),
        _floats("p_value"),
        {"n": pl.Int64},
        _MARKED,
    ),
    # Accuracy and median cosine on the half of the authors that had no part in choosing the best recipe.
    "held_out": _table(
        _CELL,
        {"is_reference": pl.Boolean, "is_best": pl.Boolean, "detector": pl.String, "optimised": pl.Boolean},
        _interval("accuracy"),
        _floats("tuning_accuracy"),
        _FIDELITY,
        {"n": pl.Int64, "authors": pl.Int64},
        _floats("accuracy_sd"),
        _texts("flags"),
    ),
    # How often `selection` and `other` chose the same candidate.
    "overlap": _table(_CELL, _texts("other"), _floats("overlap", "chance"), {"n": pl.Int64}),
    # Means over the events that share a `value` of a `trait`. Descriptive: events are not a sample.
    "typology": _table(
        _CELL,
        _texts("trait", "value", "measure"),
        {"events": pl.Int64},
        _floats("difference", "mean_absolute_gap", "mean_absolute_d"),
        _floats("mean_absolute_gap_floor", "mean_absolute_d_floor"),
        _MARKED,
    ),
    # `status` is `done`, `failed`, or `skipped` where a cell that it needs failed.
    "cells": _table(_CELL, _texts("kind", "status", "message", "folder")),
}


def table_of(rows: Sequence[Mapping[str, Any]], schema: pl.Schema) -> pl.DataFrame:
    """What a row lacks, and any number that is not finite, is null."""
    columns = {column: [_plain(row.get(column)) for row in rows] for column in schema}
    floats = pl.col(pl.Float64)
    return pl.DataFrame(columns, schema=schema).with_columns(pl.when(floats.is_finite()).then(floats))


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value
