"""Whether the agents differ from each other as people do, and each in its own person's direction."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison.corpus.sides import SIDES, Comparison, by_side, interval_cells
from ringtrue.comparison.persons.lineup import MIN_AUTHORS
from ringtrue.core.tables import Row
from ringtrue.stats.arrays import Floats, Mask, recode
from ringtrue.stats.ratios import Jackknife, People, attainable_correlation, correlation

BETWEEN_AUTHORS, AUTHOR_CORRELATION = "between_authors", "author_correlation"
SHOWN_AUTHORS = 100


def voices(comparison: Comparison) -> tuple[list[Row], list[Row]]:
    """The rows of `persons` for each measure, and the means of the authors who wrote most."""
    named = comparison.take(comparison.corpus.posts["author"].is_not_null().to_numpy()[comparison.rows])
    authors, design = recode(named.column("author_code")), named.design
    n_authors, rows, means = int(authors.max(initial=-1)) + 1, list[Row](), list[Row]()
    written = [np.bincount(authors[design.synthetic == side], minlength=n_authors) for side in (0, 1)]
    if min((own > 1).sum() for own in written) < MIN_AUTHORS:
        return [], []
    # Numbered by how much they wrote, and otherwise by lot: the files' order may follow their names.
    lots = np.bincount(authors, named.column("draw")) % 997
    shown = np.lexsort((lots, -np.minimum(*written)))[:SHOWN_AUTHORS]
    for measure in comparison.corpus.measures:
        values = named.values(measure)
        is_known = np.isfinite(values)
        sums, sizes = (
            np.bincount(design.cells[is_known], each, design.cells.max() + 1)
            for each in (values[is_known], None)
        )
        # An author who writes on one event must not be credited with that event's level.
        centred = values - (sums / np.maximum(sizes, 1))[design.cells]
        centred[np.abs(centred) <= 1e-10 * np.abs(values)] = 0
        sides = [is_known & (design.synthetic == side) for side in (0, 1)]
        real, made = (People.of(authors[own], centred[own], n_authors) for own in sides)
        cells = {"measure": measure, "optimised": comparison.is_optimised(measure), "chance": 0.0}
        rows += [row | cells for row in _statistics(real, made)]
        raw = [People.of(authors[own], values[own], n_authors).means for own in sides]
        means += [
            {"measure": measure, "person": number}
            | by_side("n", (int(real.counts[author]), int(made.counts[author])))
            | by_side("mean", (raw[0][author], raw[1][author]))
            for number, author in enumerate(shown, start=1)
            if real.counts[author] and made.counts[author]
        ]
    return sorted(rows, key=lambda row: row["statistic"] != BETWEEN_AUTHORS), means


def _statistics(real: People, made: People) -> Iterator[Row]:
    if min((each.counts > 1).sum() for each in (real, made)) < MIN_AUTHORS:
        return
    jackknife = Jackknife(np.arange(len(real.counts)))
    shares = real.share_between(jackknife), made.share_between(jackknife)
    yield _row(BETWEEN_AUTHORS, jackknife, shares, real, made)
    is_shared: Mask = (real.counts > 0) & (made.counts > 0)
    if is_shared.sum() >= MIN_AUTHORS:
        real, made, jackknife = (
            real.take(is_shared),
            made.take(is_shared),
            Jackknife(np.arange(is_shared.sum())),
        )
        figures = attainable_correlation(real, made, jackknife), correlation(real, made, jackknife)
        yield _row(AUTHOR_CORRELATION, jackknife, figures, real, made)


def _row(
    statistic: str, jackknife: Jackknife, figures: tuple[Floats, Floats], real: People, made: People
) -> Row:
    row = {"statistic": statistic, "n_authors": ((real.counts > 0) | (made.counts > 0)).sum()}
    row |= by_side("n", (int(real.counts.sum()), int(made.counts.sum())))
    for side, replicates in zip(SIDES, figures, strict=True):
        own = jackknife.interval(replicates)
        row |= interval_cells(side, replace(own, low=np.maximum(own.low, -1), high=np.minimum(own.high, 1)))
    return row | (
        interval_cells("retained", jackknife.ratio(figures[1], figures[0])) if figures[0][0] > 0 else {}
    )
