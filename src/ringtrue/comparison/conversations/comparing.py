"""One statistic of the real threads against the same of the simulated ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ringtrue.comparison import hidden
from ringtrue.comparison.analyses.gaps import level_of
from ringtrue.comparison.closeness import LARGEST, LOG_MEAN, MEAN, closeness
from ringtrue.comparison.conversations.structure import THREAD, Levelled, Observed
from ringtrue.comparison.conversations.threads import Threads
from ringtrue.comparison.corpus.sides import SIDES, by_side, interval_cells
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.settings import AuditSettings
from ringtrue.core.tables import Row
from ringtrue.stats.arrays import Codes, Floats, Mask, divide, recode
from ringtrue.stats.design import Design
from ringtrue.stats.equivalence import EQUIVALENT, UNDECIDED
from ringtrue.stats.gaps import Interval, class_means
from ringtrue.stats.significance import p_outsized

_UNITS = {THREAD: "threads", "reply": "replies", "tie": "ties"}
_TOO_FEW = "No interval: the values come from too few threads, or mostly from one. Give more threads."
_LAST_CLASS = 12


@dataclass(frozen=True)
class Values:
    """The defined values of a statistic, each with its thread."""

    values: Floats
    posts: Codes
    thread: Codes
    design: Design

    @classmethod
    def of(cls, threads: Threads, observed: Observed, part: Mask | None = None) -> "Values":
        thread = threads.thread[observed.posts]
        kept = np.isfinite(observed.values)
        if part is not None:
            kept &= part[thread]
        design = threads.design.take(thread)
        design = replace(design, clusterings=design.clusterings + observed.clusterings)
        shared = design.both_sides(kept)
        kept = shared if shared.any() else kept
        return cls(observed.values[kept], observed.posts[kept], thread[kept], design.take(kept))

    @property
    def counts(self) -> Codes:
        return np.bincount(self.design.synthetic, minlength=2)

    @property
    def is_paired(self) -> bool:
        """Whether some event has values on both sides."""
        return bool(self.design.both_sides(np.ones(len(self.values), dtype=bool)).any())

    def plain(self) -> Row:
        """What can be said without a test."""
        means = divide(
            np.bincount(self.design.synthetic, self.values, 2).astype(float), self.counts.astype(float)
        )
        return by_side("n", self.counts) | by_side("mean", means) | {"outcome": UNTESTED}

    def by_class(self, numbers: Codes) -> Iterator[Row]:
        """Each side's mean among 0, 1, 2 to 3, 4 to 7... of `numbers`. The last class has no upper end."""
        classes, rows = doubling_classes(numbers), dict[int, Row]()
        for side, name in enumerate(SIDES):
            own = self.design.synthetic == side
            coarsest = min(
                (recode(codes[own]) for codes in self.design.clusterings),
                key=lambda codes: codes.max(initial=0),
            )
            means = class_means(classes[own], coarsest, self.values[own], _LAST_CLASS + 1)
            counts = np.bincount(classes[own], minlength=_LAST_CLASS + 1)
            for each in np.unique(classes).tolist():
                mean, reach = means.value[each], means.margin[each]
                row = rows.setdefault(
                    each, {"low": 2**each // 2, "high": 2**each - 1 if each < _LAST_CLASS else None}
                )
                row |= {f"n_{name}": counts[each]} | interval_cells(
                    f"mean_{name}", Interval(mean, mean - reach, mean + reach)
                )
        yield from rows.values()


def doubling_classes(numbers: Codes) -> Codes:
    return np.minimum(np.frexp(numbers)[1], _LAST_CLASS).astype(np.intp)


def compared(threads: Threads, observed: Observed, part: Mask | None, settings: AuditSettings) -> Row:
    """The cells of `gaps` and `equivalence` that apply, for some of the threads or for all."""
    own = Values.of(threads, observed, part)
    events = np.unique(threads.design.events[own.thread])
    row = (
        {}
        if observed.chances is None or not len(events)
        else by_side("chance", observed.chances[events].mean(axis=0))
    )
    if not own.is_paired:
        return row | own.plain() | {"note": f"It needs {observed.needs or 'replies on both sides'}."}
    if observed.levelled:
        test = compared(threads, observed.levelled.observed, part, settings)
        return row | _levelled(own, test, observed.levelled)
    design = own.design
    # Style matching is no property of one reply, so it has no spread.
    has_spread = observed.unit != THREAD and observed.statistic != "style_matching"
    row |= _closeness(threads, observed, own, settings, has_spread=has_spread)
    if observed.unit == THREAD:
        # On the plain scale one large thread decides the spread, and hides how all the others differ.
        logs = _closeness(
            threads, observed, replace(own, values=np.log1p(own.values)), settings, has_spread=True
        )
        row |= {name: cell for name, cell in logs.items() if name.startswith("spread")}
        row["p_values"] |= {LOG_MEAN if name == MEAN else name: p for name, p in logs["p_values"].items()}
    if observed.statistic == "size":
        row["p_values"][LARGEST] = p_outsized(*(own.values[design.synthetic == side] for side in (0, 1)))
    if precision := row.get("precision"):  # its clusters are threads, which is the unit that is added
        row["precision"] = replace(
            precision, independent=precision.independent + precision.clustered, clustered=np.zeros(2)
        )
    if observed.statistic == "style_matching" and row["outcome"] == EQUIVALENT:
        # It is slight beside the spread between replies, so the margin alone would pass its total loss.
        real = Interval.of(design.contrast(1, 0).estimate(own.values))
        if real.low > 0 and row["effect_low90"] * row["sd_observed"] <= -real.value:
            row |= {"outcome": UNDECIDED, "note": "It is within the margin, but may be absent altogether."}
    if observed.statistic != "size" and (
        within := design.within(doubling_classes(threads.sizes[own.thread]))
    ):
        row |= interval_cells("adjusted_difference", Interval.of(within[1].estimate(own.values[within[0]])))
    return row


def _closeness(
    threads: Threads, observed: Observed, own: Values, settings: AuditSettings, *, has_spread: bool
) -> Row:
    gap = level_of(own.design, own.values, replace(settings, intervals="clustered"), lambda _: _TOO_FEW)
    is_real = ~own.design.synthetic
    unknown = hidden.for_periods(
        own.values[is_real],
        own.thread[is_real],
        threads.time[threads.roots[own.thread[is_real]]],
        is_traffic=observed.unit == THREAD or observed.statistic == "reply_delay",
    )
    return gap | closeness(
        own.design,
        own.values,
        gap,
        settings.margin_of(observed.statistic),
        for_spread=own.values if has_spread else None,
        unknown=unknown,
        unit=_UNITS[observed.unit],
    )


def _levelled(whole: Values, test: Row, levelled: Levelled) -> Row:
    """The means as the statistic defines them, with the test of the levelled values."""
    ends, (real, made) = ("", "_low", "_high"), whole.design.means(whole.values)
    row = test | {f"adjusted_difference{end}": test.get(f"difference{end}") for end in ends}
    row |= by_side("n", whole.counts) | by_side("mean", (real, made))
    row |= interval_cells("difference", Interval(made - real, np.nan, np.nan)) | {"standard_error": None}
    return row | {
        "note": test["note"] or levelled.note,
        "tested_means": (test["mean_observed"], test["mean_synthetic"], f" {levelled.words}"),
    }
