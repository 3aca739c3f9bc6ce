"""Parent ids that are spelled otherwise than the ids which they stand for."""

from collections.abc import Sequence

import polars as pl

from ringtrue.core.schema import THREAD
from ringtrue.core.words import counted
from ringtrue.posts.joining.parts import Part
from ringtrue.posts.rows.actions import POST_PREFIX
from ringtrue.posts.rows.cells import COUNTER

_FLOAT = r"^\d(?:[.,]\d+)?[eE]\+?\d\d$"
_EXACT = 2.0**53  # up to here, a float holds every whole number


def mend_parents(parts: Sequence[Part]) -> None:
    """Of inputs among which replies find their parents."""
    ids = [part.posts["id"] for part in parts if part.has_own_ids]
    for part in (part for part in parts if part.posts["parent_id"].count()):
        if ids:
            _unround(part, pl.concat(ids))
        _with_channels(part)
    if len(parts) > 1 and any(part.posts["parent_id"].str.starts_with(POST_PREFIX).any() for part in parts):
        for part in parts:
            if (
                part.has_own_ids
                and not part.posts["parent_id"].count()
                and part.posts["id"].str.contains(COUNTER).all()
            ):
                part.change(lambda posts: posts.with_columns(id=POST_PREFIX + pl.col("id")))


def _unround(part: Part, ids: pl.Series) -> None:
    """pandas makes floats of a column of long ids once one is missing, which changes their last digits."""

    def floats(cells: pl.Series) -> pl.Series:
        return cells.str.replace(",", ".").cast(pl.Float64, strict=False)

    parents = part.posts["parent_id"].drop_nulls()
    if not parents.head(1000).str.contains(rf"{_FLOAT}|^\d{{16,}}$").all():
        return
    parents = parents.unique()
    is_printed = floats(parents).cast(pl.Int128, strict=False).cast(pl.String) == parents
    lost = parents.filter(~parents.is_in(ids.implode()))
    # One long id in some hundreds is a float's by chance.
    is_rounded = parents.str.contains(_FLOAT).any() or (is_printed.all() and (floats(lost) > _EXACT).any())
    if not is_rounded or lost.is_empty():
        return
    known = pl.DataFrame({"id": ids, "float": floats(ids)}).drop_nulls().unique().unique("float", keep="none")
    meant = floats(lost).replace_strict(known["float"], known["id"], default=None, return_dtype=pl.String)
    if not (meant.count() or lost.len() > 2 or lost.str.contains(_FLOAT).any()):
        return
    joined = int(part.posts["parent_id"].is_in(lost.filter(meant.is_not_null()).implode()).sum())
    left = int(part.posts["parent_id"].is_in(lost.implode()).sum()) - joined
    part.change(
        lambda posts: posts.with_columns(
            pl.selectors.by_name("parent_id", THREAD, require_all=False).replace(lost, meant.fill_null(lost))
        )
    )
    others = f" Those of {counted(left, 'post')} fit no id, or several: save the ids as text." if left else ""
    part.record["notes"].append(
        f"Its parent ids were rounded, as pandas and spreadsheets do. {joined:,} fit one id, and were joined "
        f"to it.{others}"
    )


def _with_channels(part: Part) -> None:
    """A post's id is `channel-2`, and a reply in that channel names it as `2`."""
    channel = pl.col("id").str.extract(r"^(.+[-_/:])\d+$")
    meant = pl.when(pl.col("parent_id").str.contains(COUNTER)).then(channel + pl.col("parent_id"))
    first = part.posts.select("id", "parent_id").drop_nulls().head(1000)
    if first.select(meant.has_nulls()).item() or part.posts.select(channel.has_nulls()).item():
        return
    if part.posts.select(meant.is_in(pl.col("id").implode()).any()).item():
        part.change(lambda posts: posts.with_columns(parent_id=meant.fill_null(pl.col("parent_id"))))
