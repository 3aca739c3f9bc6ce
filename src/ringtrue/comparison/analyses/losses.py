"""Posts that held nothing to measure. A source is judged on the rest, so such a fault would shield it."""

import numpy as np
import polars as pl
from scipy import stats

from ringtrue.comparison.analyses.finding import Finding, rough_percent
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.posts.text.prepare import DELETED, EMPTY, LINK_ONLY, REMOVED
from ringtrue.stats.arrays import Codes

# Each kind also counts alone, so that people's deleted posts excuse no empty output.
_KINDS = {
    "empty": [EMPTY],
    "only a link": [LINK_ONLY],
    "marked as deleted": [DELETED, REMOVED],
    "empty, deleted or only a link": [EMPTY, LINK_ONLY, DELETED, REMOVED],
}
_BY, _TIMES, _P_VALUE = 0.05, 2, 0.01


def losses(comparison: Comparison, counts: pl.DataFrame) -> Finding:
    """`counts` is the audit's table of that name. The values are each side's share of lost posts."""
    own = counts.filter(source=comparison.source, event=comparison.event)
    sides = [own.filter(side=side) for side in SIDES]
    totals = np.array([side["posts"].sum() for side in sides])
    lost = {
        kind: np.array([side.filter(pl.col("status").is_in(reasons))["posts"].sum() for side in sides])
        for kind, reasons in _KINDS.items()
    }
    flagged = [kind for kind in lost if _is_clearly_more(lost[kind], totals)]
    kind = max(flagged, key=lambda each: lost[each][1]) if flagged else list(lost)[-1]
    observed, synthetic = lost[kind] / totals
    message = (
        f"{rough_percent(synthetic)} of synthetic posts were {kind}, against {rough_percent(observed)} of "
        "observed posts."
    )
    if flagged:
        message += " Only the rest are judged, so the source may look more real than it is."
    return Finding((observed, synthetic), bool(flagged), message)


def _is_clearly_more(lost: Codes, totals: Codes) -> bool:
    observed, synthetic = lost / totals
    odds_ratio, p_value = stats.fisher_exact([lost[::-1], (totals - lost)[::-1]], alternative="greater")
    return bool(synthetic - observed >= _BY and odds_ratio >= _TIMES and p_value < _P_VALUE)
