"""A test of each Empath category."""

import numpy as np

from ringtrue.comparison.case import Analysis, Case, Found
from ringtrue.comparison.corpus.sides import Comparison, by_side
from ringtrue.core.settings import AuditSettings
from ringtrue.core.tables import Keys, Mark, Number, Row, Table
from ringtrue.measures.topics import coverage, is_too_low, topic_names
from ringtrue.posts.text.chunks import release_memory
from ringtrue.stats.arrays import Floats
from ringtrue.stats.gaps import mean_difference
from ringtrue.stats.significance import q_values, rank_sums


class Topic(Keys):
    topic: str
    mean_observed: Number
    mean_synthetic: Number
    difference: Number
    difference_low: Number
    difference_high: Number
    p_value: Number
    q_value: Number


class Coverage(Keys):
    tokens_observed: Number  # the share that is in any topic
    tokens_synthetic: Number
    empty_observed: Number  # the share of posts without such a token, which score 0 in every topic
    empty_synthetic: Number
    too_low: Mark


_CELLS = 25_000_000
TOPICS, COVERAGE = Table("topics", Topic), Table("topic_coverage", Coverage, by_event=False)


def topics(case: Case) -> Found:
    whole, covered, parts = case.posts, case.audit.corpus.measured.has_topics, []
    for part in (whole, *whole.by_event()):
        own = covered[part.rows]
        parts.append(part if own.all() else part.take(part.design.both_sides(own)))
    if not (parts := [part for part in parts if len(part.rows)]):
        return Found()
    cover = _coverage(parts[0])
    low = f"For {whole.source!r}, Empath covers too few of the words for the topics to mean much."
    rows = [row for part in parts for row in _test(part, case.settings)]
    return Found({TOPICS: rows, COVERAGE: [cover]}, [low] if cover["too_low"] else [])


def _coverage(comparison: Comparison) -> Row:
    measured = comparison.corpus.measured.lexical
    sides = (comparison.rows[comparison.design.synthetic == side] for side in (0, 1))
    listed, empty = zip(
        *(coverage(measured.n_listed[rows], measured.n_tokens[rows]) for rows in sides), strict=True
    )
    cells = by_side("tokens", listed) | by_side("empty", empty)
    return comparison.row(**cells, too_low=is_too_low(min(listed), max(empty)))


def _test(comparison: Comparison, settings: AuditSettings) -> list[Row]:
    # In a large corpus, a few topics at a time, since each takes a number for every author.
    step = max(_CELLS // len(comparison.rows), 1)
    parts = [
        _estimates(comparison, slice(at, at + step), settings) for at in range(0, len(topic_names()), step)
    ]
    means, values, margins, p_values = map(np.concatenate, zip(*parts, strict=True))
    columns = topic_names(), means, values, margins, p_values, q_values(p_values)
    return [
        comparison.row(topic=topic, **by_side("mean", mean), p_value=p, q_value=q)
        | {"difference": value, "difference_low": value - margin, "difference_high": value + margin}
        for topic, mean, value, margin, p, q in zip(*columns, strict=True)
    ]


def _estimates(comparison: Comparison, topics: slice, settings: AuditSettings) -> tuple[Floats, ...]:
    """Each side's mean, the difference, its margin and its p-value."""
    release_memory()
    design, rates = comparison.design, comparison.corpus.measured.lexical.topics(comparison.rows, topics)
    means = np.stack([design.weights * ~design.synthetic, design.weights * design.synthetic]) @ rates
    estimate = mean_difference(design, rates)
    if settings.topic_test == "mean":
        return means.T, estimate.value, estimate.margin, estimate.p_value
    p_values = np.array([rank_sums(design, topic.toarray()) for topic in rates.T.tocsr()])
    return means.T, estimate.value, np.full(len(p_values), np.nan), p_values


ANALYSIS = Analysis((TOPICS, COVERAGE), topics)
