"""What a check finds, and how it weighs one side's share of posts against the other's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ringtrue.comparison.causes import Fault
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.core.tables import Keys, Mark, Number, Row, Table, Text
from ringtrue.stats.arrays import Mask
from ringtrue.stats.gaps import mean_difference

# The checks whose fault makes a source look more real than it is.
FLATTERING = {
    "relevance": "the replies may not answer their messages",
    "copying": "some posts repeat their message or a real post",
    "twins": "many posts have a near-copy on the other side",
    "losses": "many posts failed, or were empty, deleted or only a link, and only the rest are judged",
}


class Check(Keys):
    check: str
    observed: Number
    synthetic: Number
    flagged: Mark  # None where it could not be tested
    message: Text
    severity: Number  # from 0 to 1, to order the sources that one check flags


CHECKS = Table("checks", Check)


@dataclass(frozen=True)
class Checked:
    values: tuple[float, float]  # observed, synthetic
    flagged: bool | None  # None where it could not be tested
    message: str
    culprits: Mask | None = None
    severity: float | None = None  # by default, how far the two values are apart
    faults: Sequence[Fault] = ()  # what a flag says of the simulation

    def row(self, posts: Comparison, check: str) -> Row:
        """With `culprits`, the rows of the posts that show the fault, in a seeded order."""
        severity = abs(self.values[1] - self.values[0]) if self.severity is None else self.severity
        shown = posts.take(self.culprits if self.flagged and self.culprits is not None else np.arange(0))
        cells: Row = dict(zip(SIDES, self.values, strict=True), severity=severity, faults=self.faults)
        cells["culprits"] = shown.rows[np.argsort(shown.column("draw"))]
        return posts.row(check=check, flagged=self.flagged, message=self.message, **cells)


def rough_percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or share >= 0.0095 else "under 1%"


def side_shares(sample: Comparison, marked: Mask) -> tuple[float, float]:
    observed, synthetic = np.clip(sample.design.means(marked.astype(float)).round(12), 0, 1)
    return observed, synthetic


def stands_out(
    sample: Comparison, marked: Mask, side: int, *, by: float, times: float, level: float = 0.01
) -> bool:
    """Whether one side's share is well above the other's, and not by the habit of a few authors."""
    shares = side_shares(sample, marked)
    own, other = shares[side], shares[1 - side]
    if own - other < by or own < times * other or marked[sample.design.synthetic == side].sum() < 3:
        return False
    p_value = mean_difference(sample.design, marked.astype(float)).for_these_runs.p_value.item()
    return bool(p_value < level or np.isnan(p_value) or own - other >= 0.5)
