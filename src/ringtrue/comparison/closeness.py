"""Whether two sides are close enough in their means and spreads, and what would settle it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ringtrue.comparison import wording
from ringtrue.comparison.allowances import Allowance, has_unnamed_writers
from ringtrue.comparison.causes import Cause, Fault
from ringtrue.comparison.corpus.sides import SIDES, Comparison, Place
from ringtrue.comparison.rule import UNTESTED, Distance, Shift, Test, beyond, failures, together
from ringtrue.core.settings import SIGNIFICANT
from ringtrue.core.tables import Row
from ringtrue.core.words import counted, fixed, listed, sentence
from ringtrue.measures.catalogue import MEASURES
from ringtrue.stats.arrays import Floats, divide
from ringtrue.stats.design import Design
from ringtrue.stats.equivalence import DIFFERENT, EQUIVALENT, SPREAD, UNDECIDED, interval90, is_inside, spread
from ringtrue.stats.gaps import Interval
from ringtrue.stats.planning import Precision, plan

MEAN, LOG_MEAN, LARGEST, WIDTH = "mean", "mean on a log scale", "largest value", "spread"  # ways to differ
_MIN_POSTS = 30  # a side; fewer can pass by happening to be alike
_MIN_OCCURRENCES = 10
_NAMED_PLACES = 3


def closeness(
    design: Design,
    values: Floats,
    gap: Row,
    margin: float,
    *,
    has_spread: bool,
    unknown: Allowance,
    unit: str = "posts",
) -> Row:
    """`gap` is what `statistic.level` found for these values.

    No outcome is `different` yet: `decide` settles that from all the rows' `p_values`.
    """
    estimate, sizes = gap["estimate"], design.sizes.sum(axis=0)
    deviations = np.array([gap["sd_observed"], gap["sd_synthetic"]])
    reach, hidden = margin * deviations[0], unknown.mean * np.sqrt(np.nansum(deviations**2))
    raw = interval90(gap["difference"], gap["standard_error"], gap["degrees_of_freedom"])
    effect = Interval(*map(float, divide(np.array([raw.value, raw.low, raw.high]), deviations[0])))
    usual = gap["median_observed"] if "median_observed" in gap else np.median(values[~design.synthetic])
    do_real, do_made = (varies(values[design.synthetic == side], usual) for side in (0, 1))
    p_value, note = beyond(estimate, reach, hidden), None
    outcome = EQUIVALENT if is_inside(raw, -reach, reach) else UNTESTED if np.isnan(raw.low) else UNDECIDED
    if not do_real:
        # Yet what real people never do, and the simulation often does, is a difference.
        is_tested = do_made and outcome != EQUIVALENT and not np.isnan(p_value)
        outcome, p_value = (UNDECIDED, p_value) if is_tested else (UNTESTED, np.nan)
        note = f"Fewer than {_MIN_OCCURRENCES} observed {unit} vary in it."
    elif outcome == UNTESTED:
        note = gap["note"]
    if outcome == EQUIVALENT and sizes.min() < _MIN_POSTS:
        outcome, note = UNDECIDED, f"To pass, a measure needs {_MIN_POSTS} {unit} a side."
    if outcome == EQUIVALENT and gap.get("optimised"):
        outcome, note = UNTESTED, "The selection optimised it, so its closeness is no evidence."
    row: Row = {"margin": margin, "outcome": outcome, "note": note, "varies": do_real}
    row |= _cells90("effect", effect) | {"p_values": {MEAN: p_value}, "is_higher": raw.value > 0}
    if outcome != UNTESTED and np.isfinite(effect.low):
        row["smallest_margin"] = max(-effect.low, effect.high)
        row["precision"] = Precision.of(estimate, deviations**2 * design.means(design.weights), reach, hidden)
    if has_spread:
        row["spread_outcome"] = UNTESTED
        if do_real and sizes.min() >= _MIN_OCCURRENCES and (own := spread(design, values)):
            row |= _cells90("spread", ratio := own.ratio90)
            if not np.isnan(ratio.low):
                row["spread_outcome"] = EQUIVALENT if is_inside(ratio, *SPREAD) else UNDECIDED
                row["p_values"][WIDTH] = beyond(own.shortfall, own.margin, unknown.spread)
    return row


def varies(values: Floats, usual: float) -> bool:
    """Whether enough values leave the usual one, which for a rare measure is the observed median."""
    return bool((values != usual).sum() >= _MIN_OCCURRENCES)


def labels(rows: Sequence[Row], limit: int = 3) -> str:
    return listed([row["label"] for row in rows], limit)


def _size(row: Row) -> float:
    """What real posts never do has no effect size, and is the largest."""
    return float(np.nan_to_num(abs(row.get("effect", 0)), nan=np.inf))


def _cells90(name: str, interval: Interval) -> Row:
    return {name: interval.value, f"{name}_low90": interval.low, f"{name}_high90": interval.high}


@dataclass(frozen=True)
class Decision:
    rows: list[Row]  # of all posts
    failed: list[Test]  # the clearest first
    level: float  # that one test of all posts must reach by itself

    def having(self, outcome: str) -> list[Row]:
        own = [row for row in self.rows if row["outcome"] == outcome]
        return sorted(own, key=_size, reverse=True)

    @property
    def tested(self) -> list[Row]:
        return [row for row in self.rows if row["outcome"] != UNTESTED]

    @property
    def doubtful_spreads(self) -> list[Row]:
        """Outside their bounds, though among so many that may be chance. They bar a pass."""
        return [
            row
            for row in self.rows
            if row.get("spread_outcome") == UNDECIDED and row["p_values"][WIDTH] < SIGNIFICANT
        ]

    @property
    def needs_places(self) -> bool:
        """Whether some mean is `different` only because it is so in an event or a run."""
        overall = [test.row for test in self.failed if not test.place and test.aspect != WIDTH]
        return any(all(row is not each for each in overall) for row in self.having(DIFFERENT))

    @property
    def outcome(self) -> str:
        if self.failed:
            return DIFFERENT
        if not self.tested:
            return UNTESTED
        return UNDECIDED if self.having(UNDECIDED) or self.doubtful_spreads else EQUIVALENT

    def details(self) -> Iterator[str]:
        """Sentences on the spreads, the events and runs that fail, and what holds short of a pass."""
        pooled = [test for test in self.failed if not test.place]
        spreads = [test.row for test in pooled if test.aspect == WIDTH and test.row["outcome"] != DIFFERENT]
        if spreads:
            yield f"The spread differs for {labels(spreads)}."
        # Where all posts fail, so does every part of them, and naming some would mislead.
        everywhere, clearest = {test.row["label"] for test in pooled}, dict[Place, Test]()
        for test in sorted(self.failed, key=lambda test: (test.aspect != MEAN, -_size(test.row))):
            if test.place and test.row["label"] not in everywhere:
                clearest.setdefault(test.place, test)
        named = [test for place, test in clearest.items() if place.name] or list(clearest.values())
        yield from map(described, named[:_NAMED_PLACES])
        if more := len(named[_NAMED_PLACES:]):
            yield f"{more:,} more of the events or runs {'fail' if more > 1 else 'fails'}."
        if self.outcome == UNDECIDED:
            if self.doubtful_spreads:
                yield f"The spread may differ for {labels(self.doubtful_spreads)}."
            if self.bound:
                yield f"What can be claimed is that every tested mean is within {self.bound}."

    @property
    def bound(self) -> str:
        """That all the means are within, where it is wider than some margin."""
        bounds = [row.get("smallest_margin", np.nan) for row in self.tested]
        if np.isfinite(bounds).all() and any(row["smallest_margin"] > row["margin"] for row in self.tested):
            return f"{fixed(np.ceil(100 * max(bounds)) / 100)} standard deviations"
        return ""


def described(test: Test) -> str:
    row = test.row
    if test.place and not test.place.name:
        return wording.placed(test.place, f"the gaps in {row['label']} are too large, though they cancel")
    if test.aspect == WIDTH:
        deviations = row["sd_observed"], row["sd_synthetic"]
        said = wording.spreads(row["statistic"], *deviations, row["label"], is_smaller=row["spread"] < 1)
    else:
        said = row["largest"] if test.aspect == LARGEST else _means(row)
    return wording.placed(test.place, said)


def _means(row: Row) -> str:
    real, made = row.get("tested_means", (row["mean_observed"], row["mean_synthetic"]))
    # A user's measure may have the name of one of the threads' statistics.
    name = "" if row["unit"] == "post" and row["statistic"] not in MEASURES else row["statistic"]
    return wording.means(name, real, made, row["label"] + row.get("scale", ""))


def faults_of(decision: Decision, cause_of: Callable[[Row], Cause]) -> list[Fault]:
    """Those of all posts first, means before spreads, and then the largest."""

    def order(test: Test) -> tuple[bool, bool, bool, float]:
        return (
            bool(test.place),
            bool(test.place and not test.place.name),
            test.aspect == WIDTH,
            -_size(test.row),
        )

    return [
        Fault(
            cause_of(test.row),
            described(test),
            test.row["statistic"],
            test.place,
            test.q_value,
            row=test.row | {"aspect": test.aspect},
        )
        for test in sorted(decision.failed, key=order)
    ]


def distances_of(decision: Decision) -> list[Distance]:
    return [
        Distance(
            row["statistic"],
            row["label"],
            Shift.of_estimate(own),
            row["margin"] * row["sd_observed"],
        )
        for row in decision.tested
        if (own := row.get("estimate"))
    ]


def spread_distances(decision: Decision) -> list[Distance]:
    """Each is the ratio of the standard deviations, less 1."""
    return [
        Distance(
            f"spread: {row['statistic']}",
            f"the spread of {row['label']}",
            Shift(
                row["spread"] - 1,
                (row["spread_high90"] - row["spread_low90"]) / 2 / special.ndtri(0.95),
                np.inf,
            ),
            1 - SPREAD[0],
        )
        for row in decision.rows
        if "spread_low90" in row
    ]


def brief(decision: Decision, unit: str) -> str:
    """The scorecard's line. `unit` is what the rows are, such as a measure."""
    extent, outcome = counted(len(decision.tested), unit), decision.outcome
    if outcome == EQUIVALENT:
        return f"The mean is within the margin for {'each of ' if len(decision.tested) > 1 else ''}{extent}."
    if outcome == UNDECIDED:
        bound = f" Every mean is within {decision.bound}." if decision.bound else " A spread may differ."
        return (
            f"Of {extent}, none is clearly off, and {len(decision.having(EQUIVALENT)):,} clearly "
            f"close.{bound}"
        )
    return ""


def decide(pooled: list[Row], parts: Sequence[tuple[Place, Row]]) -> Decision:
    """Marks what fails as `different`, also in the same statistic's row of all posts."""

    def tests(row: Row, place: Place | None = None) -> list[Test]:
        return [Test(row, aspect, p_value, place) for aspect, p_value in row.get("p_values", {}).items()]

    of_all, whole = [test for row in pooled for test in tests(row)], {row["statistic"]: row for row in pooled}
    of_parts = [test for place, row in parts if row["statistic"] in whole for test in tests(row, place)]
    # Only where the pooled gap is known to be small, since all parts share its error.
    for row in (row for row in pooled if row["outcome"] == EQUIVALENT):
        own = [test for test in of_parts if test.row["statistic"] == row["statistic"] and test.aspect == MEAN]
        of_parts += together(own, row)
    families = [of_all, of_parts] if parts else [of_all]
    failed = failures(*families)
    for test in sorted(failed, key=lambda test: (bool(test.place), test.aspect != MEAN)):
        cell, row = "spread_outcome" if test.aspect == WIDTH else "outcome", whole[test.row["statistic"]]
        if row.get(cell) != DIFFERENT and (test.place or test.aspect not in (MEAN, WIDTH)):
            row["note"] = f"Its {test.aspect} differs" + (f" in {test.place}." if test.place else ".")
        test.row[cell] = row[cell] = DIFFERENT
    for row in (*pooled, *(row for _, row in parts if row["statistic"] in whole)):
        is_outside = max(row.get("effect_low90", 0), -row.get("effect_high90", 0)) > row.get("margin", 0)
        if row["outcome"] == UNDECIDED and is_outside:
            row["note"] = "It is outside the margin, but not by more than the verdict allows for."
    made = sum(not np.isnan(test.p_value) for test in of_all)
    return Decision(pooled, failed, SIGNIFICANT / len(families) / max(made, 1))


_HOPELESS = "If the gaps are as they now seem, more data would seldom settle it."


@dataclass(frozen=True)
class Stock:
    """What a comparison has. The arrays are by side."""

    units: dict[str, Floats]  # such as posts, authors and threads: the plain unit, then the scarcest first
    runs: int
    has_unnamed_writers: bool = False

    @classmethod
    def of(cls, posts: Comparison) -> "Stock":
        units, sizes = {"posts": posts.design.sizes.sum(axis=0)}, posts.cluster_sizes
        for kind, _ in sizes:
            if kind != "parent" or "thread" not in posts.clustered_by:  # new threads bring new parents
                units[f"{kind}s"] = np.array([len(sizes[kind, side]) for side in SIDES])
        return cls(units, posts.n_runs, has_unnamed_writers(posts))


def advise(decision: Decision, stock: Stock) -> str:
    """The sentence. Each undecided row gains the same numbers, as `posts_needed` and its like."""
    open_, tests = (
        decision.having(UNDECIDED),
        [row["precision"] for row in decision.tested if "precision" in row],
    )
    if not open_ or not tests:
        return ""
    (unit, sizes), *clusters = stock.units.items()
    naming = " Naming the authors (--author) would sharpen the test." if stock.has_unnamed_writers else ""
    if not (found := plan(tests, sizes, stock.runs, decision.level)):
        return _HOPELESS + naming
    size = max(found.size, _MIN_POSTS)
    growth, needed = np.maximum(size / sizes, 1), Row()
    if found.new_runs and growth[1] > 1:
        needed["runs"] = _rounded(stock.runs * growth[1])
    if found.new_clusters:
        needed |= {kind: _rounded((counts * growth)[growth > 1].max()) for kind, counts in clusters}
    if is_plain := not needed:
        needed[unit] = _rounded(size)
    for row in open_:
        row |= {f"{kind}_needed": count for kind, count in needed.items()}
    now = {kind: counts.min() for kind, counts in stock.units.items()} | {"runs": stock.runs}
    amounts = [
        f"{count:,} {kind}{'' if kind == 'runs' else ' a side'} (now {now[kind]:,.0f})"
        for kind, count in needed.items()
    ]
    each = "" if is_plain else f", each with as many {unit} as now,"
    if list(needed) == ["runs"] and growth[0] > 1:
        each += f" and {_rounded(size):,} real {unit}"
    return f"About {listed(amounts)}{each} would usually settle it, unless a gap lies at its margin.{naming}"


def _rounded(count: float) -> int:
    """Up, to two significant digits."""
    step = 10 ** max(int(math.log10(count)) - 1, 0)
    return step * math.ceil(count / step)


def summary(decision: Decision, stock: Stock, extent: str, remarks: Sequence[str] = ()) -> Iterator[str]:
    """The sentences of a verdict on statistics. `extent` says what they were tested on."""
    if decision.outcome == UNTESTED:
        yield f"No statistic could be tested on {extent}. Give more {next(iter(stock.units))}."
        return
    inside, outside, open_ = map(decision.having, (EQUIVALENT, DIFFERENT, UNDECIDED))
    where = " overall or in an event or run," if decision.needs_places else ""
    yield (
        f"Of {counted(len(decision.tested), 'statistic')} tested on {extent}: {len(inside):,} within the "
        f"margin, {len(outside):,} outside it{where} and {len(open_):,} undecided."
    )
    overall = {test.row["statistic"] for test in decision.failed if not test.place and test.aspect != WIDTH}
    if furthest := [row for row in outside if row["statistic"] in overall]:
        yield from (sentence(_means(row)) for row in furthest[:2])
    yield from remarks
    yield from decision.details()
    if not decision.failed:
        yield advise(decision, stock)
    if untested := decision.having(UNTESTED):
        yield f"Not tested: {labels(untested, 8)}."
