"""`score`: every measure of every row."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from ringtrue.core import options as option
from ringtrue.core.errors import InputError, ModelUnavailableError
from ringtrue.core.options import with_help
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.schema import CATEGORY, MEASURE, ROLE_COLUMNS
from ringtrue.core.settings import AuditSettings, ProtocolName, audit_settings
from ringtrue.core.words import listed, percent
from ringtrue.measures import lexical
from ringtrue.measures.catalogue import LEXICAL
from ringtrue.measures.classifier import Classifier, classify, parse_classifiers
from ringtrue.measures.lexical import Measured
from ringtrue.measures.own import Files, Measures, OwnMeasures
from ringtrue.measures.topics import coverage, coverage_sentence, is_too_low, topic_names
from ringtrue.measures.validity import TOPICS, applies_to, why_not
from ringtrue.models.loading import check_device
from ringtrue.posts.joining.reading import files_of, read_request
from ringtrue.posts.names import find
from ringtrue.posts.options import Data, ReadingKeywords, ReadOptions, as_names
from ringtrue.posts.request import Request
from ringtrue.posts.text.language import Languages, codes, detect, in_other_scripts, taken_for
from ringtrue.posts.text.prepare import prepare
from ringtrue.posts.writing import check_destination, write_table
from ringtrue.stats.arrays import Mask

# A table that lacks one of these columns is no earlier run's, and is never replaced.
_MARKS = ("id", "text", "dropped", "word_count", "trigram_repeats")
_WHOLE = r"-?(0|[1-9][0-9]{0,14})"
_TOPICS = "topic rates"  # a working column, whose space no classifier's name can have


@with_help(option.SCORE)
def score(
    data: Data,
    *,
    out: str | os.PathLike[str] | None = None,
    classifier: str | Sequence[str] = (),
    written_in: str | Sequence[str] = (),
    measure: Measures = (),
    category: str | Sequence[str] = (),
    dictionary: Files = (),
    protocol: ProtocolName = option.PROTOCOL.default,
    no_models: bool = False,
    device: str = option.DEVICE.default,
    quiet: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> pl.DataFrame:
    """Measure every post, and return one row for each, in input order.

    The columns are those of the posts table, `dropped`, the measures, and `topic_NAME` for Empath's 194
    topics. A post with nothing to measure keeps its row, with empty measures and the reason in `dropped`.
    A measure that does not hold in a post's language, as sentiment holds only in English, is empty too.
    A measure whose model cannot be had gets no column, and a message says why.

    >>> score(["Great news!", "[deleted]"], no_models=True, quiet=True)["word_count"].to_list()
    [2, None]
    """
    given = {"classifier": classifier, "protocol": protocol, "no_models": no_models, "device": device}
    return score_lazily(
        data,
        out=out,
        quiet=quiet,
        written_in=written_in,
        measure=measure,
        category=category,
        dictionary=dictionary,
        **given,
        **reading,
    ).collect()


def score_lazily(data: Data, *, out: Any, quiet: bool, classifier: Any = (), **given: Any) -> pl.LazyFrame:
    """The table is lazy, since its topics take 1.5 GB for a million posts."""
    settings = _settings(given.pop("protocol"), classifier, given.pop("no_models"), given.pop("device"))
    settings = replace(settings, written_in=codes(given.pop("written_in", ())))
    with quietly(quiet):
        named = (given.pop(each.name, ()) for each in option.OWN_MEASURES)
        taken = [
            *(each.name for each in parse_classifiers(settings.classifiers)),
            *_topic_columns(),
            "dropped",
        ]
        own = OwnMeasures.of(next(named), next(named), next(named), taken)
        return _score(data, out, settings, ReadOptions.of(given), own)


def _settings(protocol: str, classifier: str | Sequence[str], no_models: bool, device: str) -> AuditSettings:
    check_device(device)
    defaults = audit_settings(protocol).classifiers
    wanted = as_names(classifier or ())
    if no_models and wanted:
        raise InputError("--classifier needs a neural model, and --no-models loads none. Leave one out.")
    return audit_settings(protocol, classifiers=defaults + wanted, models=not no_models, device=device)


def _score(
    data: Data, out: Any, settings: AuditSettings, options: ReadOptions, own: OwnMeasures
) -> pl.LazyFrame:
    if out is not None:
        check_destination(out, inputs=files_of(data), marks=_MARKS)
    posts = read_request(data, Request(options, **own.reading)).posts
    working = [MEASURE + name for name in own.reading["measures"]] + [
        CATEGORY + name for name in own.categories
    ]
    named = posts.select(pl.selectors.by_name(working))
    posts = _with_numbers(
        posts.drop(named.columns).drop(
            filter(None, (find(name, posts.columns) for name in own.columns if name in own.columns.values()))
        )
    )
    prepared = prepare(posts["text"])
    kept = prepared.with_columns(named).filter(pl.col("dropped").is_null())
    texts, languages = kept["prepared"], detect(kept["prepared"], given=settings.written_in)
    note(taken_for(languages, settings.written_in))
    classifiers = _available_classifiers(settings, languages)
    _tell_limits(texts, languages, settings)
    measured = lexical.measure(
        texts,
        kept["link_count"],
        languages,
        topic_tokens=settings.topic_tokens,
        sentiment_text=settings.sentiment_text,
        keeps_words=bool(own.dictionaries),
    )
    _tell_coverage(measured, languages)
    values = measured.values.cast({pl.selectors.integer(): pl.Int64})
    values = values.with_columns(
        pl.Series(*each, nan_to_null=True) for each in own.values(kept, measured.words, languages)
    )
    values = values.with_columns(_classified(texts, languages, classifiers, settings))
    table = _table(posts, prepared["dropped"], values, measured, applies_to(TOPICS, languages))
    note(_summary(prepared["dropped"]))
    if out is not None:
        write_table(table, out, inputs=files_of(data), marks=_MARKS)
        note(f"Wrote {out}.")
    return table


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


def _tell_limits(texts: pl.Series, languages: Languages, settings: AuditSettings) -> None:
    """Which measures stay empty for some posts."""
    defaults = [each.name for each in parse_classifiers(settings.classifiers) if each.is_default]
    lacking: dict[str, list[str]] = {}
    for name in (*LEXICAL, TOPICS, *defaults):
        if (others := ~applies_to(name, languages)).any():
            whose = "the posts" if others.all() else f"{others.sum():,} of the posts"
            lacking.setdefault(why_not(name, languages.take(others), whose), []).append(name)
    for reason, names in lacking.items():
        warn(f"{listed(names, 10)} were not measured. {reason.replace('It ', 'Each ', 1)}")
    if languages.is_english and not settings.written_in and (strays := in_other_scripts(texts)):
        warn(
            f"Words in another script were measured as English in {strays:,} of the posts. To tell such "
            "posts apart, name each language, as in --written-in en,hi."
        )


def _tell_coverage(measured: Measured, languages: Languages) -> None:
    if (rows := applies_to(TOPICS, languages)).any():
        tokens, empty = coverage(measured.n_listed[rows], measured.n_tokens[rows])
        note(coverage_sentence(percent(tokens), percent(empty), is_too_low(tokens, empty)))


def _available_classifiers(settings: AuditSettings, languages: Languages) -> list[Classifier]:
    """Check names, models and labels before any long work."""
    if settings.device != "auto" and not settings.models:
        note(f"--device {settings.device} has no effect, as no model runs.")
    available = []
    for classifier in parse_classifiers(settings.classifiers):
        if classifier.name.lower() in _topic_columns():
            raise InputError(f"{classifier.name} is the column of a topic. Give the classifier another name.")
        if (
            classifier.is_default
            and not applies_to(classifier.name, languages).any()
            and len(languages.of_post)
        ):
            continue
        if not settings.models:
            note(f"{classifier.name} was not measured: --no-models was given.")
        elif _classified(pl.Series(dtype=pl.String), languages.take([]), [classifier], settings):
            available.append(classifier)
    return available


def _classified(
    texts: pl.Series, languages: Languages, classifiers: list[Classifier], settings: AuditSettings
) -> list[pl.Series]:
    columns = []
    for classifier in classifiers:
        read = applies_to(classifier.name, languages) | (not classifier.is_default)
        try:
            scored = classify(
                texts.filter(read).to_list(), classifier, device=settings.device, form=settings.sentiment_text
            )
        except ModelUnavailableError as error:
            warn(f"{classifier.name} was not measured: {error}")
            continue
        if cut := scored.record["truncated"]:
            warn(f"{classifier.name}: {classifier.model} read only the start of {cut:,} of the posts.")
        values = np.full(len(texts), np.nan)
        values[read] = scored.values
        columns.append(pl.Series(classifier.name, values, nan_to_null=True))
    return columns


def _table(
    posts: pl.DataFrame, dropped: pl.Series, values: pl.DataFrame, measured: Measured, has_topics: Mask
) -> pl.LazyFrame:
    is_kept = dropped.is_null()
    rows = pl.select(pl.when(is_kept).then(is_kept.cum_sum() - 1)).to_series()  # among the measured posts
    posts = _make_room(posts, ["dropped", _TOPICS, *values.columns, *_topic_columns()])
    table = posts.hstack([dropped, *values.select(pl.all().gather(rows))])
    topics = pl.col(_TOPICS).map_batches(partial(_dense_topics, measured), _rates_type(), is_elementwise=True)
    rows = pl.select(pl.when(pl.Series(has_topics).gather(rows)).then(rows)).to_series()
    nested = table.hstack([rows.alias(_TOPICS)]).lazy().with_columns(topics)
    # Unlike the frame's own `unnest`, this computes no topics for a query that needs none.
    return nested.select(pl.exclude(_TOPICS), pl.col(_TOPICS).struct.unnest())


def _dense_topics(measured: Measured, rows: pl.Series) -> pl.Series:
    """The topics of some measured posts, with a row of nulls for each null in `rows`."""
    if not rows.count():
        return pl.repeat(None, len(rows), dtype=_rates_type(), eager=True)
    rates = measured.topics(rows.fill_null(0).to_numpy()).toarray(order="F")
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
