"""Whether a source lost more posts than people did, to empty output, links or deletion."""

import numpy as np
import polars as pl
from scipy import stats

from ringtrue.comparison import wording
from ringtrue.comparison.causes import FAILED, Fault
from ringtrue.comparison.checks.check import Checked
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.rule import Distance, Shift
from ringtrue.core.schema import POOLED
from ringtrue.core.words import sentence
from ringtrue.posts.text.answers import FAILURES
from ringtrue.posts.text.prepare import DELETED, EMPTY, LINK_ONLY, REMOVED
from ringtrue.stats.arrays import Codes

# Each kind also counts alone, so that people's deleted posts excuse no empty output.
_LOSSES = {
    "empty or silent": [EMPTY],
    "failed, refused or cut-off answers": list(FAILURES),
    "only a link": [LINK_ONLY],
    "marked as deleted": [DELETED, REMOVED],
    "empty, deleted or only a link": [EMPTY, LINK_ONLY, DELETED, REMOVED],
}
_BY, _TIMES, _P_VALUE = 0.05, 2, 0.01


def with_failures(counts: pl.DataFrame, failures: pl.DataFrame | None) -> pl.DataFrame:
    """The table `counts`, with the answers that reading left out. Their event is unknown."""
    if failures is None:
        return counts
    own = failures.group_by("source", "status", maintain_order=True).sum()
    return pl.concat(
        [counts, own.with_columns(event=pl.lit(POOLED), side=pl.lit("synthetic"))], how="diagonal_relaxed"
    )


def losses(comparison: Comparison, counts: pl.DataFrame) -> Checked:
    """`counts` is the audit's table of that name. The values are each side's share of lost posts."""
    own = counts.filter(source=comparison.source, event=comparison.event)
    sides = [own.filter(side=side) for side in SIDES]
    totals = np.array([side["posts"].sum() for side in sides])
    gone = {
        kind: np.array([side.filter(pl.col("status").is_in(reasons))["posts"].sum() for side in sides])
        for kind, reasons in _LOSSES.items()
    }
    flagged = [kind for kind in gone if _is_clearly_more(gone[kind], totals)]
    kind = max(flagged, key=lambda each: gone[each][1]) if flagged else list(gone)[-1]
    observed, synthetic = gone[kind] / totals
    said = wording.shares(observed, synthetic, f"were {kind}")
    if not flagged:
        return Checked((observed, synthetic), False, sentence(said))
    message = f"{sentence(said)} Only the rest are judged, so the source may look more real than it is."
    fault = Fault(FAILED, wording.placed(comparison.place, said), "losses", comparison.place)
    return Checked((observed, synthetic), True, message, faults=[fault])


def lost(comparison: Comparison, counts: pl.DataFrame) -> Distance:
    """The gap in the share of all such posts. To lose one’s worst posts is no improvement."""
    reasons = [reason for own in _LOSSES.values() for reason in own]
    sides = (counts.filter(source=comparison.source, event=POOLED, side=side) for side in SIDES)
    gone, totals = np.array(
        [(each.filter(pl.col("status").is_in(reasons))["posts"].sum(), each["posts"].sum()) for each in sides]
    ).T
    real, made = gone / totals
    # Only an excess counts: real exports lose many posts, and a simulation need not.
    shift = Shift(max(made - real, 0), np.sqrt(made * (1 - made) / totals[1]), np.inf)
    return Distance("losses", "the share of lost posts", shift, _BY)


def _is_clearly_more(lost: Codes, totals: Codes) -> bool:
    observed, synthetic = lost / totals
    odds_ratio, p_value = stats.fisher_exact([lost[::-1], (totals - lost)[::-1]], alternative="greater")
    return bool(synthetic - observed >= _BY and odds_ratio >= _TIMES and p_value < _P_VALUE)
