"""The population audit: for each measure, the gap in level, spread and shape."""

import numpy as np

from ringtrue.comparison.case import Analysis, Found
from ringtrue.comparison.corpus.sides import Comparison, by_side, interval_cells
from ringtrue.comparison.statistic import level_of_posts
from ringtrue.core.seeds import generator
from ringtrue.core.settings import SIGNIFICANT, AuditSettings
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.posts.text.chunks import release_memory
from ringtrue.stats.arrays import Codes, Floats, divide
from ringtrue.stats.gaps import Interval
from ringtrue.stats.shape import Distributions, Floor
from ringtrue.stats.significance import mann_whitney, q_values


class Gap(Keys):
    measure: str
    n_observed: Count
    n_synthetic: Count
    mean_observed: Number
    mean_synthetic: Number
    sd_observed: Number
    sd_synthetic: Number
    median_observed: Number
    median_synthetic: Number
    iqr_observed: Number
    iqr_synthetic: Number
    difference: Number  # synthetic less observed
    difference_low: Number
    difference_high: Number
    p_value: Number
    q_value: Number
    gap: Number
    cohens_d: Number
    mann_whitney_p: Number
    variance_ratio: Number
    variance_ratio_low: Number
    variance_ratio_high: Number
    wasserstein: Number
    wasserstein_floor: Number
    jensen_shannon: Number
    jensen_shannon_floor: Number
    p05_observed: Number
    p05_synthetic: Number
    q1_observed: Number
    q1_synthetic: Number
    q3_observed: Number
    q3_synthetic: Number
    p95_observed: Number
    p95_synthetic: Number
    degrees_of_freedom: Number
    adjusted_difference: Number  # between posts of equal length
    adjusted_difference_low: Number
    adjusted_difference_high: Number
    adjusted_q_value: Number
    mean_absolute_gap: Number  # over events, where opposite gaps would cancel
    mean_absolute_d: Number
    reverses: Mark
    optimised: Mark
    note: Text
    standard_error: Number
    mean_absolute_gap_floor: Number  # what noise alone would give
    mean_absolute_d_floor: Number
    share_observed: Number  # of posts in which the measure is not 0
    share_synthetic: Number


class Bin(Keys):
    """Each side's share of posts with low < x <= high. The first and the last bin also hold the tails."""

    measure: str
    low: Number
    high: Number
    observed: Number
    synthetic: Number
    optimised: Mark


_SUMMARY = 0.05, 0.25, 0.5, 0.75, 0.95
GAPS, DISTRIBUTIONS = Table("gaps", Gap), Table("distributions", Bin)


def length_classes(word_counts: Floats) -> Codes:
    """Exact up to 30 words, where a word matters; then steps of 5%."""
    longer = 30 + np.ceil(np.log(np.maximum(word_counts, 30) / 30) / np.log(1.05))
    return np.where(word_counts <= 30, word_counts, longer).astype(np.intp)


def population(whole: Comparison, settings: AuditSettings) -> Found:
    comparison = whole.event_sample(settings.event_sample)
    edges: dict[str, Floats] = {}
    pooled, bins = _gaps(comparison, settings, edges)
    release_memory()
    by_event: list[Row] = []
    for event in comparison.by_event():
        gaps, event_bins = _gaps(event, settings, edges)
        by_event += gaps
        bins += event_bins
    for row in pooled:
        if own := [other for other in by_event if other["measure"] == row["measure"]]:
            row |= across_events(own)
    note = (
        f"Gaps, markers and robustness use a seeded sample of up to {settings.event_sample or 0:,} posts "
        "a side for each event, as the paper protocol does."
    )
    is_sampled = len(comparison.rows) < len(whole.rows)
    return Found({GAPS: pooled + by_event, DISTRIBUTIONS: bins}, [note] if is_sampled else [])


def _gaps(
    comparison: Comparison, settings: AuditSettings, edges: dict[str, Floats]
) -> tuple[list[Row], list[Row]]:
    """The first comparison to meet a measure sets its bins in `edges`, so that all events share them."""
    gaps, bins = [], []
    for part, measures in comparison.measure_groups():
        design = part.design
        floor, adjusted = Floor(design, generator(settings.seed, "floor")), _at_equal_length(part, measures)
        for measure in measures:
            values = part.values(measure)
            distributions = Distributions.of(design, values)
            own_edges = edges.setdefault(measure, distributions.bin_edges())
            gaps.append(
                part.row(
                    measure=measure,
                    optimised=part.is_optimised(measure),
                    adjusted_p=adjusted[measure].p_value,
                )
                | level_of_posts(part, values, settings)
                | by_side("share", design.means(values != 0))
                | _shape(distributions, own_edges, floor)
                | interval_cells("adjusted_difference", adjusted[measure])
            )
            shares = distributions.binned(own_edges, distributions.mass)
            bins += [
                part.row(
                    measure=measure,
                    low=low,
                    high=high,
                    observed=observed,
                    synthetic=synthetic,
                    optimised=part.is_optimised(measure),
                )
                for low, high, (observed, synthetic) in zip(own_edges, own_edges[1:], shares, strict=False)
            ]
    for p_name, q_name in (("p_value", "q_value"), ("adjusted_p", "adjusted_q_value")):
        for row, q in zip(gaps, q_values(np.array([row[p_name] for row in gaps])), strict=True):
            row[q_name] = q
    return gaps, bins


def _at_equal_length(posts: Comparison, measures: list[str]) -> dict[str, Interval]:
    """All at once, so that this contrast of every post is freed before the next is made."""
    found = dict.fromkeys(measures, Interval(np.nan, np.nan, np.nan))
    if within := posts.design.within(length_classes(posts.values("word_count"))):
        rows, contrast = posts.rows[within[0]], within[1]
        for measure in (each for each in measures if each != "word_count"):
            found[measure] = Interval.of(contrast.estimate(posts.corpus.values(measure, rows)))
    return found


def _shape(distributions: Distributions, edges: Floats, floor: Floor) -> Row:
    quantiles = dict(
        zip(("p05", "q1", "median", "q3", "p95"), distributions.quantiles(_SUMMARY).T, strict=True)
    )
    row: Row = {"mann_whitney_p": mann_whitney(distributions)} | by_side(
        "iqr", quantiles["q3"] - quantiles["q1"]
    )
    for name, values in quantiles.items():
        row |= by_side(name, values)
    mass = distributions.mass
    row["wasserstein"], row["jensen_shannon"] = distributions.distances(edges, mass[:, :1], mass[:, 1:])
    row["wasserstein_floor"], row["jensen_shannon_floor"] = floor.distances(distributions, edges)
    return row


def across_events(rows: list[Row]) -> Row:
    """From one measure's rows of `gaps` in several events, where what is missing is NaN."""
    directions = {np.sign(row["difference"]) for row in rows if row["q_value"] < SIGNIFICANT}
    gaps, sizes, errors = (
        np.array([row[name] for row in rows]) for name in ("gap", "cohens_d", "standard_error")
    )
    deviations = np.array([np.hypot(row["sd_observed"], row["sd_synthetic"]) for row in rows]) / np.sqrt(2)
    # An event in which neither side varies and both agree has no gap, though it has no d or error either.
    is_exact = (gaps == 0) & np.isnan(errors)
    # The mean absolute value of a normal error.
    floors = np.where(is_exact, 0, errors) * np.sqrt(2 / np.pi)
    return {
        "mean_absolute_gap": gaps.mean(),
        "mean_absolute_d": np.where(gaps == 0, 0, np.abs(sizes)).mean(),
        "mean_absolute_gap_floor": floors.mean(),
        "mean_absolute_d_floor": np.where(floors == 0, 0, divide(floors, deviations)).mean(),
        "reverses": len(directions) > 1,
    }


ANALYSIS = Analysis((GAPS, DISTRIBUTIONS), lambda case: case.gaps)
