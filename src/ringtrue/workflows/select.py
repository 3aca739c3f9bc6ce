"""`select`: one reply for each message, from a pool of candidates."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.schema import BLOCK, OPTIMISED, SELECTION
from ringtrue.core.settings import ProtocolName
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
from ringtrue.posts.options import Data, ReadingKeywords, ReadOptions
from ringtrue.posts.output.writing import check_destination, write_table
from ringtrue.posts.platforms import chat
from ringtrue.posts.request import Request
from ringtrue.selection.methods import Method, SelectionSettings, select_posts
from ringtrue.selection.overlap import overlap

# A table that has these columns is an earlier selection, and may be replaced.
_MARKS = ("id", "text", BLOCK, SELECTION, OPTIMISED)

_File = str | os.PathLike[str]


def select(
    candidates: Data,
    *,
    reference: Data | None = None,
    method: Method = "population",
    size: int | None = None,
    out: _File | None = None,
    compare: _File | Sequence[_File] = (),
    protocol: ProtocolName = "default",
    no_models: bool = False,
    seed: int = 0,
    device: str = "auto",
    quiet: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> pl.DataFrame:
    """Choose one candidate for each message, and return the chosen rows as a posts table.

    Its further columns `block`, `selection`, `optimised` and `reference` tell an audit how to judge it.

    Args:
        candidates: A posts table with several rows for each `pair`.
        reference: Real replies that no audit will use or, for `"cosine"`, the true replies.
        method: `"population"` makes the chosen set as a whole like the reference. `"forest"` takes each
            message's most human-looking candidate, and `"first"` its first. `"cosine"` takes the closest to
            the true reply, so it is an oracle.
        size: For a pool with no pairs, how many posts of each source to keep.
        out: Also write the table to this file, in the format of its suffix.
        compare: Files of other selections from this pool. A note gives the overlap with each, against chance.
        protocol: `"paper"` lets the forest learn from the true replies, as the CHAT paper's did.
        no_models: Load no neural model. `"population"` then works without embeddings.
        **reading: Column names and filters for the candidates and the reference, as for `ringtrue.read`.
    """
    settings = SelectionSettings(method, size, seed, not no_models, device, protocol)
    options = ReadOptions.of(reading)
    earlier = [Path(file) for file in ([compare] if isinstance(compare, str | os.PathLike) else compare)]
    inputs = [*files_of(candidates), *files_of(reference), *earlier]
    destination = None if out is None else Path(out).expanduser()
    if destination:
        check_destination(destination, inputs=inputs, marks=_MARKS)
    if earlier and size:
        raise InputError(
            "--compare counts the messages with the same choice, and --size has none. Leave one out."
        )
    with quietly():
        others = {str(file): read_posts(file, ReadOptions()).posts for file in earlier}
    with quietly(quiet):
        if method == "first" and reference is not None:
            note("--method first does not use --reference.")
        if protocol == "paper" and method != "forest":
            note(f"--protocol paper changes nothing for --method {method}.")
        pool, real = _read(candidates, None if method == "first" else reference, options)
        chosen = select_posts(pool, real, settings)
        note(f"Chose {len(chosen):,} of {len(pool):,} candidates by {method}.")
        if method == "cosine":
            warn("cosine is an oracle: it saw the true replies, which no real simulation can.")
        if size is None:
            _tell_overlap(pool, chosen, others, settings)
        if destination:
            write_table(chosen, destination, inputs=inputs, marks=_MARKS)
            note(f"Wrote {destination}.")
    return chosen


def _read(
    candidates: Data, reference: Data | None, options: ReadOptions
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Read together, since a column that a flag names need be in only one of them."""
    request = Request(options)
    sides = [read_parts(candidates, "candidates", request)]
    for part in sides[0]:
        if part.record["format"] == chat.NAME and not request.source_conditions:
            part.drop(part.posts["source"] != chat.CANDIDATES, "not a candidate")
    if reference is not None:
        # A filter that picks a model's candidates must not pick them as the real replies too.
        others = tuple(each for each in options.where if each not in request.source_conditions)
        sides.append(as_real(read_parts(reference, "reference", Request(replace(options, where=others)))))
        if request.source_conditions:
            note("--where on the source chooses among the candidates, and not in the reference.")
    parts = [part for side in sides for part in side]
    check_names(parts, request)
    tables = [assemble(side, request) for side in sides]
    if options.period:
        tables = list(cut_into_periods(tables, options.period))
    tell(parts)
    if reference is None:
        return tables[0], None
    if mixed := [part.record["name"] for part in sides[1] if len(part.sources) > 1]:
        warn(f"Warning: {mixed[0]} has several sources, and the selection takes them all for real people.")
    return tables[0], tables[1]


def _tell_overlap(
    pool: pl.DataFrame, chosen: pl.DataFrame, others: dict[str, pl.DataFrame], settings: SelectionSettings
) -> None:
    if settings.method != "first":
        with quietly():
            others = {"the first candidates": select_posts(pool, None, SelectionSettings("first"))} | others
    for name, other in others.items():
        *_, share, chance, n = overlap(pool, {"chosen": chosen, "other": other}).row(0)
        if n:
            note(f"Overlap with {name}: {share:.1%} of {n:,} messages; chance is {chance:.1%}.")
        else:
            warn(f"{name} holds none of these candidates, so there is no overlap to give.")
