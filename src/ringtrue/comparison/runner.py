"""From aligned posts to every table of an audit."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from ringtrue.comparison.analyses import ANALYSES, TABLES
from ringtrue.comparison.analysis import NOTES, Run
from ringtrue.comparison.conversations.catalogue import STATISTICS
from ringtrue.comparison.corpus.alignment import Alignment
from ringtrue.comparison.corpus.samples import cohorts, neural_rows
from ringtrue.comparison.corpus.sides import Corpus
from ringtrue.comparison.detectors.running import LEXICAL_DETECTORS, trials_of
from ringtrue.comparison.neural import NeuralWork, embedding_model
from ringtrue.core.errors import InputError
from ringtrue.core.progress import bar
from ringtrue.core.settings import AuditSettings, is_meant
from ringtrue.core.tables import Row, Table, table_of
from ringtrue.core.words import listed
from ringtrue.measures.catalogue import LEXICAL
from ringtrue.measures.own import OwnMeasures
from ringtrue.measures.validity import TOPICS
from ringtrue.posts.names import listing
from ringtrue.posts.text.chunks import release_memory

_Result = TypeVar("_Result")

# Each worker holds a corpus-sized task, so more would cost memory before they saved time.
_MAX_WORKERS = 4


def begin(aligned: Alignment, settings: AuditSettings, oracles: list[str]) -> Run:
    corpus = Corpus(
        aligned.posts,
        aligned.sources,
        aligned.events,
        settings.topic_tokens,
        written_in=settings.written_in,
        sentiment_text=settings.sentiment_text,
    )
    comparisons = [corpus.comparison(source) for source in corpus.sources]
    groups = cohorts(comparisons, settings.sample)
    sampled = neural_rows(comparisons, groups, settings.sample)
    neural = NeuralWork(settings, embedding_model(corpus, settings))
    return Run(settings, comparisons, groups, sampled, neural, aligned.counts, oracles, aligned.authors)


def add_own_measures(run: Run, own: OwnMeasures, neural: list[str]) -> list[str]:
    """Returns the notes. `neural` names the measures that are still to come."""
    corpus, settings, notes = run.comparisons[0].corpus, run.settings, own.notes
    corpus.further.update(own.values(corpus.posts, corpus.measured.words, corpus.languages))
    measures, sides = list(dict.fromkeys([*LEXICAL, *corpus.measures, *neural])), corpus.column("side")
    for option, names, known in (
        ("focus", settings.focus, measures),
        ("margin", filter(None, settings.margins), [*measures, *STATISTICS]),
    ):
        for name in names:
            if not any(is_meant(name, measure) for measure in known):
                raise InputError(
                    f"There is no measure {name!r} for --{option}. Give one of: {listing(known, 80)}."
                )
    for measure, values in corpus.further.items():
        missing = np.bincount(sides[np.isnan(values)], minlength=len(corpus.sources) + 1)
        whose = ("observed posts", *(f"posts of {source!r}" for source in corpus.sources))
        if (empty := np.flatnonzero(missing == np.bincount(sides))).size:
            raise InputError(
                f"The {whose[empty[0]]} have no value of {measure!r}. Fill it in, or leave it out."
            )
        if counts := [f"{count:,} {name}" for count, name in zip(missing, whose, strict=True) if count]:
            column = measure.partition("=")[0]
            notes.append(f"{column!r} is missing for {listed(counts, 20)}. Its figures leave them out.")
    return notes


def analyse(run: Run) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """The tables, and the notes."""
    corpus = run.comparisons[0].corpus
    for name in (*corpus.limited, TOPICS):  # this measures the posts, before several threads ask for it
        run.neural.allows_language(name, corpus)
    corpus.further.update(run.neural.classified(corpus, run.neural_rows))
    release_memory()
    analyses = [each for each in ANALYSES if run.neural.allows(each.name, each.needs(run))]
    run.started += [(each, _done(task())) for each in analyses if each.neural for task in each.tasks(run)]
    trials = [trials_of(cohort, run.settings) for cohort in run.cohorts]
    tuned = [run.neural.encoder(own) for own in trials]
    with _workers() as pool:
        for own, encoder in zip(trials, tuned, strict=True):
            started = [list(map(_done, encoder))] if encoder else []
            started += [[pool.submit(detector, trial) for trial in own] for detector in LEXICAL_DETECTORS]
            for place, trial in enumerate(own[:-1]):
                run.outcomes[trial.posts.source] = [(futures[place], futures[-1]) for futures in started]
        for each in analyses:
            run.started += [] if each.neural else [(each, pool.submit(task)) for task in each.tasks(run)]
        with bar("Comparing", len(run.started)) as advance:
            for future in as_completed(future for _, future in run.started):
                future.result()
                release_memory()
                advance(1)
    found = [future.result() for each in analyses for owner, future in run.started if owner is each]
    tables = {
        table.name: _frame(table, [row for part in found for row in part.get(table, ())], run)
        for table in TABLES
    }
    return tables, [note for part in found for note in part.get(NOTES, ())]


def _done(result: _Result) -> Future[_Result]:
    future = Future[_Result]()
    future.set_result(result)
    return future


@contextmanager
def _workers() -> Iterator[Executor]:
    """Threads with one core each, so that no sum depends on how many cores there are."""
    # OpenMP's limit holds for the thread that sets it; the BLAS limit holds for the process.
    pool = ThreadPoolExecutor(
        min(pl.thread_pool_size(), _MAX_WORKERS), initializer=lambda: threadpool_limits(1, "openmp")
    )
    with threadpool_limits(1, "blas"):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def _frame(table: Table[Any], rows: list[Row], run: Run) -> pl.DataFrame:
    if table.by_event:
        # A source with one event has one set of figures, which is both that event's and the pool.
        lone = {one.source: one.event_names[0] for one in run.comparisons if len(one.event_names) == 1}
        rows += [row | {"event": lone[row["source"]]} for row in rows if row["source"] in lone]
        places = {one.source: place for place, one in enumerate(run.comparisons)}
        rows.sort(key=lambda row: places[row["source"]])
    return table_of(rows, table.in_an_audit).with_columns(oracle=pl.col("source").is_in(run.oracles))
