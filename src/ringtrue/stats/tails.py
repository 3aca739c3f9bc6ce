"""Whether one side's largest values lie beyond anything that the other's tail would give."""

import numpy as np

from ringtrue.stats.arrays import Floats

_LARGEST = 3
_TIMES = 2  # the largest observed value
_TAIL_VALUES = 50


def p_outsized(observed: Floats, synthetic: Floats) -> float:
    """For positive values. A mean cannot show this, since one huge value also makes its error huge.

    In a Pareto tail, each of the largest synthetic values lies so far beyond all observed ones with a chance
    that follows from the two sample sizes and the tail's index.
    """
    times = np.sort(synthetic)[::-1][:_LARGEST] / observed.max()
    odds = len(observed) / len(synthetic) * times ** _tail_index(observed)
    p_values = (1 + odds) ** -np.arange(1.0, len(times) + 1)
    return float(min(_LARGEST * p_values[times >= _TIMES].min(initial=1), 1))


def _tail_index(values: Floats) -> float:
    """Hill's (1975), less two standard errors. At least 1, which is as heavy as threads' sizes get."""
    top = np.log(np.sort(values)[::-1][: min(len(values) // 4, _TAIL_VALUES) + 1])
    excess, n = (top - top[-1]).sum(), len(top) - 1
    return max((n - 2 * np.sqrt(n)) / excess, 1) if excess else 1
