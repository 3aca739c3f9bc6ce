"""Whether Chinese is written in simplified or in traditional characters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SIMPLIFIED, TRADITIONAL = -1, 1


def forms(texts: Sequence[str]) -> NDArray[np.intp]:
    """The form of each text, or 0 if it reads the same in both.

    GB 2312 is the standard set of simplified characters, and Big5 that of traditional ones. The one that
    holds more of a text's characters gives its form.
    """
    return np.sign([_held(text, "big5") - _held(text, "gb2312") for text in texts]).astype(np.intp)


def _held(text: str, encoding: str) -> int:
    return sum("\u4e00" <= each <= "\u9fff" for each in text.encode(encoding, "ignore").decode(encoding))
