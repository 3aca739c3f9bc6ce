"""No selection: the first candidate."""

from ringtrue.selection import pool as pools
from ringtrue.selection.method import Method

METHOD = Method("first", "the first valid candidate", lambda pool, *_: pools.best(pool), "none")
