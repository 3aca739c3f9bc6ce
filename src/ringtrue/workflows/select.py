"""`select`: one reply for each message, from a pool of candidates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded
from ringtrue.core.options import ProtocolName, with_help
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.schema import BLOCK, OPTIMISED, SELECTION
from ringtrue.core.tables import Frame
from ringtrue.posts.joining.parts import Part
from ringtrue.posts.joining.periods import cut_into_periods
from ringtrue.posts.joining.reading import (
    as_real,
    assemble,
    check_names,
    files_of,
    read_parts,
    read_posts,
    tell,
)
from ringtrue.posts.options import READING, Data, ReadOptions
from ringtrue.posts.platforms.research import CHAT_FORMAT, CHAT_POOL
from ringtrue.posts.request import Request
from ringtrue.posts.writing import check_destination, write_table
from ringtrue.selection.method import SelectionSettings
from ringtrue.selection.methods import METHODS
from ringtrue.selection.pool import MESSAGE, overlap, usable
from ringtrue.selection.selecting import check_selection, select_posts, warn_of_lost

# A table that lacks one of these columns is no earlier selection, and is never replaced.
_MARKS = ("id", "text", BLOCK, SELECTION, OPTIMISED)

_File = str | os.PathLike[str]


@with_help((*option.SELECT, *READING))
def select(
    candidates: Data,
    *,
    reference: Data | None = None,
    method: str = option.METHOD.default,
    size: int | None = None,
    out: _File | None = None,
    compare: _File | Sequence[_File] = (),
    protocol: ProtocolName = option.PROTOCOL.default,
    no_models: bool = False,
    seed: int = option.SEED.default,
    device: str = option.DEVICE.default,
    quiet: bool = False,
    **reading: Any,
) -> pl.DataFrame:
    """Choose one candidate for each message, and return the chosen rows as a posts table.

    Its further columns `block`, `selection`, `optimised` and `reference` tell an audit how to judge it.
    `candidates` has several rows for each `pair`. `reading` is as for `ringtrue.read`, for both inputs.
    """
    settings = SelectionSettings(method, size, seed, not no_models, device, protocol)
    rule = check_selection(settings)
    options = ReadOptions.of(reading, protocol) if rule.paper_learns_answers else ReadOptions.of(reading)
    earlier = [expanded(file) for file in ([compare] if isinstance(compare, str | os.PathLike) else compare)]
    inputs = [*files_of(candidates), *files_of(reference), *earlier]
    destination = None if out is None else expanded(out)
    if destination:
        check_destination(destination, inputs=inputs, marks=_MARKS)
    if earlier and size:
        raise InputError(
            "--compare counts the messages with the same choice, and --size has none. Leave one out."
        )
    with quietly():
        others = {str(file): read_posts(file, ReadOptions()).posts for file in earlier}
    with quietly(quiet):
        if rule.reference == "none" and reference is not None:
            note(f"--method {method} does not use --reference.")
        if protocol == "paper" and not rule.paper_learns_answers:
            note(f"--protocol paper changes nothing for --method {method}.")
        pool, real = _read(candidates, None if rule.reference == "none" else reference, options)
        chosen = select_posts(pool, real, settings)
        note(f"Chose {len(chosen):,} of {len(pool):,} candidates by {method}.")
        if rule.reference == "answers":
            warn(f"{method} is an oracle: it saw the true replies, which no real simulation can.")
        if size is None:
            _tell_overlap(pool, chosen, others, settings)
        if destination:
            write_table(chosen, destination, inputs=inputs, marks=_MARKS)
            note(f"Wrote {destination}.")
    return Frame(chosen)


def _read(
    candidates: Data, reference: Data | None, options: ReadOptions
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Read together, since a column that a flag names need be in only one of them."""
    request = Request(options, is_pool=True)
    sides = [read_parts(candidates, "candidates", request)]
    for part in sides[0]:
        if part.record["format"] == CHAT_FORMAT and not request.source_conditions:
            part.drop(part.posts["source"] != CHAT_POOL, "not a candidate")
    if reference is not None:
        # A filter that picks a model's candidates must not pick them as the real replies too.
        others = tuple(each for each in options.where if each not in request.source_conditions)
        sides.append(as_real(read_parts(reference, "reference", Request(replace(options, where=others)))))
        if request.source_conditions:
            note("--where on the source chooses among the candidates, and not in the reference.")
    parts = [part for side in sides for part in side]
    check_names(parts, request)
    tables = [assemble(side, request) for side in sides]
    uncut = tables[0]  # whose events are still those of the input
    if options.period:
        tables = list(cut_into_periods(tables, options.period))
    tell(parts)
    _tell_filtered(sides[0], uncut)
    if reference is None:
        return tables[0], None
    if mixed := [part.record["name"] for part in sides[1] if len(part.sources) > 1]:
        warn(f"Warning: {mixed[0]} has several sources, and the selection takes them all for real people.")
    return tables[0], tables[1]


def _tell_filtered(parts: Sequence[Part], pool: pl.DataFrame) -> None:
    """The reader counts the rows that it drops, which does not say whether a message has any left."""
    batches = [
        batch.select(name for name in MESSAGE if name in batch)  # the texts need not fit in memory
        for part in parts
        if part.record["dropped"]
        for batch in part.unfiltered()
    ]
    if not batches:
        return
    keys = [name for name in MESSAGE if all(name in table for table in (pool, *batches))]
    kept, *read = (
        table.select(keys).cast(pl.String).drop_nulls("pair").unique() for table in (pool, *batches)
    )
    lost = pl.concat(read).unique().join(kept, on=keys, how="anti", nulls_equal=True)
    # To leave out a whole source, run or event loses no message that the others still answer.
    partly = lost.join(kept, on=keys[:-1], how="semi", nulls_equal=True)["pair"]
    wholly = lost.filter(~pl.col("pair").is_in(pl.concat([kept["pair"], partly]).implode()))["pair"].unique()
    pairs = pl.concat([partly, wholly])
    warn_of_lost(pairs, len(kept) + len(pairs), "all their candidates were left out in reading")


def _tell_overlap(
    pool: pl.DataFrame, chosen: pl.DataFrame, others: dict[str, pl.DataFrame], settings: SelectionSettings
) -> None:
    if settings.method != METHODS[0].name:
        with quietly():
            firsts = usable(pool, "candidates").unique(MESSAGE, keep="first")["row"]
        others = {"the first candidates": pool[firsts]} | others
    for name, other in others.items():
        *_, share, chance, n = overlap(pool, {"chosen": chosen, "other": other}).row(0)
        if n:
            note(f"Overlap with {name}: {share:.1%} of {n:,} messages; chance is {chance:.1%}.")
        else:
            warn(f"{name} holds none of these candidates, so there is no overlap to give.")
