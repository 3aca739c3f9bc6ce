"""Keeping a spreadsheet from running the text of a CSV or TSV file as a formula, and undoing that."""

import polars as pl

from ringtrue.core.version import FORMAT_VERSION

# The last column of a table of posts in which any text was escaped. Being a column, it stays with the rows
# through a copy, a spreadsheet or pandas. It tells our apostrophes from those in anyone else's file.
MARK = "ringtrue_escaped"

# A spreadsheet reads a cell as a formula if it starts with one of these, in ASCII or full width, even
# after spaces and invisible characters. Text that starts with an apostrophe gets another, so that
# removing one always restores the text.
_RISKY = r"(?:['\t\r\n]|[\s\p{Cc}\p{Cf}]*[=+\-@＝＋－＠])"
_NEGATIVE_NUMBER = r"^-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
_WRITTEN_BY_PEOPLE = ("text", "parent_text")


def escaped(cells: pl.Expr) -> pl.Expr:
    return cells.str.replace(f"^{_RISKY}", "'$0")


def escaped_names(names: list[str]) -> dict[str, str]:
    given = pl.lit(pl.Series(names, dtype=pl.String))
    return dict(zip(names, pl.select(escaped(given)).to_series(), strict=True))


def escaped_posts(posts: pl.LazyFrame) -> pl.LazyFrame:
    """A table that is safe as CSV, and marked if that took any change.

    Its columns of strings may hold numbers, which stay as they are.
    """
    schema = posts.collect_schema()
    names, risky = escaped_names(schema.names()), {}
    for place, (name, kind) in enumerate(schema.items()):
        if kind == pl.String:
            risky[place] = pl.nth(place).str.contains(f"^{_RISKY}")
            if name not in _WRITTEN_BY_PEOPLE:
                risky[place] &= ~pl.nth(place).str.contains(_NEGATIVE_NUMBER)
    has_risky_name = any(name != new for name, new in names.items())
    if not (has_risky_name or posts.select(pl.any_horizontal(False, *risky.values()).any()).collect().item()):
        return posts
    cells = (
        pl.when(is_risky).then(escaped(pl.nth(place))).otherwise(pl.nth(place))
        for place, is_risky in risky.items()
    )
    return posts.with_columns(cells).rename(names).with_columns(pl.lit(FORMAT_VERSION).alias(MARK))


def unescaped_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Undo `escaped_posts` in a table of strings. Rows without the mark were added by someone else."""
    if MARK not in posts:
        return posts
    is_marked = posts[MARK].fill_null("") != ""
    columns = [column for column in posts if column.name != MARK]
    names = _unescaped(pl.Series([column.name for column in columns], dtype=pl.String)).to_list()
    restored = []
    for column, name in zip(columns, names, strict=True):
        cells = _unescaped(column).zip_with(is_marked, column) if column.dtype == pl.String else column
        restored.append(cells.alias(name) if names.count(name) == 1 else cells)
    return pl.DataFrame(restored)


def _unescaped(cells: pl.Series) -> pl.Series:
    # Only an apostrophe that we would have added, since some spreadsheets remove ours when they save.
    return cells.str.replace(f"^'({_RISKY})", "$1")
