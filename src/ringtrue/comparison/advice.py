"""What would settle an undecided verdict, in the unit that is scarce."""

import math
from dataclasses import dataclass

import numpy as np

from ringtrue.comparison.closeness import MIN_POSTS, Decision
from ringtrue.core.tables import Row
from ringtrue.core.words import listed
from ringtrue.stats.arrays import Floats
from ringtrue.stats.equivalence import UNDECIDED
from ringtrue.stats.planning import plan

_HOPELESS = "If the gaps are as they now seem, more data would seldom settle it."


@dataclass(frozen=True)
class Stock:
    """What a comparison has. The arrays are by side."""

    units: dict[str, Floats]  # such as posts, authors and threads: the plain unit, then the scarcest first
    runs: int
    has_unnamed_writers: bool = False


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
    size = max(found.size, MIN_POSTS)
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
