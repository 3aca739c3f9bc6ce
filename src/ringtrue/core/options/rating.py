"""The options of `rate`."""

from dataclasses import replace
from pathlib import Path

from ringtrue.core.options.common import AUDIT_OUT, QUIET, SEED, Option, switch

_SHEETS, _ANSWERS = "Writing sheets", "Reading answers"
N_ITEMS = Option("n_items", int, 100, "N", "Posts on a sheet, of which half are real.", _SHEETS)
N_RATERS = Option("n_raters", int, 5, "N", "Sheets to write: the same posts, in different orders.", _SHEETS)
RATE = (
    replace(AUDIT_OUT, default="ringtrue-rate"),
    N_ITEMS,
    N_RATERS,
    Option(
        "answers",
        list[Path],
        (),
        "FILE...",
        "Filled sheets, or one table of rater, item, source and answer.",
        _ANSWERS,
    ),
    Option("key", Path, None, "FILE", "The key.csv that was written with the sheets.", _ANSWERS),
    Option(
        "source", str, None, "COLUMN", "In one table of both sides, the column that says who wrote each post."
    ),
    Option("observed", str, None, "VALUE", "The source which marks real people."),
    switch("no_examples", "Number the raters, items and files, so that the results can be shared."),
    SEED,
    QUIET,
)
