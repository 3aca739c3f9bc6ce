"""Making a fitted model's replies as relevant to their messages as its authors' are.

A small model's replies stray from the message. Attending more to it mends that, at no cost in time. The
likelihood of real replies hardly tells how much more, so trial replies to held-out messages do.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import stats

from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.progress import note, warn
from ringtrue.core.seeds import content_key, generator
from ringtrue.measures.embedding import embed, locate_embedding, model_for
from ringtrue.posts.text.prepare import prepare
from ringtrue.simulation.drawing import Drawing, Task, valid
from ringtrue.simulation.finetune import Summary
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store
from ringtrue.stats.arrays import Floats

# Added to the attention scores of the message's tokens. Beyond the most, real replies grow unlikely.
_LEAST, MOST = -1.0, 2.0
_FEWEST = 30  # held-out messages
_REPLIES = 256  # replies at each strength, at least
_REAL = 1000  # replies, at most
_CLEAR = 0.05
_TRIALS = "trials"
_UNTUNED = "The model's heed of a message is not tuned"

Pairs = Sequence[tuple[str, str]]  # replies, with their messages


def choose_heed(
    drawing: Drawing, held_out: Sequence[Task], real: Sequence[Reply], store: Store, device: str
) -> Summary:
    """The strength, and the figures that it was chosen by. It is stored, so that a rerun writes alike."""
    if len(held_out) < _FEWEST:
        note(f"{_UNTUNED}, since under {_FEWEST} replies are held out.")
        return {"heed": 0.0}
    rows = generator(drawing.seed, "heed").permutation(len(real))[:_REAL]
    pairs = [(real[row].text, real[row].parent_text) for row in rows]
    key = content_key(drawing.settings(), [task.prompt(0) for task in held_out], pairs)[:32]
    if not (stored := store.get(_TRIALS, key)):
        try:
            locate_embedding(model := model_for(pl.Series([text for text, _ in pairs])))
        except ModelUnavailableError as error:
            warn(f"Warning: {_UNTUNED.lower()}, so replies may stray from it. {error}")
            return {"heed": 0.0}
        store.put(_TRIALS, key, stored := _tried(drawing, held_out, pairs, store, model, device))
    if found := stored["relevance"]:
        note(
            f"Heeding the message with strength {stored['heed']:g}. The relevance of real replies is "
            f"{found['real']:.3f}, and that of trial replies {found['unheeding']:.3f} at strength 0 and "
            f"{found['most_heeding']:.3f} at {MOST:g}."
        )
    else:
        note(f"{_UNTUNED}, since attending more to it did not clearly make trial replies more relevant.")
    return {name: stored[name] for name in ("heed", "relevance")}


def _tried(
    drawing: Drawing, held_out: Sequence[Task], real: Pairs, store: Store, model: str, device: str
) -> Summary:
    wanted = -(-_REPLIES // len(held_out))
    trials = [replace(task, wanted=wanted, heed=heed) for task in held_out for heed in (0.0, MOST)]
    written: dict[float, list[tuple[str, str]]] = {0.0: [], MOST: []}
    for task, drawn in zip(trials, drawing.draw(trials, store, _TRIALS), strict=True):
        written[task.heed] += [(verdict["text"], task.parent or "") for verdict in valid(drawn)]
    if min(map(len, written.values())) >= _FEWEST:
        people, least, most = (leads(pairs, model, device) for pairs in (real, *written.values()))
        if stats.ttest_ind(most, least, alternative="greater").pvalue < _CLEAR:
            means = {"real": people.mean(), "unheeding": least.mean(), "most_heeding": most.mean()}
            return {"heed": strength(*means.values()), "relevance": means | {"model": model}}
    return {"heed": 0.0, "relevance": None}


def leads(pairs: Pairs, model: str, device: str) -> Floats:
    """How much closer in meaning each reply is to its own message than to all. Their mean is relevance."""
    texts = (
        prepare(pl.Series(each))["prepared"].fill_null("").to_list() for each in zip(*pairs, strict=True)
    )
    replies, messages = (embed(each, model=model, device=device).values.astype(float) for each in texts)
    return np.einsum("ij,ij->i", replies - replies.mean(axis=0), messages - messages.mean(axis=0))


def strength(wanted: float, least: float, most: float) -> float:
    """On the line through the two trials."""
    return round(float(np.clip(MOST * (wanted - least) / (most - least), _LEAST, MOST)), 1) or 0.0  # not -0
