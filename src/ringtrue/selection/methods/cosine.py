"""CHAT's oracle: the candidate that is closest to the true reply."""

import numpy as np
import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.progress import warn
from ringtrue.core.settings import SIMILARITY
from ringtrue.measures.embedding import embed, model_for
from ringtrue.selection import pool as pools
from ringtrue.selection.method import Method, SelectionSettings


def closest_to_truth(pool: pl.DataFrame, truths: pl.DataFrame, settings: SelectionSettings) -> pl.Series:
    has_events = not pool["event"].has_nulls() and not truths["event"].has_nulls()
    keys = ["event", "pair"] if has_events else ["pair"]
    truths = truths.drop_nulls("pair").select(*keys, truth="prepared").unique()
    if (doubled := truths.filter(pl.struct(keys).is_duplicated())).height:
        raise InputError(
            f"The reference has several replies for the pair {doubled['pair'].min()!r}. "
            "For --method cosine, give --reference the one true reply to each message."
        )
    answered = pool.join(truths, on=keys, maintain_order="left")
    if answered.is_empty():
        raise InputError(
            "No reference reply shares a pair with the candidates. For --method cosine, give --reference the "
            "true replies, such as the observed.csv of `ringtrue simulate`."
        )
    if missing := pool["message"].n_unique() - answered["message"].n_unique():
        warn(f"Left out {missing:,} messages whose true reply is not in the reference.")
    cosines, model = [], model_for(truths["truth"])
    for part in answered.iter_slices(100_000):
        vectors = embed([*part["prepared"], *part["truth"]], device=settings.device, model=model).values
        cosines.append(np.einsum("ij,ij->i", vectors[: len(part)], vectors[len(part) :]))
    return pools.best(answered, np.concatenate(cosines))


METHOD = Method(
    "cosine",
    "the one closest to the real reply (an oracle)",
    closest_to_truth,
    "answers",
    (SIMILARITY,),
    "always",
)
