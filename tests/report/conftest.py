"""Made-up results of any shape, so that the report can be tested on more than an audit would give it."""

import random

import polars as pl
import pytest

from ringtrue.comparison.tables import AUDIT_TABLES
from ringtrue.core.record import Results
from ringtrue.core.settings import AuditSettings
from ringtrue.measures.catalogue import MEASURES

SIDES = ("observed", "synthetic")
CHECKS = ("copying", "templates", "artefacts", "sample_size", "language")


def _keys(measures, text):
    """The columns that tell each table's rows apart."""
    return {
        "gaps": [{"measure": name, "reverses": False} for name in measures],
        "distributions": [
            {"measure": name, "low": index - 0.5, "high": index + 0.5}
            for name in measures
            for index in range(30)
        ],
        "detection": [
            {"detector": detector, "comparison": comparison, "accuracy_sd": None}
            for detector in ("quick", "length")
            for comparison in ("synthetic", "floor")
        ],
        "ranking": [{"detector": "quick", "rank": 1}],
        "importance": [{"measure": name, "higher_in": "observed"} for name in measures],
        "topics": [{"topic": f"topic_{index}"} for index in range(194)],
        "topic_coverage": [{"too_low": True}],
        "markers": [
            {"term": f"{text[:60]} {index}", "higher_in": side} for side in SIDES for index in range(20)
        ],
        "similarity": [{"comparison": name} for name in ("human_vs_synthetic", "human_random")],
        "robustness": [{"measure": name, "variant": "median", "same_direction": True} for name in measures],
        "checks": [{"check": name, "flagged": name == "copying", "message": text[:200]} for name in CHECKS],
        "diversity": [{"statistic": "distinct_1"}],
        "examples": [
            {"kind": kind, "side": side, "text": text}
            for kind in ("most_sure", "least_sure", "most_wrong", "copying")
            for side in SIDES * 3
        ],
        "equivalence": [{"measure": name, "outcome": "undecided", "focus": True} for name in measures],
        "changes": [
            {"against": "old", "statistic": name, "outcome": "closer"} for name in ("accuracy", *measures)
        ],
        "yardsticks": [{"yardstick": name} for name in ("source", "authors", text[:60])],
        "conversations": [{"statistic": name, "outcome": "undecided"} for name in ("depth", "echo")],
        "conversation_sizes": [{"statistic": "depth", "low": low} for low in (2, 4)],
        "conversation_drift": [{"statistic": "word_count", "low": low} for low in (0, 1)],
        "conversation_trees": [{"number": 1, "side": side, "depths": "0 1 2 1"} for side in SIDES],
        "persons": [{"statistic": "attribution"}]
        + [
            {"statistic": name, "measure": "word_count"} for name in ("between_authors", "author_correlation")
        ],
        "author_means": [{"measure": "word_count"}] * 3,
        "groups": [{"group": text[:60], "versus": "rest", "measure": "word_count", "outcome": "invented"}],
        "group_gaps": [{"group": text[:60], "largest": "word_count"}],
        "verdicts": [{"question": "detectable", "outcome": "yes", "sentence": "They can be told apart."}],
        "findings": [
            {"rank": rank, "title": "Length", "sentence": text[:200], "advice": "Ask for fewer words."}
            for rank in range(1, 6)
        ],
        "artefacts": [
            {"description": f"Posts that end with {text[:60]}", "flagged": True, "distorts": "word_count"}
        ],
        "counts": [{"side": side, "status": status} for side in SIDES for status in ("kept", "empty")],
    }


def _table(name, keys, sources, events, rng):
    schema = AUDIT_TABLES[name]
    numbers = {column: kind for column, kind in schema.items() if kind.is_numeric()}
    rows = [
        {column: rng.random() if kind.is_float() else rng.randint(2, 900) for column, kind in numbers.items()}
        | dict.fromkeys(("q_value", "adjusted_q_value"), 0.001)
        | key
        for key in keys
    ]
    events = (
        ["all"]
        if name
        in (
            "ranking",
            "importance",
            "markers",
            "examples",
            "topics",
            "verdicts",
            "changes",
            "yardsticks",
            "findings",
            "artefacts",
        )
        else ["all", *events]
    )
    places = pl.DataFrame({"source": sources}).join(pl.DataFrame({"event": events}), how="cross")
    body = pl.DataFrame([{column: row.get(column) for column in schema} for row in rows], schema=schema)
    return places.join(body.drop("source", "event"), how="cross", maintain_order="left_right")


def _make(
    sources=("llama",), events=(), *, text="a post", classifiers=(), rows=None, settings=None, **record
):
    """`rows` replaces whole tables; a row is of the first source and the pooled event unless it says so."""
    rng, measures = random.Random(0), [*MEASURES, *classifiers]
    tables = {name: pl.DataFrame(schema=schema) for name, schema in AUDIT_TABLES.items()} | {
        name: _table(name, keys, list(sources), list(events), rng)
        for name, keys in _keys(measures, text).items()
    }
    for name, given in (rows or {}).items():
        filled = [
            dict.fromkeys(AUDIT_TABLES[name]) | {"source": sources[0], "event": "all"} | row for row in given
        ]
        tables[name] = pl.DataFrame(filled, schema=AUDIT_TABLES[name])
    settings = dict(settings or {})
    read = {"name": "posts.csv", "format": "csv", "sha256": "0" * 64, "rows": 9, "dropped": {}, "notes": []}
    defaults = {
        "settings": AuditSettings.of({"protocol": settings.pop("protocol", None)}).stored() | settings,
        "reading": {},
        "versions": {"ringtrue": "0.1.0", "polars": "2.2.0"},
        "inputs": [read | {"columns": {"text": "body"}}],
        "sources": list(sources),
        "events": list(events),
        "measures": measures,
        "models": [],
        "not_measured": [],
        "clustered_by": {source: ["author"] for source in sources},
        "split_by": dict.fromkeys(sources, "author"),
        "oracles": [],
        "notes": [],
        "notice": None,
    }
    return Results(tables, defaults | record)


@pytest.fixture(scope="session")
def make_results():
    return _make
