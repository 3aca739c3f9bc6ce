"""Tables as CSV files that are safe to open in a spreadsheet, and back."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from pathlib import Path

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.tables import AUDIT_TABLES

# A spreadsheet reads a cell as a formula if it starts with one of these, in ASCII or full width.
# Text that starts with an apostrophe gets another, so that removing one always restores the text.
_NEEDS_APOSTROPHE = r"^(?:['\t\r\n]|\s*[=+\-@＝＋－＠])"


def write_tables(tables: Mapping[str, pl.DataFrame], folder: Path) -> None:
    """Write `tables/NAME.csv` under `folder` for each table. Text is escaped, and numbers are not."""
    (folder / "tables").mkdir(exist_ok=True)
    for name, table in tables.items():
        escaped = table.with_columns(pl.col(pl.String).str.replace(_NEEDS_APOSTROPHE, "'$0"))
        (folder / "tables" / f"{name}.csv").write_bytes(escaped.write_csv().encode())


def read_tables(
    folder: Path, schemas: Mapping[str, pl.Schema] = AUDIT_TABLES, files: Collection[str] | None = None
) -> dict[str, pl.DataFrame]:
    """Read what `write_tables` wrote under `folder`, with the escapes undone.

    `files` lists what was written. A table that is not among them is newer than the folder, and is empty.
    """
    return {
        name: _read(folder / "tables" / f"{name}.csv", schema, may_be_older=files is not None)
        if files is None or f"tables/{name}.csv" in files
        else pl.DataFrame(schema=schema)
        for name, schema in schemas.items()
    }


def _read(path: Path, schema: pl.Schema, *, may_be_older: bool) -> pl.DataFrame:
    advice = "Restore the file, or run the audit again."
    try:
        table = pl.read_csv(path.read_bytes(), infer_schema=False)
        # A release adds its columns at the end, so only those can be missing from an older folder.
        newer = takewhile(lambda name: may_be_older and name not in table, reversed(schema.names()))
        table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in newer)
        typed = table.select(_typed(name, kind) for name, kind in schema.items())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {advice}") from error
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} has changed since ringtrue wrote it: {cause}. {advice}") from error
    return typed


def _typed(name: str, kind: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if kind == pl.String:
        return column.str.strip_prefix("'")
    if kind == pl.Boolean:
        return column.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=kind)
    return column.cast(kind)
