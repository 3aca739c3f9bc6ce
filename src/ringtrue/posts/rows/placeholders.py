"""What exports write where they have no value. Two posts that share such a cell have nothing in common."""

import polars as pl

_WORDS = (
    r"(?:(?:comment|post|message|tweet|user|account) )?"
    r"(?:deleted|removed|unavailable)(?: by \w+| user| account)?"
    r"|n/?a|nan|none|null|missing|unknown|anonymous|url|link|image|media omitted"
)
_PLACEHOLDER = rf"(?i)^[\s\[<(*_-]*(?:{_WORDS})?[\s\]>)*_.?-]*$|^-1$"


def known(cells: pl.Expr) -> pl.Expr:
    """The cells, with null for each placeholder."""
    return pl.when(~cells.str.contains(_PLACEHOLDER)).then(cells)
