"""What a detector is."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Fold:
    """Row numbers into the posts that a detector was made for."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]
    seed: int


class Detector(Protocol):
    """Made for one list of posts, so that it tokenises them once however often it is trained."""

    def predict(self, fold: Fold, labels: NDArray[np.bool_], groups: NDArray[np.intp]) -> NDArray[np.float64]:
        """Train afresh on `fold.train`; return each test post's probability of the label True.

        `labels` and `groups` cover all the posts, and only their training rows may be read. Both
        labels weigh the same in training, so 0.5 is the threshold for balanced accuracy.
        """
        ...
