"""A mean that a model predicts for all, corrected by the labels of a random sample.

Prediction-powered inference, with the weight that gives the narrowest interval (Angelopoulos et al., 2023).
"""

import numpy as np

from ringtrue.stats.arrays import Codes, Floats, divide


def corrected(labels: Floats, predictions: Floats, cells: Codes, sides: Codes) -> Floats:
    """Values whose mean in each cell is the estimate, and whose variation gives its error.

    `labels` is NaN outside the sample, and every cell has one. Each side weighs the model for itself, so a
    model that fails on one side is not used there.
    """
    known = np.isfinite(labels)

    def of_sample(values: Floats) -> Floats:
        return (np.bincount(sides[known], values[known]) / np.bincount(sides[known]))[sides]

    x, y = predictions - of_sample(predictions), np.where(known, labels - of_sample(labels), 0)
    slopes = divide(np.bincount(sides, x * y).astype(float), np.bincount(sides, known * x**2).astype(float))
    weight = np.clip(np.nan_to_num(slopes), 0, 1)[sides]
    stands_for = (np.bincount(cells) / np.bincount(cells, known))[cells]
    return of_sample(labels) + weight * x + np.where(known, y - weight * x, 0) * stands_for
