"""Multiple testing."""

import numpy as np
from scipy import stats

from ringtrue.core.settings import SIGNIFICANT
from ringtrue.stats.arrays import Floats


def is_significant(p_value: float | None) -> bool:
    """Of a p-value or a q-value. A test that was not made is not."""
    return p_value is not None and p_value < SIGNIFICANT


def q_values(p_values: Floats) -> Floats:
    """Benjamini–Hochberg over the tests that were made; NaN stays NaN."""
    result = np.array(p_values, dtype=float)
    tested = ~np.isnan(result)
    if tested.any():
        result[tested] = stats.false_discovery_control(result[tested])
    return result
