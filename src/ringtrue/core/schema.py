"""The posts table, which every reader returns and every step takes."""

from collections.abc import Collection

import polars as pl

# All strings, null where unknown. `time` is UTC in ISO 8601. Other columns may follow these.
POST_COLUMNS = ("id", "text", "author", "parent_id", "parent_text", "pair", "event", "time", "source")
POST_SCHEMA = pl.Schema(dict.fromkeys(POST_COLUMNS, pl.String))

THREAD = "thread"  # the conversation that a post belongs to. The column is there only where one is known
ROLE_COLUMNS = (*POST_COLUMNS, THREAD)

# Roles whose columns, strings like the others, are there only where an input has them.
RUN = "run"  # one of several simulation runs of a source. Ids and threads count within it
STEP = "step"  # a simulation's clock, as a number. A post may have both a step and a `time`

# Further columns that one verb writes and another understands. Readers keep them.
BLOCK = "block"  # authors whose replies were selected together; detectors never split a block
SELECTION = "selection"  # the method that chose this candidate
OPTIMISED = "optimised"  # measures and detectors that the selection optimised, joined by spaces
REFERENCE = "reference"  # short hashes of real replies that the selection learned from

POOLED = "all"  # the event name of the pooled row

MAX_POST_CHARACTERS = 100_000
MAX_POSTS = 10_000_000

# What the names of the user's own measures and categories start with, as working columns.
MEASURE, CATEGORY = "measure ", "category "
# Working columns: a post's value of --group, and its row in the reply trees.
GROUP, NODE = "its group", "its node"
# More of them: its position and its topic, a model's guess at that position, and what a sheet knows it by.
STANCE, SUBJECT, GUESS, POST_KEY = LABELS = "its stance", "its subject", "its guess", "its key"
# The columns of the table `scores`, beside the measures.
SCORES = ("id", "side", "source", "event", "fold", "probability_synthetic", "cosine")


def column_for(measure: str, taken: Collection[str]) -> str:
    """A measure's column in a table of posts. Polars would take `*` and `^...$` for patterns."""
    is_pattern = measure == "*" or (measure.startswith("^") and measure.endswith("$"))
    return f"measure_{measure}" if is_pattern or measure.lower() in taken else measure
