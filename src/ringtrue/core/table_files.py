"""Tables as CSV files and back, with text escaped so that no spreadsheet runs it as a formula."""

from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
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


def safe_csv(table: pl.DataFrame) -> bytes:
    safe = table.with_columns(escaped(pl.col(pl.String)))
    safe.columns = list(escaped_names(table.columns).values())
    return safe.write_csv().encode()


def write_posts(posts: pl.DataFrame, path: Path) -> None:
    """For a table that is read without a schema, and that users may hand to another command."""
    escaped_posts(posts.lazy()).collect().write_csv(path)


def read_posts(path: Path) -> pl.DataFrame:
    return unescaped_posts(pl.read_csv(path.read_bytes(), infer_schema=False))


def write_tables(tables: Mapping[str, pl.DataFrame], folder: Path) -> None:
    """Write `tables/NAME.csv` under `folder` for each table. Text is escaped, and numbers are not."""
    (folder / "tables").mkdir(exist_ok=True)
    for name, table in tables.items():
        (folder / "tables" / f"{name}.csv").write_bytes(safe_csv(table))


def read_tables(
    folder: Path, schemas: Mapping[str, pl.Schema], record: Mapping[str, Any]
) -> dict[str, pl.DataFrame]:
    """Read what `write_tables` wrote, without the escapes. A table newer than the folder is empty."""
    return {
        name: read_table(folder / "tables" / f"{name}.csv", schema, record.get("rows", {}).get(name))
        if f"tables/{name}.csv" in record["files"]
        else pl.DataFrame(schema=schema)
        for name, schema in schemas.items()
    }


def read_table(path: Path, schema: pl.Schema, rows: int | None) -> pl.DataFrame:
    advice = "Restore the file, or run the command again."
    try:
        table = pl.read_csv(content := path.read_bytes(), infer_schema=False)
        if not set(table.columns) <= set(schema):
            names = {new: name for name, new in escaped_names(schema.names()).items()}
            table = table.rename(names, strict=False)
        # A release adds its columns at the end, so only those can be missing from an older folder.
        own = [name for name in reversed(schema.names()) if name != "oracle"]
        newer = {*takewhile(lambda name: name not in table, own), "oracle"} - set(table.columns)
        table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in newer)
        typed = table.select(_typed(name, kind) for name, kind in schema.items())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {advice}") from error
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} has changed since ringtrue wrote it: {cause}. {advice}") from error
    if rows not in (None, len(typed)):
        raise InputError(f"{path} has {len(typed):,} rows, and ringtrue wrote {rows:,}. {advice}")
    if not content.endswith(b"\n"):
        raise InputError(f"{path} is cut off in its last row. {advice}")
    return typed


def _typed(name: str, kind: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if kind == pl.String:
        return column.str.strip_prefix("'")
    if kind == pl.Boolean:
        return column.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=kind)
    return column.cast(kind)
