"""`score`: every measure of every row."""

import os
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from ringtrue.core import options as option
from ringtrue.core.options import with_help
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.record import by_reason
from ringtrue.core.schema import CATEGORY, MEASURE, ROLE_COLUMNS, RUN, STEP, column_for
from ringtrue.core.settings import QUICK, SCORE_OPTIONS, AuditSettings
from ringtrue.core.tables import Frame
from ringtrue.core.words import listed, percent
from ringtrue.measures.catalogue import LEXICAL
from ringtrue.measures.lexical import Lexical
from ringtrue.measures.measuring import NO_MODELS, Measured, checked, measure, wanted_measures
from ringtrue.measures.own import OwnMeasures
from ringtrue.measures.topics import coverage, coverage_sentence, is_too_low, topic_names
from ringtrue.posts.joining.reading import files_of, read_request
from ringtrue.posts.names import find
from ringtrue.posts.options import READING, Data, ReadOptions
from ringtrue.posts.request import Request
from ringtrue.posts.text.language import in_other_scripts
from ringtrue.posts.text.prepare import prepare
from ringtrue.posts.writing import check_destination, write_table

# A table that lacks one of these columns is no earlier run's, and is never replaced.
_MARKS = ("id", "text", "dropped", "word_count", "trigram_repeats")
_ROLES = *ROLE_COLUMNS, RUN, STEP
_WHOLE = r"-?(0|[1-9][0-9]{0,14})"
_TOPICS = "topic rates"  # a working column, whose space no classifier's name can have


@with_help((option.SCORE_OUT, *SCORE_OPTIONS, option.QUIET, *READING))
def score(
    data: Data, *, out: str | os.PathLike[str] | None = None, quiet: bool = False, **options: Any
) -> pl.DataFrame:
    """Measure every post, and return one row for each, in input order.

    The columns are those of the posts table, `dropped`, the measures, and `topic_NAME` for Empath's 194
    topics. A post with nothing to measure keeps its row, with empty measures and the reason in `dropped`.
    A measure that does not hold in a post's language, as sentiment holds only in English, is empty too.
    A measure whose model cannot be had gets no column, and a message says why.

    >>> score(["Great news!", "[deleted]"], no_models=True, quiet=True)["word_count"].to_list()
    [2, None]
    """
    return Frame(score_lazily(data, out=out, quiet=quiet, **options).collect())


def score_lazily(data: Data, *, out: Any, quiet: bool, **options: Any) -> pl.LazyFrame:
    """The table is lazy, since its topics take 1.5 GB for a million posts."""
    chosen = AuditSettings.of({each.name: options.pop(each.name, None) for each in SCORE_OPTIONS})
    reading = ReadOptions.of(options)
    with quietly(quiet):
        settings = checked(replace(chosen, detector=QUICK))
        own = OwnMeasures.of(settings, reading.encoding)
        if out is not None:
            check_destination(out, inputs=files_of(data), marks=_MARKS)
        posts = read_request(data, Request(reading, **own.reading)).posts
        prepared = prepare(posts["text"])
        working = [
            *(MEASURE + name for name in own.reading["measures"]),
            *(CATEGORY + name for name in own.categories),
        ]
        kept = prepared.hstack(posts.select(*working, "parent_text")).filter(pl.col("dropped").is_null())
        measured = measure(kept, wanted_measures(settings, own, kept), settings, keeps_words=False)
        _tell(measured, kept["prepared"], settings)
        # A column that is a measure under its own name comes back as that.
        same = (find(name, posts.columns) for name, column in own.columns.items() if name == column)
        posts = posts.drop(working).drop(name for name in same if name and name not in _ROLES)
        table = _table(_with_numbers(posts), prepared["dropped"], measured)
        note(_summary(prepared["dropped"]))
        if out is not None:
            write_table(table, out, inputs=files_of(data), marks=_MARKS)
            note(f"Wrote {out}.")
    return table


def _tell(measured: Measured, texts: pl.Series, settings: AuditSettings) -> None:
    """Which measures stay empty, for all posts or for some."""
    for reason, names in by_reason(measured.not_measured).items():
        (note if reason == NO_MODELS else warn)(f"Not measured: {listed(names, 10)}. {reason}")
    for said in measured.notes:
        warn(said)
    for model in (each for each in measured.models if each["truncated"]):
        warn(f"{model['role']}: {model['name']} read only the start of {model['truncated']:,} of the posts.")
    if measured.languages.is_english and not settings.written_in and (strays := in_other_scripts(texts)):
        warn(
            f"Words in another script were measured as English in {strays:,} of the posts. To tell such "
            "posts apart, name each language, as in --written-in en,hi."
        )
    if (rows := measured.has_topics).any():
        tokens, empty = coverage(measured.lexical.n_listed[rows], measured.lexical.n_tokens[rows])
        note(coverage_sentence(percent(tokens), percent(empty), is_too_low(tokens, empty)))


def _values(measured: Measured) -> pl.DataFrame:
    """A lexical measure has its column even if it holds for no post."""
    taken = {*_ROLES, "dropped", *_topic_columns()}
    further = {name: column_for(name, taken) for name in measured.values if name not in LEXICAL}
    for name, column in further.items():
        if column != name:
            note(f"The measure {name!r} is in the column {column}, since that name has another use.")
    columns = [pl.Series(column, measured.values[name], nan_to_null=True) for name, column in further.items()]
    return measured.lexical.values.cast({pl.selectors.integer(): pl.Int64}).hstack(columns)


def _with_numbers(posts: pl.DataFrame) -> pl.DataFrame:
    """Further columns of plain numbers become numbers. Not 007, nor an id too long for a float."""
    for cells in posts.select(pl.selectors.string() - pl.selectors.by_name(ROLE_COLUMNS, require_all=False)):
        for pattern, kind in ((_WHOLE, pl.Int64), (rf"{_WHOLE}(\.\d+)?([eE][+-]\d\d?)?", pl.Float64)):
            filled = cells.replace("", None)
            if filled.count() and filled.str.contains(f"^{pattern}$").all():
                posts = posts.with_columns(filled.cast(kind))
                break
    return posts


def _topic_columns() -> list[str]:
    return [f"topic_{name}" for name in topic_names()]


def _table(posts: pl.DataFrame, dropped: pl.Series, measured: Measured) -> pl.LazyFrame:
    is_kept, values = dropped.is_null(), _values(measured)
    rows = pl.select(pl.when(is_kept).then(is_kept.cum_sum() - 1)).to_series()  # among the measured posts
    posts = _make_room(posts, ["dropped", _TOPICS, *values.columns, *_topic_columns()])
    table = posts.hstack([dropped, *values.select(pl.all().gather(rows))])
    topics = pl.col(_TOPICS).map_batches(
        partial(_dense_topics, measured.lexical), _rates_type(), is_elementwise=True
    )
    rows = pl.select(pl.when(pl.Series(measured.has_topics.copy()).gather(rows)).then(rows)).to_series()
    nested = table.hstack([rows.alias(_TOPICS)]).lazy().with_columns(topics)
    # Unlike the frame's own `unnest`, this computes no topics for a query that needs none.
    return nested.select(pl.exclude(_TOPICS), pl.col(_TOPICS).struct.unnest())


def _dense_topics(lexical: Lexical, rows: pl.Series) -> pl.Series:
    """The topics of some measured posts, with a row of nulls for each null in `rows`."""
    if not rows.count():
        return pl.repeat(None, len(rows), dtype=_rates_type(), eager=True)
    rates = lexical.topics(rows.fill_null(0).to_numpy()).toarray(order="F")
    topics = pl.from_numpy(rates, _topic_columns(), orient="row").to_struct()
    return pl.select(pl.when(rows.is_not_null()).then(topics)).to_series()


def _rates_type() -> pl.Struct:
    return pl.Struct(dict.fromkeys(_topic_columns(), pl.Float64))


def _make_room(posts: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Rename the input's own columns where a measure needs the name."""
    clashing = [name for name in posts.columns if name in names]
    prefix = "input_"
    while any(prefix + name in (*names, *posts.columns) for name in clashing):
        prefix += "input_"
    if clashing:
        note(f"Input columns with a measure's name now start with {prefix}, as in {prefix}{clashing[0]}.")
    return posts.rename({name: prefix + name for name in clashing})


def _summary(dropped: pl.Series) -> str:
    reasons = ", ".join(f"{n:,} {reason}" for reason, n in sorted(dropped.drop_nulls().value_counts().rows()))
    measured = f"Measured {dropped.null_count():,} of {len(dropped):,} posts."
    return f"{measured} The others keep their rows, with empty measures: {reasons}." if reasons else measured
