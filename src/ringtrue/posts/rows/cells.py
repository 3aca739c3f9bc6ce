"""What a cell really holds: a mere placeholder, a string in code, an object, or half a text."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress

import polars as pl
from pydantic_core import from_json

from ringtrue.posts.fields import named_for
from ringtrue.posts.formats.nesting import flattened
from ringtrue.posts.formats.scan import cell
from ringtrue.posts.names import SKIP, find
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.paths import dig, leaves, parsed, steps_of
from ringtrue.posts.request import Request

COUNTER = r"^\d{1,8}$"
NO_PARENT = ["-1", "NA", "NaN", "nan", "None", "null", "NULL", "root"]

_NO_VALUE = (
    r"(?:(?:comment|post|message|tweet|user|account) )?"
    r"(?:deleted|removed|unavailable)(?: by \w+| user| account)?"
    r"|n/?a|nan|none|null|missing|unknown|anonymous|url|link|image|media omitted"
)
_PLACEHOLDER = rf"(?i)^[\s\[<(*_-]*(?:{_NO_VALUE})?[\s\]>)*_.?-]*$|^-1$"


def columns_of(posts: pl.DataFrame, *names: str) -> pl.DataFrame:
    """These columns. One that the table lacks is empty."""
    lacking = (pl.lit(None, pl.String).alias(name) for name in names if name not in posts)
    return posts.with_columns(lacking).select(names)


def known(cells: pl.Expr) -> pl.Expr:
    """With null for each placeholder. Two posts that share such a cell have nothing in common."""
    return pl.when(~cells.str.contains(_PLACEHOLDER)).then(cells)


def is_lost(parents: pl.Expr) -> pl.Expr:
    """Whether a placeholder says that there was a parent."""
    return parents.str.contains("(?i)^\\W*(?:deleted|removed|unavailable|missing|unknown)\\W*$").fill_null(
        False
    )


_CODE = r"^(?:[A-Z]{2,5}|(?i:other))$"
_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "<na>", "."]


def filled(cells: pl.Series) -> pl.Series:
    """As text, with null for what R, pandas and spreadsheets write in an empty cell.

    Among codes such as EU and APAC, NA is one too.
    """
    cells = cells.cast(pl.String).str.strip_chars()
    is_missing = cells.str.to_lowercase().is_in(_MISSING).fill_null(False)
    if (
        (others := cells.filter(~is_missing).drop_nulls()).len()
        and others.str.contains(_CODE).all()
        and not others.is_in(["TRUE", "FALSE", "YES", "NO"]).all()
    ):
        is_missing &= cells.ne_missing("NA")
    return cells.set(is_missing, None)


def folded(cells: pl.Series) -> pl.Series:
    """One spelling for a name or a label. A spreadsheet writes 7 as 7.0 once a cell is empty."""
    spaced = cells.str.replace_all(r"[\s&&[^ ]]", " ").str.strip_chars()  # such as a no-break space
    return spaced.str.to_lowercase().str.replace(r"^(-?\d+)[.,]0$", "$1")


_SAMPLE = 2000
_JSON_STRING = r'^"(?:[^"\\\n]|\\["\\/bfnrtu])*"$'
_ESCAPE = r"\\u([0-9a-fA-F]{4})"
_BYTES = r"""^b(?:'[ -~]*'|"[ -~]*")$"""


def mapped(cells: pl.Series, function: Callable[[str], object]) -> pl.Series:
    return pl.Series(cells.name, [value and cell(function(value)) for value in cells.to_list()], pl.String)


def column_at(batch: pl.DataFrame, path: str) -> pl.Series | None:
    """The column of this name, or what the path leads to within the objects that a column holds."""
    if name := find(path, batch.columns):
        return batch[name]
    head, *rest = steps_of(path) or ("",)
    if not rest or not (name := find(str(head), batch.columns)):
        return None
    if not batch[name].str.contains(r"^(?:[\[{]|```)").any():
        return None
    found = mapped(batch[name], lambda value: dig(value, tuple(rest))).alias(path)
    return found if (found != "").any() else None


def with_cells_opened(batch: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Where no column is named for the text, with those fields of JSON cells that could fill a role."""
    if named_for("text", batch.columns) or request.wide:
        return batch
    for column in batch.select(pl.col(pl.String)):
        if column.str.starts_with("{").sum() > (column != "").sum() / 2:
            rows = [flattened({column.name: parsed(value or "")}) for value in column]
            names = dict.fromkeys(name for row in rows for name in row if name not in batch)
            batch = batch.with_columns(
                pl.Series(name, [cell(row.get(name)) for row in rows], pl.String)
                for name in list(names)[:200]
            )
    return batch


def renamed(batch: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """As --rename asks. A column that has the new name already makes way."""
    for old, new, _ in options.rename:
        if (column := find(old, batch.columns)) and column != new:
            there = find(new, (name for name in batch.columns if name != column))
            batch = batch.rename({column: new} | ({there: f"original_{there}"} if there else {}))
    return batch


def as_ids(cells: pl.Series) -> pl.Series:
    """pandas writes whole numbers as floats once one is missing."""
    return cells.str.replace(r"^(-?\d+)\.0$", "$1") if cells.str.ends_with(".0").any() else cells


def paths_in(column: pl.Series) -> dict[str, pl.Series]:
    """Some values of each path into a column of objects."""
    values: dict[str, list[str | None]] = {}
    for each in filter(None, column.head(20).to_list()):
        for path, value in leaves(each, column.name) if each.startswith(("{", "[{", "```")) else ():
            values.setdefault(path.replace("[]", "[0]"), []).append(cell(value))
    return {path: pl.Series(path, found, pl.String) for path, found in values.items() if path != column.name}


def encodings(batch: pl.DataFrame) -> dict[str, tuple[str, Callable[[str], str]]]:
    """Each column whose cells are all strings in code -> the code's name, and what undoes it."""
    starts, head = {}, batch.select(pl.col(pl.String)).head(_SAMPLE)
    for column in head:
        if next(filter(None, column.to_list()), "").startswith(('"', "b'", 'b"')):
            starts[column.name] = column.filter(column != "")
    quoted = {name: values for name, values in starts.items() if values.str.contains(_JSON_STRING).all()}
    # A model may well put each of its posts in quotes. Only a program escapes, or quotes an id or a date.
    if not any(values.str.contains(r'\\["nu]|^"\d[\d:.TZ+ -]{7,}"$').any() for values in quoted.values()):
        quoted = {}
    found = dict.fromkeys(quoted, ("JSON strings", _from_json))
    as_bytes = (name for name, values in starts.items() if values.str.contains(_BYTES).all())
    has_escapes = head.select(pl.all().str.contains("\\u", literal=True).any())
    escaped = [each.name for each in has_escapes if each[0] and _is_escaped(head[each.name])]
    found = dict.fromkeys(escaped, ("escaped", _unescaped)) | found
    return {**found, **dict.fromkeys(as_bytes, ("Python's bytes", _from_bytes))}


def _is_escaped(cells: pl.Series) -> bool:
    """A program that escapes leaves no other character; people who write about escapes do."""
    is_common = cells.str.contains(_ESCAPE).sum() >= max(2, cells.len() / 50)
    return is_common and not cells.str.contains(r"""[^\x00-\x7f]|^\[?\{["']|^\["|^b['"]""").any()


def _unescaped(value: str) -> str:
    halves = re.sub(_ESCAPE, lambda match: chr(int(match[1], 16)), value)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _from_json(value: str) -> str:
    with suppress(ValueError):
        if value.startswith('"'):
            return str(from_json(value))
    return value


def _from_bytes(value: str) -> str:
    with suppress(ValueError, SyntaxError):
        if re.match(_BYTES, value) and isinstance(content := ast.literal_eval(value), bytes):
            return content.decode()
    return value


def joined(*parts: pl.Series) -> pl.Series:
    """A title and a body as one text. A body that was removed leaves the title."""
    frame = pl.DataFrame([part.alias(str(place)) for place, part in enumerate(parts)])
    first, *rest = map(pl.col, frame.columns)
    kept = [pl.when(first.str.strip_chars() != "").then(first)]
    for part in rest:
        is_gone = part.is_in(["[deleted]", "[removed]"]) & kept[0].is_not_null()
        kept.append(pl.when((part.str.strip_chars() != "") & ~is_gone).then(part))
    return frame.select(pl.concat_str(kept, separator="\n\n", ignore_nulls=True)).to_series()


def skipping(batch: pl.DataFrame, rows: pl.Series, reason: str) -> pl.DataFrame:
    if not rows.any():
        return batch
    reasons = pl.when(rows).then(pl.lit(reason))
    return batch.with_columns((pl.coalesce(SKIP, reasons) if SKIP in batch else reasons).alias(SKIP))
