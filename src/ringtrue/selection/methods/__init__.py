"""Every method of selection. `select`, a study and their reports read `METHODS`, and know none by name."""

from ringtrue.core.errors import InputError
from ringtrue.selection import pool as pools
from ringtrue.selection.method import Method
from ringtrue.selection.methods import cosine, forest, population

FIRST = Method("first", "the first valid candidate", lambda pool, *_: pools.best(pool), "none")

# From the one that interferes least to the one that sees the answer.
METHODS = (FIRST, forest.METHOD, population.METHOD, cosine.METHOD)
NAMES = tuple(method.name for method in METHODS)


def method_named(name: str) -> Method:
    if name not in NAMES:
        raise InputError(f"There is no method {name!r}. Use one of: {', '.join(NAMES)}.")
    return METHODS[NAMES.index(name)]
