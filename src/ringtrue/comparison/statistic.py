"""What a statistic is, and the one way to compare any: on all posts, in each event and in each run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ringtrue.comparison import allowances
from ringtrue.comparison.allowances import Allowance
from ringtrue.comparison.closeness import LOG_MEAN, MEAN, closeness
from ringtrue.comparison.corpus.sides import EVENT, Comparison, Place, by_side, interval_cells
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.seeds import generator
from ringtrue.core.settings import AuditSettings
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Text
from ringtrue.stats.arrays import Codes, Floats, divide
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval, bootstrap, cohens_d, mean_difference, moments, variance_ratio
from ringtrue.stats.significance import q_values

POST, THREAD, REPLY, TIE = "post", "thread", "reply", "tie"
_PLURALS = {POST: "posts", THREAD: "threads", REPLY: "replies", TIE: "ties"}
_FEW_THREADS = "No interval: the values come from too few threads, or mostly from one. Give more threads."


class StatisticRow(Keys):
    statistic: str
    unit: Text  # what n counts, and a standard deviation is taken over: post, thread, reply or tie
    n_observed: Count
    n_synthetic: Count
    mean_observed: Number
    mean_synthetic: Number
    sd_observed: Number
    sd_synthetic: Number
    difference: Number  # synthetic less observed
    difference_low: Number
    difference_high: Number
    standard_error: Number
    degrees_of_freedom: Number
    p_value: Number
    q_value: Number
    adjusted_difference: Number  # between threads of like size
    adjusted_difference_low: Number
    adjusted_difference_high: Number
    effect: Number
    effect_low90: Number
    effect_high90: Number
    margin: Number
    outcome: Text
    smallest_margin: Number
    spread: Number
    spread_low90: Number
    spread_high90: Number
    spread_outcome: Text
    posts_needed: Count
    threads_needed: Count
    chance_observed: Number  # what random mixing would give
    chance_synthetic: Number
    optimised: Mark
    note: Text
    runs_needed: Count
    authors_needed: Count
    parents_needed: Count


@dataclass(frozen=True)
class Units:
    """Threads, replies or ties. Each array has an entry for each."""

    kind: str
    design: Design
    rows: Codes  # of the corpus: a post that gives its side, event and run
    threads: Codes
    opened: Floats  # when its thread was, in seconds


@dataclass(frozen=True)
class Values:
    """The defined values of a statistic, in all posts or in one event or run."""

    values: Floats
    design: Design
    part: Comparison
    kept: Codes  # their places among all of the statistic's values

    @property
    def is_paired(self) -> bool:
        """Whether some event has values on both sides."""
        return bool(self.design.both_sides(np.ones(len(self.values), dtype=bool)).any())

    def plain(self) -> Row:
        """What can be said without a test."""
        counts = np.bincount(self.design.synthetic, minlength=2)
        means = divide(np.bincount(self.design.synthetic, self.values, 2).astype(float), counts.astype(float))
        return by_side("n", counts) | by_side("mean", means) | {"outcome": UNTESTED}


@dataclass(frozen=True, eq=False)
class Statistic:
    """Values whose mean and spread are compared between the sides. NaN is undefined."""

    name: str
    label: str  # in a sentence
    values: NDArray[Any]  # one for each post of the corpus, or for each of the `units`
    units: Units | None = None
    lack: str = "It needs values on both sides."  # said where a side has none
    obstacle: str = ""  # why it is not tested, though it has values
    has_spread: bool = True
    is_traffic: bool = False  # it follows how busy a forum is, which changes from month to month
    is_optimised: bool = False
    levels: Mapping[str, Row] = field(default_factory=dict)  # by event, where `level` was already found
    refine: Callable[[Row, Values], Row] = lambda row, _: row  # adds the tests that only this one has

    @property
    def unit(self) -> str:
        return self.units.kind if self.units else POST

    def within(self, part: Comparison) -> Values:
        if not self.units:
            posts = part.having(self.values)
            return Values(self.values[posts.rows].astype(float, copy=False), posts.design, posts, posts.rows)
        design, kept = self.units.design, np.isfinite(self.values) & part.holds(self.units.rows)
        kept = shared if (shared := design.both_sides(kept)).any() else kept
        return Values(self.values[kept], design.take(kept), part, np.flatnonzero(kept))


@dataclass(frozen=True)
class Compared:
    """A row for each statistic. No outcome is `different` yet: `closeness.decide` settles that."""

    posts: Comparison
    pooled: list[Row]
    parts: list[tuple[Place, Row]]

    @property
    def rows(self) -> list[Row]:
        """For a table, which has none of single runs."""
        return self.pooled + [row for place, row in self.parts if place.kind == EVENT]


def compare(posts: Comparison, statistics: Sequence[Statistic], settings: AuditSettings) -> Compared:
    parts = [
        (part.place, row) for part in posts.parts() for row in _rows(part, statistics, settings) if part.place
    ]
    return Compared(posts, _rows(posts, statistics, settings), parts)


def _rows(part: Comparison, statistics: Sequence[Statistic], settings: AuditSettings) -> list[Row]:
    if not any(not each.units or part.holds(each.units.rows).any() for each in statistics):
        return []
    rows, writers = [], cache(partial(allowances.for_writers, part))
    for each in statistics:
        own = each.within(part)
        if not each.units and not len(own.values):
            continue  # as for a measure of English, in an event that has none
        row = part.row(statistic=each.name, label=each.label, unit=each.unit, optimised=each.is_optimised)
        if each.obstacle or not own.is_paired:
            row |= own.plain() | {"note": each.obstacle or each.lack}
        else:
            row |= _tested(each, own, settings, _for_periods(each, own) if each.units else writers())
        rows.append(row if each.obstacle else each.refine(row, own))
    for row, q in zip(rows, q_values(np.array([row.get("p_value", np.nan) for row in rows])), strict=True):
        row["q_value"] = q
    return rows


def _tested(statistic: Statistic, own: Values, settings: AuditSettings, unknown: Allowance) -> Row:
    # The paper has no such test, so its bootstrap has no say.
    settings = replace(settings, intervals="clustered")
    is_run = own.part.place and own.part.place.kind != EVENT
    if is_run or not (gap := statistic.levels.get(own.part.event, {})).get("estimate"):
        too_few = (lambda _: _FEW_THREADS) if statistic.units else partial(_too_few_clusters, own.part)
        gap = level(own.design, own.values, settings, too_few)
    gap = gap | {"optimised": statistic.is_optimised}
    row = gap | closeness(
        own.design,
        own.values,
        gap,
        settings.margin_of(statistic.name),
        has_spread=statistic.has_spread and statistic.unit != THREAD,
        unknown=unknown,
        unit=_PLURALS[statistic.unit],
    )
    if statistic.unit == THREAD:
        # On the plain scale one large thread decides the spread, and hides how all the others differ.
        logs = replace(own, values=np.log1p(own.values))
        gap = level(own.design, logs.values, settings, lambda _: _FEW_THREADS)
        margin, unknown = row["margin"], _for_periods(statistic, logs)
        found = closeness(own.design, logs.values, gap, margin, has_spread=True, unknown=unknown)
        row |= {name: cell for name, cell in found.items() if name.startswith("spread")}
        row["p_values"] |= {LOG_MEAN if name == MEAN else name: p for name, p in found["p_values"].items()}
    if statistic.units and (precision := row.get("precision")):  # its clusters are the unit that is added
        row["precision"] = replace(
            precision, independent=precision.independent + precision.clustered, clustered=np.zeros(2)
        )
    return row


def _for_periods(statistic: Statistic, own: Values) -> Allowance:
    assert statistic.units
    is_real = ~own.design.synthetic
    threads, opened = statistic.units.threads[own.kept[is_real]], statistic.units.opened[own.kept[is_real]]
    return allowances.for_periods(own.values[is_real], threads, opened, is_traffic=statistic.is_traffic)


def level_of_posts(comparison: Comparison, values: Floats, settings: AuditSettings) -> Row:
    return level(comparison.design, values, settings, partial(_too_few_clusters, comparison))


def level(design: Design, values: Floats, settings: AuditSettings, too_few: Callable[[float], str]) -> Row:
    """`too_few` says, given the degrees of freedom, why they leave no interval."""
    means, variances = moments(design, values)
    if settings.intervals == "bootstrap":
        difference, ratio = bootstrap(design, values, generator(settings.seed, "bootstrap"))
        degrees, error = np.nan, float(np.sqrt(variances @ design.means(design.weights)))
        estimate, limiting = None, np.nan
    else:
        estimate = mean_difference(design, values)
        difference, ratio = Interval.of(estimate), variance_ratio(design, values)
        degrees, error = estimate.degrees_of_freedom.item(), estimate.standard_error.item()
        limiting = estimate.for_these_runs.degrees_of_freedom.item()
    row = by_side("n", design.sizes.sum(axis=0)) | by_side("mean", means) | by_side("sd", np.sqrt(variances))
    row |= interval_cells("difference", difference) | interval_cells("variance_ratio", ratio)
    row |= {
        "p_value": difference.p_value,
        "gap": abs(difference.value),
        "cohens_d": cohens_d(means, variances),
    }
    is_enough = np.isfinite(difference.low) or (
        design.sizes.min() > 1 and not limiting < MIN_DEGREES_OF_FREEDOM
    )
    note = (
        _why_missing(variances, difference, ratio) if is_enough or not variances.any() else too_few(limiting)
    )
    return row | {"degrees_of_freedom": degrees, "standard_error": error, "note": note, "estimate": estimate}


def _too_few_clusters(comparison: Comparison, degrees: float) -> str:
    design = comparison.design
    units = " or ".join(f"{kind}s" for kind in comparison.clustered_by) or "posts"
    where = "a side of an event" if design.n_events > 1 else "a side"
    if design.sizes.min() < 2:
        return f"No interval: {where} has a single post."
    if degrees == 0:
        return f"No interval: {where} has too few {units} to show how they vary. {comparison.scarcest}"
    needed = f"{degrees:.1f} degrees of freedom, where about 4 are needed"
    return f"No interval: too few {units} ({needed}). {comparison.scarcest}"


def _why_missing(variances: Floats, difference: Interval, ratio: Interval) -> str | None:
    if not variances.any():
        return "No interval: the measure is constant on each side."
    if np.isnan(difference.low):
        return "No interval: the difference is the same in every cluster."
    if not variances.all():
        return "No interval for the variance ratio: the measure is constant on one side."
    if np.isnan(ratio.low):
        return "No interval for the variance ratio: too few posts or clusters hold a side's variation."
    return None
