"""Every method of selection. `select`, a study and their reports read this tuple, and know none by name."""

from ringtrue.core.errors import InputError
from ringtrue.selection.method import Method
from ringtrue.selection.methods import cosine, first, forest, population

# From the one that interferes least to the one that sees the answer.
METHODS = (first.METHOD, forest.METHOD, population.METHOD, cosine.METHOD)
NAMES = tuple(method.name for method in METHODS)


def method_named(name: str) -> Method:
    if name not in NAMES:
        raise InputError(f"There is no method {name!r}. Use one of: {', '.join(NAMES)}.")
    return METHODS[NAMES.index(name)]
