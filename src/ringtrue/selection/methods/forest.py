"""CHAT's ML-optimal: the candidate that a random forest finds most human."""

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier

from ringtrue.core.errors import InputError
from ringtrue.core.progress import bar, note
from ringtrue.core.schema import BLOCK
from ringtrue.core.seeds import derive_seed, generator
from ringtrue.selection import pool as pools
from ringtrue.selection.method import LEXICAL_AIMS, Method, SelectionSettings

_TRAINING_CANDIDATES = 20_000


def most_human(pool: pl.DataFrame, reference: pl.DataFrame, seed: int) -> pl.Series:
    """Each block's candidates are scored by a forest that saw none of its authors' replies, real or not."""
    both = pl.concat(side.select("prepared", "link_count") for side in (pool, reference))
    synthetic, real = np.split(pools.measured(both, len(pool)).lexical.features(), [len(pool)])
    scores = np.empty(len(pool))
    blocks = pool[BLOCK].unique().sort()
    if len(blocks) < 2:
        raise InputError(
            "--method forest learns from other authors' candidates, and a source or event has those of "
            "only one block of authors. Give more candidates, or --author none."
        )
    with bar("Growing forests", len(blocks)) as advance:
        for block in blocks:
            inside = (pool[BLOCK] == block).to_numpy()
            own = pool.filter(inside)
            seen = reference["author"].is_in(own["author"].drop_nulls().implode()).fill_null(False).to_numpy()
            if seen.all():  # all by this block's authors, or by the pool's only one
                seen = reference["pair"].is_in(own["pair"].implode()).fill_null(False).to_numpy()
            others = generator(seed, "forest", block).permutation(synthetic[~inside])[:_TRAINING_CANDIDATES]
            forest = RandomForestClassifier(
                100, class_weight="balanced", n_jobs=-1, random_state=derive_seed(seed, "forest", block)
            )
            forest.fit(np.vstack([others, real[~seen]]), np.repeat([0, 1], [len(others), (~seen).sum()]))
            # Rounded, since threads add up the trees' votes in no fixed order.
            scores[inside] = 1 - forest.predict_proba(synthetic[inside])[:, 0].round(9)
            advance(1)
    return pools.best(pool, scores)


def _forests(pool: pl.DataFrame, reference: pl.DataFrame, settings: SelectionSettings) -> pl.Series:
    note("The forest sees the lexical measures. Unlike CHAT's, it does not see toxicity.")
    return pl.concat(
        most_human(cell, pools.reference_for(cell["event"][0], reference), settings.seed)
        for cell in pool.partition_by(pools.CELL)
    )


METHOD = Method(
    "forest",
    "the one that a random forest found most human (unlike CHAT’s, it did not see toxicity)",
    _forests,
    "others",
    LEXICAL_AIMS,
    paper_learns_answers=True,
)
