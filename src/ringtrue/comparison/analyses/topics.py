"""A test of each Empath category."""

from typing import Any

import numpy as np

from ringtrue.comparison.analysis import Analysis, Found, Run, each_source
from ringtrue.comparison.corpus.sides import Comparison, by_side
from ringtrue.core.settings import AuditSettings
from ringtrue.core.tables import Keys, Number, Row, Table
from ringtrue.stats.arrays import Floats
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import mean_difference
from ringtrue.stats.multiplicity import q_values
from ringtrue.stats.ranks import rank_sums


class Topic(Keys):
    topic: str
    mean_observed: Number
    mean_synthetic: Number
    difference: Number
    difference_low: Number
    difference_high: Number
    p_value: Number
    q_value: Number


TOPICS = Table("topics", Topic)


def topics(run: Run, comparison: Comparison) -> Found:
    return {
        TOPICS: [row for part in (comparison, *comparison.by_event()) for row in _test(part, run.settings)]
    }


def _test(comparison: Comparison, settings: AuditSettings) -> list[Row]:
    measured, design = comparison.corpus.measured, comparison.design
    rates = measured.topics[comparison.rows]
    means = np.stack([design.weights * ~design.synthetic, design.weights * design.synthetic]) @ rates
    estimate = mean_difference(design, rates)
    margins, p_values = estimate.margin, estimate.p_value
    if settings.topic_test == "ranksums":
        margins, p_values = np.full(len(margins), np.nan), _rank_sums(rates.tocsc(), design)
    columns = measured.topic_names, means.T, estimate.value, margins, p_values, q_values(p_values)
    return [
        comparison.row(topic=topic, **by_side("mean", mean), p_value=p, q_value=q)
        | {"difference": value, "difference_low": value - margin, "difference_high": value + margin}
        for topic, mean, value, margin, p, q in zip(*columns, strict=True)
    ]


def _rank_sums(rates: Any, design: Design) -> Floats:
    return np.array(
        [rank_sums(design, rates[:, [topic]].toarray().ravel()) for topic in range(rates.shape[1])]
    )


ANALYSIS = Analysis("topics", (TOPICS,), each_source(topics))
