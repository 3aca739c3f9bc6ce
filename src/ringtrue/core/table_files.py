"""Tables as CSV files that are safe to open in a spreadsheet, and back."""

from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.formulas import escaped, escaped_names, escaped_posts, unescaped_posts


def safe_csv(table: pl.DataFrame) -> bytes:
    safe = table.with_columns(escaped(pl.col(pl.String))).rename(escaped_names(table.columns))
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
