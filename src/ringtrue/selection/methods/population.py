"""Our own method: in each block, a set of replies that is distributed like real ones."""

import numpy as np
import polars as pl

from ringtrue.core.progress import bar, note, quietly, warn
from ringtrue.core.schema import BLOCK
from ringtrue.core.seeds import derive_seed
from ringtrue.core.settings import NGRAMS
from ringtrue.core.words import counted
from ringtrue.selection import pool as pools
from ringtrue.selection.block import Encoder, describe_block
from ringtrue.selection.method import LEXICAL_AIMS, Method, SelectionSettings
from ringtrue.selection.objective import choose

_FEW = 10 * pools.MIN_BLOCKS


def _populations(pool: pl.DataFrame, reference: pl.DataFrame, settings: SelectionSettings) -> pl.Series:
    encoder = Encoder.of(reference["prepared"], settings)
    if encoder and not settings.size and not pool["parent"].count():
        note("The candidates have no parent text, so their relevance is not considered.")
    _warn_of_few(pool, settings.size)
    references = {event: pools.reference_for(event, reference) for event in pool["event"].unique().sort()}
    parts = [part for run in pool.partition_by(pools.CELL[:2]) for part in _parts(run, settings.size)]
    chosen, n_copies, n_chosen_copies = [], 0, 0
    with bar("Selecting blocks", len(parts)) as advance:
        for candidates, size in parts:
            event, name = candidates.select("event", BLOCK).row(0)
            with quietly():
                block = describe_block(candidates, references[event], encoder)
            rows, copies = choose(block, size, derive_seed(settings.seed, event, name))
            chosen.append(candidates["row"].gather(rows))
            n_copies, n_chosen_copies = n_copies + copies.sum(), n_chosen_copies + copies[rows].sum()
            advance(1)
    if n_copies:
        note(
            f"{n_copies:,} candidates copy their parent or a reference reply. "
            + (
                f"{n_chosen_copies:,} were chosen, for want of another."
                if n_chosen_copies
                else "None was chosen."
            )
        )
    return pl.concat(chosen)


def _warn_of_few(pool: pl.DataFrame, size: int | None) -> None:
    fewest = size or pool.group_by(pools.CELL).agg(pl.col("message").n_unique())["message"].to_numpy().min()
    if fewest < _FEW:
        where = " of a source, run or event" if pool.n_unique(pools.CELL) > 1 and not size else ""
        warn(
            f"Warning: too few for `population` to match a distribution: "
            f"{counted(fewest, 'post' if size else 'message')}{where}. It needs {_FEW} at once, and better "
            "some hundreds. To choose one message at a time, use ringtrue.Selector."
        )


def _parts(run: pl.DataFrame, size: int | None) -> list[tuple[pl.DataFrame, int | None]]:
    """What is selected apart: each block of each event, with its share of `size`."""
    parts = run.sort("event", BLOCK, maintain_order=True).partition_by("event", BLOCK)
    if size is None:
        return [(part, None) for part in parts]
    shares = np.diff(np.cumsum([0, *map(len, parts)]) * size // len(run))
    return [(part, int(share)) for part, share in zip(parts, shares, strict=True) if share]


METHOD = Method(
    "population",
    "a set distributed like the reference replies, chosen within blocks of authors",
    _populations,
    "others",
    (*LEXICAL_AIMS, NGRAMS),
    "if it can",
    takes_size=True,
)
