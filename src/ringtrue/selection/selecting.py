"""A pool of candidates to a posts table, by any method."""

from numbers import Integral

import numpy as np
import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.progress import note, warn
from ringtrue.core.schema import BLOCK, OPTIMISED, SELECTION
from ringtrue.core.seeds import derive_seed
from ringtrue.core.settings import SIMILARITY, check_protocol
from ringtrue.core.words import counted
from ringtrue.models.loading import check_device
from ringtrue.posts.names import listing
from ringtrue.selection import pool as pools
from ringtrue.selection.method import Method, SelectionSettings
from ringtrue.selection.methods import METHODS, method_named
from ringtrue.selection.provenance import reference_cells

_NO_TEXT = "all their candidates are empty, deleted or only a link"
_REFERENCE_SAMPLE = 10_000  # or four for each post chosen, if that is more


def check_selection(settings: SelectionSettings) -> Method:
    check_protocol(settings.protocol)
    check_device(settings.device)
    method, size = method_named(settings.method), settings.size
    if method.embeds == "always" and not settings.models:
        raise InputError(
            f"--method {method.name} needs embeddings, and --no-models loads none. Leave one out."
        )
    is_count = isinstance(size, Integral) and not isinstance(size, bool) and int(size) > 0
    if size is not None and not (method.takes_size and is_count):
        sized = " or ".join(each.name for each in METHODS if each.takes_size)
        raise InputError(f"--size takes a whole number above 0, and goes only with --method {sized}.")
    return method


def select_posts(
    candidates: pl.DataFrame, reference: pl.DataFrame | None, settings: SelectionSettings
) -> pl.DataFrame:
    """The chosen rows of the posts table `candidates`, in its order, with the four columns of a selection."""
    method, pool = (
        check_selection(settings),
        pools.with_blocks(_messages(candidates, settings), settings.seed),
    )
    real = learned = pool.clear()
    if method.reference != "none":
        if reference is None:
            wanted = (
                "the true replies" if method.reference == "answers" else "real replies that no audit will use"
            )
            raise InputError(f"--method {method.name} needs --reference: {wanted}.")
        real = pools.usable(reference, "reference replies")
    if method.reference == "others":
        real = learned = _reference(real, pool, method, settings)
    rows = method.choose(pool, real, settings)
    chosen = pool.filter(pl.col("row").is_in(rows.implode())).sort("row")
    posts = candidates[chosen["row"]].with_columns(
        chosen[BLOCK],
        pl.lit(settings.method).alias(SELECTION),
        pl.lit(aims_of(settings), pl.String).alias(OPTIMISED),
    )
    # Each source may be audited alone, so each carries the whole record.
    sources = posts.with_row_index("place in the table").partition_by("source")
    stamped = [own.with_columns(reference_cells(learned, candidates, own["text"])) for own in sources]
    return pl.concat(stamped).sort("place in the table").drop("place in the table")


def aims_of(settings: SelectionSettings) -> str | None:
    """The column `optimised`."""
    method = method_named(settings.method)
    embeds = method.embeds == "if it can" and settings.models
    return " ".join([*method.aims, *([SIMILARITY] if embeds else [])]) or None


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
    if paired:
        keys = [name for name in pools.MESSAGE if name in candidates]
        asked = candidates.select(keys).drop_nulls("pair").cast(pl.String).unique()
        warn_of_lost(asked.join(pool, on=keys, how="anti", nulls_equal=True)["pair"], len(asked), _NO_TEXT)
    if paired and pool["message"].n_unique() == len(pool):
        note("Every message has one candidate, so there is nothing to choose between.")
    smallest = pool.group_by(pools.CELL[:2]).len()["len"].to_numpy().min()
    if settings.size and settings.size > smallest:
        raise InputError(
            f"--size {settings.size} is more than a source's {smallest:,} usable posts. Give less."
        )
    return pool


def warn_of_lost(lost: pl.Series, n_messages: int, cause: str) -> None:
    if len(lost):
        warn(
            f"Warning: no reply is chosen for {len(lost):,} of {counted(n_messages, 'message')}, since "
            f"{cause}. Their pairs: {listing(lost.sort(), 5)}."
        )


def _reference(
    real: pl.DataFrame, pool: pl.DataFrame, method: Method, settings: SelectionSettings
) -> pl.DataFrame:
    if not settings.size and not method.sees_answers(settings.protocol):
        real = pools.without_answers(real, pool)
    messages = pool.group_by("source").agg(pl.col("message").n_unique())["message"].to_numpy()
    n_chosen = np.minimum(messages, settings.size or messages)
    most = max(_REFERENCE_SAMPLE, 4 * n_chosen.max())
    return pools.sample_reference(real, int(most), derive_seed(settings.seed, "reference"))


def with_aims(posts: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The posts with all that their selection aims at in `optimised`, and the sources that are oracles."""
    if SELECTION not in posts:
        return posts, []
    stated = pl.col(OPTIMISED) if OPTIMISED in posts else pl.lit(None, pl.String)
    # Only CHAT's own results name a selection and nothing more, and those follow the paper.
    seeing = [
        (pl.col(SELECTION) == each.name) & (stated.is_null() | (each.reference == "answers"))
        for each in METHODS
        if each.sees_answers("paper")
    ]
    oracles = posts.filter(pl.any_horizontal(seeing))["source"].unique(maintain_order=True).to_list()
    aims = pl.col(SELECTION).replace_strict(
        {each.name: " ".join(each.aims) for each in METHODS}, default=None
    )
    return posts.with_columns(
        pl.concat_str(stated, aims, separator=" ", ignore_nulls=True).alias(OPTIMISED)
    ), oracles
