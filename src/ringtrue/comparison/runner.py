"""From aligned posts to every table of an audit: measure, compare, decide."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from ringtrue.comparison.analyses import ANALYSES
from ringtrue.comparison.analyses.gaps import population
from ringtrue.comparison.analyses.similarity import cosines, coupled_texts
from ringtrue.comparison.case import Audit, Case, Found, JointAnalysis
from ringtrue.comparison.checks.relevance import relevance_texts
from ringtrue.comparison.checks.running import checks, flags_of
from ringtrue.comparison.corpus.alignment import Alignment
from ringtrue.comparison.corpus.samples import cohorts, neural_rows
from ringtrue.comparison.corpus.sides import Comparison, Corpus
from ringtrue.comparison.corpus.threads import reply_trees
from ringtrue.comparison.detectors.running import Detected, Related, detect, fine_tuned, related, trials_of
from ringtrue.comparison.question import Answered
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.comparison.reviews import REVIEWS
from ringtrue.comparison.tables import COUNTS, TABLES, scores
from ringtrue.core.errors import InputError
from ringtrue.core.progress import bar
from ringtrue.core.settings import AuditSettings, is_meant
from ringtrue.core.tables import table_of
from ringtrue.measures.measuring import wanted_measures
from ringtrue.measures.own import OwnMeasures
from ringtrue.posts.names import listing
from ringtrue.posts.text.chunks import release_memory
from ringtrue.stats.arrays import Codes

# Each worker holds a corpus-sized task, so more would cost memory before they saved time.
_MAX_WORKERS = 4


def measured(
    aligned: Alignment, settings: AuditSettings, own: OwnMeasures, share: slice = slice(None)
) -> tuple[Corpus, Codes]:
    """The corpus, and the rows that neural models read. A job on a cluster does only its `share` of those."""
    corpus = Corpus(aligned.posts, aligned.sources, aligned.events)
    measures = wanted_measures(settings, own, corpus.posts)
    _check_names(settings, [each.name for each in measures])
    sampled, texts = np.arange(0), list[str]()
    if settings.models:
        comparisons = corpus.comparisons()
        sampled = neural_rows(comparisons, cohorts(comparisons, settings.sample), settings.sample)
        for one in comparisons:
            texts += [*coupled_texts(one, sampled, settings), *relevance_texts(one)]
    embedded = list(dict.fromkeys(texts))[share]
    return corpus.measure(measures, settings, sample=sampled[share], embedded=embedded), sampled


def _check_names(settings: AuditSettings, measures: list[str]) -> None:
    statistics = [name for question in QUESTIONS for name in question.margins]
    for option, names, known in (
        ("focus", settings.focus, measures),
        ("margin", filter(None, settings.margins), [*measures, *statistics]),
    ):
        for name in names:
            if not any(is_meant(name, measure) for measure in known):
                raise InputError(
                    f"There is no measure {name!r} for --{option}. Give one of: {listing(known, 80)}."
                )


def cases_of(audit: Audit) -> list[Case]:
    """For each source, the figures that several analyses rest on."""

    def figures(posts: Comparison) -> Callable[[Detected], Case]:
        gaps, checked = pool.submit(population, posts, audit.settings), pool.submit(checks, posts, audit)
        similar, trees = pool.submit(cosines, posts, audit), pool.submit(reply_trees, posts, audit.links)
        relating[posts.source] = pool.submit(lambda: related(posts, trees.result(), audit.settings))
        return lambda detected: Case(
            audit,
            posts,
            detected,
            gaps.result(),
            checked.result(),
            flags_of(checked.result()),
            *similar.result(),
            trees.result(),
        )

    relating: dict[str, Future[Related]] = {}
    trials = [trials_of(cohort, audit.settings) for cohort in audit.cohorts]
    tuned = [fine_tuned(own, audit.settings) for own in trials]  # a model uses every core, so it runs alone
    release_memory()
    with _workers() as pool:
        started = list(map(figures, audit.comparisons))
        detected = dict[str, Detected]()
        for own, encoder in zip(trials, tuned, strict=True):
            detected |= detect(own, encoder, relating, audit.settings, pool)
        return [
            finish(detected[source]) for source, finish in zip(audit.corpus.sources, started, strict=True)
        ]


def analyse(cases: Sequence[Case]) -> list[Found]:
    """Every question and every analysis. None reads another, so they run side by side. The reviews follow."""
    tasks: list[Callable[[], Found]] = []
    for each in ANALYSES:
        tasks += (
            [partial(each.compute, cases)]
            if isinstance(each, JointAnalysis)
            else [partial(each.compute, case) for case in cases]
        )
    with _workers() as pool, bar("Comparing", len(tasks) + len(cases) * len(QUESTIONS)) as advance:
        started = list(map(pool.submit, tasks))
        asked = [{each.name: pool.submit(each.answer, case) for each in QUESTIONS} for case in cases]
        futures: list[Future[Any]] = [*started, *(future for own in asked for future in own.values())]
        for future in as_completed(futures):
            future.result()
            release_memory()
            advance(1)
        sources = [
            Answered(case, {name: future.result() for name, future in own.items()})
            for case, own in zip(cases, asked, strict=True)
        ]
        reviews = [pool.submit(each.compute, sources).result() for each in REVIEWS]
    verdicts = [
        each.found(source.case, source.verdicts[each.name]) for source in sources for each in QUESTIONS
    ]
    return [*(future.result() for future in started), *verdicts, *reviews]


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


def tables_of(found: Sequence[Found], cases: Sequence[Case]) -> dict[str, pl.DataFrame]:
    audit, tables = cases[0].audit, {}
    lone = {
        case.posts.source: case.posts.event_names[0] for case in cases if len(case.posts.event_names) == 1
    }
    for table in TABLES:
        rows = (
            audit.counts.to_dicts()
            if table is COUNTS
            else [row for part in found for row in part.rows.get(table, ())]
        )
        if table.by_event:
            # A source with one event has one set of figures, which is both that event's and the pool.
            rows += [row | {"event": lone[row["source"]]} for row in rows if row["source"] in lone]
            rows.sort(key=lambda row: audit.corpus.sources.index(row["source"]))
        tables[table.name] = table_of(rows, table.in_an_audit).with_columns(
            oracle=pl.col("source").is_in(audit.oracles)
        )
    return tables | ({"scores": scores(cases)} if audit.settings.keep_scores else {})
