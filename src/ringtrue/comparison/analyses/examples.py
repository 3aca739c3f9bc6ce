"""Example posts, with every name masked."""

from collections.abc import Callable, Sequence

import numpy as np

from ringtrue.comparison.corpus.sides import SIDES, Comparison, Row
from ringtrue.comparison.detectors.outcome import Outcome
from ringtrue.core.schema import POOLED

_EACH = 3
_CHARACTERS = 400


def _telling(outcome: Outcome) -> list[tuple[str, int, float]]:
    """On each side, the posts that the detector is most and least sure of, and most wrong about."""
    if outcome.trial.obstacle:
        return []
    posts = outcome.trial.posts.take(outcome.tested)
    texts, seen, chosen = posts.column("text_code"), set[int](), []
    for side in (0, 1):
        own = np.flatnonzero(outcome.design.synthetic == side)
        lean = (outcome.probabilities[own] - 0.5) * (1 if side else -1)
        kinds = {
            "most_sure": (-lean, lean > 0),
            "most_wrong": (lean, lean < 0),
            "least_sure": (np.abs(lean), np.abs(lean) < 0.25),
        }
        for kind, (key, eligible) in kinds.items():
            ranked = own[eligible][np.argsort(key[eligible], kind="stable")]
            fresh = {texts[index]: index for index in ranked[: 20 * _EACH] if texts[index] not in seen}
            for text, index in list(fresh.items())[:_EACH]:
                seen.add(text)
                chosen.append((kind, posts.rows[index], outcome.probabilities[index]))
    return chosen


def examples(
    comparison: Comparison,
    outcome: Outcome,
    culprits: list[tuple[str, int]],
    mask: Callable[[Sequence[str]], list[str]],
) -> list[Row]:
    corpus = comparison.corpus
    chosen = [(kind, row, np.nan) for kind, row in culprits] + _telling(outcome)
    posts = corpus.posts[[int(row) for _, row, _ in chosen]]
    # Masked before they are cut, so that no half of a name is left.
    texts = mask([text[: 2 * _CHARACTERS] for text in posts["prepared"]])
    return [
        comparison.row(kind=kind, side=SIDES[side > 0], probability_synthetic=probability)
        | {"event": event or POOLED, "text": text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "…"}
        for (kind, _, probability), side, event, text in zip(
            chosen, posts["side"], posts["event"], texts, strict=True
        )
    ]
