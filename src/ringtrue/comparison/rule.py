"""The one rule by which every question is failed.

A question is tested on all posts, and again in each event and each run. It fails only where a test still
stands out once all of them are allowed for, and then it fails whatever the pooled figures say.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from ringtrue.comparison.corpus.sides import EVENT, Place
from ringtrue.core.schema import RUN
from ringtrue.core.settings import SIGNIFICANT
from ringtrue.core.tables import Row
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM, Estimate, satterthwaite
from ringtrue.stats.equivalence import DIFFERENT, p_beyond
from ringtrue.stats.significance import is_significant, q_values

YES, NOT_SHOWN, UNTESTED = "yes", "not_shown", "untested"


@dataclass(frozen=True, eq=False)
class Test:
    """One way in which a question could fail."""

    row: Row  # the figures that it is about
    aspect: str  # of those, such as their mean or their spread
    p_value: float
    place: Place | None = None  # None for all posts
    q_value: float = np.nan


class Shift(NamedTuple):
    """A difference, with its error."""

    value: float
    error: float
    degrees: float

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Shift":
        """From its 95% interval, which has already allowed for few clusters."""
        return cls(value, max(value - low, high - value) / float(special.ndtri(0.975)), np.inf)

    @classmethod
    def of_estimate(cls, estimate: Estimate) -> "Shift":
        """What no post has, or every post, varies by nothing."""
        if not estimate.variance.item():
            return cls(estimate.value.item(), 0, np.inf)
        return cls(estimate.value.item(), estimate.standard_error.item(), estimate.degrees_of_freedom.item())

    def p_beyond(self, margin: float) -> float:
        return p_beyond(self.value, self.error, self.degrees, -margin, margin)

    def reach(self, level: float) -> float:
        return float(self.error * special.stdtrit(self.degrees, (1 + level) / 2))


class Distance(NamedTuple):
    """How far the simulation is off in one respect."""

    name: str
    label: str  # in a sentence
    shift: Shift
    margin: float  # the least gap that matters, in the same units


def beyond(estimate: Estimate, margin: float = 0, unknown: float = 0) -> float:
    """The p-value of a gap outside the margin. `unknown` is an error that the data cannot show.

    Runs that differ from each other widen an interval, and so stand in the way of a pass. They excuse no gap.
    """
    own = estimate.for_these_runs
    value, degrees = own.value.item(), own.degrees_of_freedom.item()
    if degrees < MIN_DEGREES_OF_FREEDOM:
        return np.nan
    if not (error := np.sqrt(own.variance.item() + unknown**2)):
        return float(abs(value) <= margin)
    return p_beyond(
        value, error, satterthwaite((own.variance, degrees), (unknown**2, np.inf)).item(), -margin, margin
    )


def adjusted(*families: Sequence[Test]) -> list[Test]:
    """The tests that were made, with their q-values, the clearest first.

    The families share the 5% equally, so that a hundred tests of events do not drown one of all posts.
    """
    found = []
    for family in families:
        own = np.minimum(len(families) * q_values(np.array([test.p_value for test in family])), 1)
        found += [replace(test, q_value=q) for test, q in zip(family, own, strict=True) if not np.isnan(q)]
    return sorted(found, key=lambda test: (test.q_value, test.p_value))


def failures(*families: Sequence[Test]) -> list[Test]:
    return [test for test in adjusted(*families) if test.q_value < SIGNIFICANT]


def mark_different(whole: Sequence[Test], parts: Sequence[Test]) -> list[Test]:
    """Gives each row its q-value, and fails it by all posts or else by an event or a run.

    A test's own figures name the row that they are `of`. Returns the test that failed each.
    """
    failed = []
    for test in sorted(adjusted(whole, *([parts] if parts else [])), key=lambda test: bool(test.place)):
        row = test.row["of"]
        row |= {} if test.place else {"q_value": test.q_value}
        if is_significant(test.q_value) and row["outcome"] != DIFFERENT:
            failed.append(test)
            row |= {"outcome": DIFFERENT, "note": test.place and f"It is so in {test.place}."}
    return failed


def together(tests: Sequence[Test], row: Row) -> list[Test]:
    """Many small events or runs can all be off, in opposite ways, without any one being clear (Fisher)."""
    found = []
    for kind in (EVENT, RUN):
        own = [test.p_value for test in tests if test.place and test.place.kind == kind and test.p_value >= 0]
        if len(own) > 2:
            p_value = stats.combine_pvalues(np.clip(own, 1e-300, 1)).pvalue
            found.append(Test(row, tests[0].aspect, float(p_value), Place(kind)))
    return found
