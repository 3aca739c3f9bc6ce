"""A pool of candidates to a posts table, by one of four methods."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

import numpy as np
import polars as pl

from ringtrue.comparison.aims import AIMS, SIMILARITY
from ringtrue.core.errors import InputError, ModelUnavailableError
from ringtrue.core.progress import bar, note, quietly
from ringtrue.core.schema import BLOCK, OPTIMISED, SELECTION
from ringtrue.core.seeds import derive_seed
from ringtrue.core.settings import check_protocol
from ringtrue.measures.embedding import locate_embedding
from ringtrue.models.loading import check_device
from ringtrue.selection import pool as pools
from ringtrue.selection.block import describe_block
from ringtrue.selection.population import choose
from ringtrue.selection.provenance import MAX_PER_ROW, reference_cells
from ringtrue.selection.ranking import best, closest_to_truth, most_human

Method = Literal["first", "cosine", "forest", "population"]
METHODS: tuple[str, ...] = get_args(Method)

_REFERENCE_SAMPLE = 10_000  # or four for each post chosen, if that is more


@dataclass(frozen=True)
class SelectionSettings:
    method: str = "population"
    size: int | None = None  # posts to keep of each source and run, from a pool with no pairs
    seed: int = 0
    models: bool = True
    device: str = "auto"
    protocol: str = "default"  # under `paper`, the forest may learn from the true replies

    def __post_init__(self) -> None:
        check_protocol(self.protocol)
        check_device(self.device)
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}. Use one of: {', '.join(METHODS)}.")
        if self.method == "cosine" and not self.models:
            raise InputError("--method cosine needs embeddings, and --no-models loads none. Leave one out.")
        if self.size is not None and (self.method != "population" or not _is_count(self.size)):
            raise InputError("--size takes a whole number above 0, and goes only with --method population.")
        if not isinstance(self.seed, int):
            raise InputError(f"--seed takes a whole number, not {self.seed!r}.")


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def select_posts(
    candidates: pl.DataFrame, reference: pl.DataFrame | None, settings: SelectionSettings
) -> pl.DataFrame:
    """The chosen rows of the posts table `candidates`, in its order, with the four columns of a selection.

    `reference` holds the true replies for `cosine`, and other real replies for `forest` and `population`.
    """
    pool = pools.with_blocks(_messages(candidates, settings), settings.seed)
    learned = None
    if settings.method == "first":
        rows = best(pool)
    elif reference is None:
        wanted = "the true replies" if settings.method == "cosine" else "real replies that no audit will use"
        raise InputError(f"--method {settings.method} needs --reference: {wanted}.")
    elif settings.method == "cosine":
        rows = closest_to_truth(pool, pools.usable(reference, "reference replies"), settings.device)
    else:
        learned = _reference(reference, pool, settings)
        rows = (_forests if settings.method == "forest" else _populations)(pool, learned, settings)
    chosen = pool.filter(pl.col("row").is_in(rows.implode())).sort("row")
    posts = candidates[chosen["row"]].with_columns(
        chosen[BLOCK],
        pl.lit(settings.method).alias(SELECTION),
        pl.lit(_optimised(settings), pl.String).alias(OPTIMISED),
    )
    learned = pool.clear() if learned is None else learned
    # Each source may be audited alone, so each carries the whole record.
    sources = posts.with_row_index("place in the table").partition_by("source")
    stamped = [own.with_columns(reference_cells(learned, candidates, len(own))) for own in sources]
    return pl.concat(stamped).sort("place in the table").drop("place in the table")


def _messages(candidates: pl.DataFrame, settings: SelectionSettings) -> pl.DataFrame:
    pool = pools.usable(candidates, "candidates")
    paired = pool["pair"].count() > 0
    if paired and settings.size:
        raise InputError(
            "These candidates have pairs, so one is chosen for each message. "
            "Leave out --size, or give --pair none to keep a subset of them all."
        )
    if not paired and not settings.size:
        raise InputError(
            "The candidates have no column `pair` to say which answer the same message. Name it with --pair "
            "or, to keep a subset of them all, give --method population --size N."
        )
    pool = pools.with_messages(pool, paired=paired)
    if paired and pool["message"].n_unique() == len(pool):
        note("Every message has one candidate, so there is nothing to choose between.")
    smallest = pool.group_by(pools.CELL[:2]).len()["len"].to_numpy().min()
    if settings.size and settings.size > smallest:
        raise InputError(
            f"--size {settings.size} is more than a source's {smallest:,} usable posts. Give less."
        )
    return pool


def _reference(reference: pl.DataFrame, pool: pl.DataFrame, settings: SelectionSettings) -> pl.DataFrame:
    real = pools.usable(reference, "reference replies")
    if not settings.size and (settings.method, settings.protocol) != ("forest", "paper"):
        real = pools.without_answers(real, pool)
    messages = pool.group_by("source").agg(pl.col("message").n_unique())["message"].to_numpy()
    n_chosen = np.minimum(messages, settings.size or messages)
    most = min(max(_REFERENCE_SAMPLE, 4 * n_chosen.max()), MAX_PER_ROW * n_chosen.min())
    return pools.sample_reference(real, int(most), derive_seed(settings.seed, "reference"))


def _optimised(settings: SelectionSettings) -> str | None:
    embeds = settings.method == "population" and settings.models
    return " ".join([*AIMS.get(settings.method, ()), *([SIMILARITY] if embeds else [])]) or None


def _forests(pool: pl.DataFrame, reference: pl.DataFrame, settings: SelectionSettings) -> pl.Series:
    note("The forest sees the lexical measures. Unlike CHAT's, it does not see toxicity.")
    return pl.concat(
        most_human(cell, pools.reference_for(cell["event"][0], reference), settings.seed)
        for cell in pool.partition_by(pools.CELL)
    )


def _populations(pool: pl.DataFrame, reference: pl.DataFrame, settings: SelectionSettings) -> pl.Series:
    _check_embeddings(pool, settings)
    references = {event: pools.reference_for(event, reference) for event in pool["event"].unique().sort()}
    parts = [part for run in pool.partition_by(pools.CELL[:2]) for part in _parts(run, settings.size)]
    chosen, n_copies, n_chosen_copies = [], 0, 0
    with bar("Selecting blocks", len(parts)) as advance:
        for candidates, size in parts:
            event, name = candidates.select("event", BLOCK).row(0)
            with quietly():
                block = describe_block(
                    candidates, references[event], settings.device if settings.models else None
                )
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


def _check_embeddings(pool: pl.DataFrame, settings: SelectionSettings) -> None:
    if not settings.models:
        note("Selecting without embeddings (--no-models): by n-grams and lexical measures only.")
        return
    try:
        locate_embedding()
    except ModelUnavailableError as error:
        raise ModelUnavailableError(f"{error} Or select without embeddings: --no-models.") from error
    if not settings.size and not pool["parent"].count():
        note("The candidates have no parent text, so their relevance is not considered.")


def _parts(run: pl.DataFrame, size: int | None) -> list[tuple[pl.DataFrame, int | None]]:
    """What is selected apart: each block of each event, with its share of `size`."""
    parts = run.sort("event", BLOCK, maintain_order=True).partition_by("event", BLOCK)
    if size is None:
        return [(part, None) for part in parts]
    shares = np.diff(np.cumsum([0, *map(len, parts)]) * size // len(run))
    return [(part, int(share)) for part, share in zip(parts, shares, strict=True) if share]
