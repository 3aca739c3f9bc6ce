"""Making a fitted model's replies as relevant to their messages as its authors' are.

A small model's replies stray from the message. Attending more to it mends that, at no cost in time. The
likelihood of real replies hardly tells how much more, so trial replies to held-out messages do.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.progress import note, warn
from ringtrue.core.seeds import generator
from ringtrue.measures.embedding import embed, locate_embedding, model_for
from ringtrue.simulation.drawing import Drawing, Task, valid
from ringtrue.simulation.finetune import Summary
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store

# Added to the attention scores of the message's tokens. Beyond the most, real replies grow unlikely.
_LEAST, MOST = -1.0, 2.0
_FEWEST = 30  # held-out messages
_TRIALS = 256  # replies at each strength, at least
_REAL = 1000  # replies, at most


def choose_heed(
    drawing: Drawing, held_out: Sequence[Task], real: Sequence[Reply], store: Store, device: str
) -> Summary:
    """The strength, and the figures that it was chosen by."""
    if len(held_out) < _FEWEST:
        note(f"The model's heed of a message is not tuned, since under {_FEWEST} replies are held out.")
        return {"heed": 0.0}
    real = [real[row] for row in generator(drawing.seed, "heed").permutation(len(real))[:_REAL]]
    try:
        locate_embedding(model := model_for(pl.Series([reply.text for reply in real])))
    except ModelUnavailableError as error:
        warn(f"Warning: the model's heed of a message is not tuned, so replies may stray from it. {error}")
        return {"heed": 0.0}
    each = -(-_TRIALS // len(held_out))
    trials = [replace(task, wanted=each, heed=heed) for task in held_out for heed in (0.0, MOST)]
    written: dict[float, list[tuple[str, str]]] = {0.0: [], MOST: []}
    for task, drawn in zip(trials, drawing.draw(trials, store, "trials"), strict=True):
        written[task.heed] += [(verdict["text"], task.parent or "") for verdict in valid(drawn)]
    if min(map(len, written.values())) < _FEWEST:
        note("The model's heed of a message is not tuned, since too few of its trial replies were usable.")
        return {"heed": 0.0}
    sides = [(reply.text, reply.parent_text) for reply in real], *written.values()
    people, least, most = (relevance(pairs, model, device) for pairs in sides)
    heed = strength(people, least, most)
    note(
        f"Heeding the message with strength {heed:g}. The relevance of real replies is {people:.3f}, and "
        f"that of trial replies {least:.3f} at strength 0 and {most:.3f} at {MOST:g}."
    )
    return {"heed": heed, "relevance": {"real": people, "unheeding": least, "most_heeding": most}}


def relevance(pairs: Sequence[tuple[str, str]], model: str, device: str) -> float:
    """How much closer in meaning replies are to their own messages than to all of these."""
    replies, messages = (
        embed(texts, model=model, device=device).values for texts in zip(*pairs, strict=True)
    )
    return float(np.einsum("ij,ij->", replies - replies.mean(axis=0), messages) / len(pairs))


def strength(wanted: float, least: float, most: float) -> float:
    """On the line through the two trials. Rounded, so that a machine's last digits redraw nothing."""
    if most <= least:
        return 0.0
    return round(min(max(MOST * (wanted - least) / (most - least), _LEAST), MOST), 1)
