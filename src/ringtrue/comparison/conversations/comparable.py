"""Making two sides' threads comparable: watched for as long, and as coarse as the real side's export."""

from dataclasses import replace

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.threads import Threads
from ringtrue.core.words import counted, duration
from ringtrue.stats.rhythm import DAY, coarsest_unit
from ringtrue.stats.trees import NONE, Forest

_UNEQUAL = 2  # times as long
_MATTERS, _REMAINING = 0.05, 0.1  # of a side's replies
_CLOCK = "If a side's clock is not simulated time, give --time none."


def at_common_age(threads: Threads) -> tuple[Threads, str]:
    """The threads, cut only if watching one side for longer mattered, and a sentence on it."""
    if not threads.has_clock:
        return threads, (
            "Threads that were watched for less time are smaller, which cannot be allowed for without "
            "clock times on both sides."
        )
    started, synthetic = threads.time[threads.roots], threads.design.synthetic
    # A side is taken to have been watched until its last post of that event and run.
    watches = threads.worlds
    ends = np.full(watches.max() + 1, np.nan)
    np.fmax.at(ends, watches[threads.thread], threads.time)
    watched = ends[watches] - started
    sides = [watched[(synthetic == side) & np.isfinite(watched)] for side in (0, 1)]
    if not all(map(len, sides)):
        return threads, ""
    shorter, longer = sorted(sides, key=np.median)
    age = float(np.quantile(shorter, 0.25))
    is_late = threads.time - started[threads.thread] > age
    late = (is_late[threads.replies][threads.synthetic[threads.replies] == side].mean() for side in (0, 1))
    if age <= 0 or np.median(longer) < _UNEQUAL * np.median(shorter) or max(late) < _MATTERS:
        return threads, ""
    is_cut = is_late | ~(watched >= age)[threads.thread]
    # What answers a post that is cut goes with it, whatever its own clock says.
    cut = threads.take(~is_cut[Forest.of(np.where(is_cut, NONE, threads.up)).top])
    left, whole = (np.bincount(each.synthetic[each.replies], minlength=2) for each in (cut, threads))
    if (left < _REMAINING * whole).any():
        return threads, (
            f"One side's threads were watched for only {duration(age)}, in which the other's hardly begin, "
            f"so they were not cut at a common age. {_CLOCK}"
        )
    return cut, (
        f"One side was watched for much longer, so all threads were cut at the age of {duration(age)}, "
        f"and {counted(len(threads.roots) - len(cut.roots), 'younger thread')} left out. {_CLOCK}"
    )


NESTED = "depth", "breadth", "structural_virality", "replies_answered", "reciprocity"
FLAT = "The real threads are flat: their replies all hang on the opening post, as in many exports."
AS_FLAT = "So a reply’s delay, echo and style were measured against the opening post on both sides."
BY_DAY = "The real times give only the day."
HARDLY_NESTED = 0.01  # of the real replies answer a reply


def is_flat(threads: Threads, *, synthetic: bool = False) -> bool:
    own = threads.replies[threads.synthetic[threads.replies] == synthetic]
    return bool(len(own) and (threads.forest.depth[own] > 1).mean() < HARDLY_NESTED)


def flattened(threads: Threads) -> Threads:
    return replace(threads, up=np.where(threads.up == NONE, NONE, threads.forest.top))


def _real_unit(threads: Threads) -> int:
    return coarsest_unit(threads.time[~threads.synthetic & np.isfinite(threads.time)])


def has_only_days(threads: Threads) -> bool:
    return threads.has_clock and _real_unit(threads) == DAY


def as_coarse(threads: Threads) -> Threads:
    """With the simulated times cut to the day, the hour or the minute, where the real ones are."""
    if (unit := _real_unit(threads)) == 1:
        return threads
    return replace(threads, time=np.where(threads.synthetic, threads.time // unit * unit, threads.time))


_TELLING_SHAPES = 5


def is_replayed(threads: Threads) -> bool:
    """Whether the simulated threads have the shapes of real ones more often than chance allows."""
    shapes = pl.DataFrame(threads.forest.shapes(threads.thread)).with_columns(pl.all().round(9))
    real, made = (shapes.filter(threads.design.synthetic == side, pl.col("depth") > 1) for side in (0, 1))
    if made.n_unique() < _TELLING_SHAPES:
        return False
    # Small shapes recur by themselves, but hardly each exactly as often on both sides.
    if real.sort(pl.all()).equals(made.sort(pl.all())):
        return True
    rare = real.filter(real.is_unique())
    matched = rare.join(made, on=shapes.columns, how="semi")
    others = made.join(real, on=shapes.columns, how="anti")
    # A new thread has an unseen shape about as often as a real one has a shape of its own (Good and Turing).
    expected = len(made) * len(rare) / max(len(real), 1)
    return len(matched) >= _TELLING_SHAPES and expected >= _TELLING_SHAPES and len(others) <= expected / 10
