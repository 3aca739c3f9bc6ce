"""From aligned posts to every table of an audit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from ringtrue.comparison.analyses.checks import FLATTERING, checks
from ringtrue.comparison.analyses.examples import examples
from ringtrue.comparison.analyses.gaps import population
from ringtrue.comparison.analyses.importance import importance
from ringtrue.comparison.analyses.markers import markers
from ringtrue.comparison.analyses.ranking import ranking
from ringtrue.comparison.analyses.robustness import robustness
from ringtrue.comparison.analyses.topics import topics
from ringtrue.comparison.analyses.verdicts import detectable
from ringtrue.comparison.corpus.alignment import Alignment
from ringtrue.comparison.corpus.samples import cohorts, neural_rows
from ringtrue.comparison.corpus.sides import Comparison, Corpus, Row
from ringtrue.comparison.detectors.outcome import Outcome
from ringtrue.comparison.detectors.running import Trials, detection_rows, start_lexical_detectors
from ringtrue.comparison.neural import NeuralWork
from ringtrue.comparison.notes import held_out_notes, sampling_notes
from ringtrue.core.progress import bar
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import QUICK, AuditSettings
from ringtrue.core.tables import AUDIT_TABLES, table_of
from ringtrue.posts.text.mentions import NameFinder, parts_of

_Tables = dict[str, list[Row]]
_Mask = Callable[[Sequence[str]], list[str]]

# Each worker holds a corpus-sized task, so more would cost memory before they saved time.
_MAX_WORKERS = 4


@dataclass(frozen=True)
class Compared:
    tables: dict[str, pl.DataFrame]
    measures: list[str]
    neural: NeuralWork
    clustered_by: dict[str, list[str]]
    headline: dict[str, Outcome]  # by source, of the detector that the verdict rests on
    notes: list[str]


def score_ahead(aligned: Alignment, settings: AuditSettings, share: slice) -> None:
    """Put a share of the neural scores that `compare` will need into their cache."""
    corpus = Corpus(aligned.posts, aligned.sources, aligned.events, settings.topic_tokens)
    comparisons = [corpus.comparison(source) for source in corpus.sources]
    sampled = neural_rows(comparisons, cohorts(comparisons, settings.sample), settings.sample)
    NeuralWork(settings).score_ahead(comparisons, sampled, share)


def compare(
    aligned: Alignment, settings: AuditSettings, oracles: list[str], excluded_authors: Sequence[str]
) -> Compared:
    corpus = Corpus(aligned.posts, aligned.sources, aligned.events, settings.topic_tokens)
    comparisons = [corpus.comparison(source) for source in corpus.sources]
    groups = cohorts(comparisons, settings.sample)

    # Models use every core by themselves, so they run before the pool does.
    neural, sampled = NeuralWork(settings), neural_rows(comparisons, groups, settings.sample)
    corpus.classified.update(neural.classified(corpus, sampled))
    measures = corpus.measures  # computed here, before several threads ask for them
    rows: _Tables = defaultdict(list, similarity=neural.similarity(comparisons, sampled))
    trials = [Trials.of(cohort, comparisons, settings) for cohort in groups]
    tuned = [neural.encoder(own) if settings.detector != QUICK else [] for own in trials]

    relevant = [neural.relevance(one) for one in comparisons]

    names = [*aligned.authors, *excluded_authors]
    finder, private = NameFinder(names), [] if settings.examples else parts_of(names)

    def mask(texts: Sequence[str]) -> list[str]:
        return [finder.rewrite(text, lambda _: "[name]") for text in texts]

    with _workers() as pool:
        detectors = [start_lexical_detectors(own, pool) for own in trials]
        checked = [pool.submit(checks, *each) for each in zip(comparisons, relevant, strict=True)]
        forests = [pool.submit(importance, trial) for own in trials for trial in own.sources]
        populations = [
            pool.submit(_population_tables, _event_sample(one, settings), settings) for one in comparisons
        ]
        marked = [pool.submit(markers, _event_sample(one, settings), mask, private) for one in comparisons]
        tested = [pool.submit(topics, one, settings) for one in comparisons]
        outcomes = [future for own in detectors for futures in own for future in futures]
        _wait([*outcomes, *checked, *forests, *populations, *marked, *tested])

    headline: dict[str, Outcome] = {}
    for number, (own, encoder) in enumerate(zip(detectors, tuned, strict=True)):
        results = ([encoder] if encoder else []) + [
            [future.result() for future in futures] for futures in own
        ]
        rows["detection"] += detection_rows(results)
        rows["ranking"] += ranking(results[0][:-1]) if number == 0 else []
        headline |= {outcome.trial.posts.source: outcome for outcome in results[0][:-1]}
    for index, one in enumerate(comparisons):
        found = checked[index].result()
        parts = populations[index].result() | {"checks": found.checks, "diversity": found.diversity}
        parts |= {
            "importance": forests[index].result(),
            "markers": marked[index].result()[0],
            "topics": tested[index].result(),
        }
        flagged = {row["check"] for row in found.checks if row["flagged"] and row["event"] == POOLED}
        flags = [name for name in FLATTERING if name in flagged]
        own_rows = [row for row in rows["detection"] if row["source"] == one.source]
        verdict = detectable(
            one, own_rows, headline[one.source].detector, flags, oracle=one.source in oracles
        )
        parts["verdicts"] = [verdict]
        for row in (verdict, *(row for row in rows["ranking"] if row["source"] == one.source)):
            row["flags"] = "; ".join(flags) or None
        if settings.examples:
            parts["examples"] = examples(one, headline[one.source], found.examples, mask)
        for name, part in parts.items():
            rows[name] += part

    notes = sampling_notes(comparisons, groups, sampled if neural.models else None, settings)
    notes += held_out_notes(list(headline.values()))
    if named := sum(future.result()[1] for future in marked):
        notes.append(f"Markers leave out terms that are also an author's name: {named:,}.")
    is_oracle = pl.col("source").is_in(oracles)
    return Compared(
        tables={
            name: _frame(name, rows[name], aligned).with_columns(oracle=is_oracle) for name in AUDIT_TABLES
        },
        measures=measures,
        neural=neural,
        clustered_by={one.source: one.clustered_by for one in comparisons},
        headline=headline,
        notes=notes,
    )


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


def _wait(futures: list[Future[Any]]) -> None:
    with bar("Comparing", len(futures)) as advance:
        for future in as_completed(futures):
            future.result()
            advance(1)


def _event_sample(comparison: Comparison, settings: AuditSettings) -> Comparison:
    return comparison.take(comparison.sampled(settings.event_sample)) if settings.event_sample else comparison


def _population_tables(comparison: Comparison, settings: AuditSettings) -> _Tables:
    gaps, distributions = population(comparison, settings)
    return {"gaps": gaps, "distributions": distributions, "robustness": robustness(comparison, gaps)}


def _frame(name: str, rows: list[Row], aligned: Alignment) -> pl.DataFrame:
    schema = AUDIT_TABLES[name]
    if name == "counts":
        return aligned.counts.with_columns(oracle=False).cast(schema)
    table = table_of(rows, schema)
    if name in ("ranking", "examples"):
        return table
    if name not in ("importance", "verdicts"):
        # A source with one event has one set of figures, which is both that event's and the pool.
        kept = (
            aligned.counts.filter(pl.col("event") != POOLED, status="kept").select("source", "event").unique()
        )
        single = kept.filter(pl.len().over("source") == 1)
        table = pl.concat(
            [
                table,
                table.drop("event").join(single, on="source", maintain_order="left").select(schema.names()),
            ]
        )
    return table.sort(pl.col("source").cast(pl.Enum(aligned.sources)), maintain_order=True)
