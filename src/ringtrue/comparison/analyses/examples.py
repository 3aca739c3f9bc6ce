"""Example posts, with every name masked."""

import numpy as np

from ringtrue.comparison.case import Analysis, Case, Found
from ringtrue.comparison.checks.check import CHECKS
from ringtrue.comparison.corpus.sides import SIDES
from ringtrue.comparison.detectors.trials import Predictions
from ringtrue.core.schema import POOLED
from ringtrue.core.tables import Keys, Number, Table, Text

_EACH = 3
_CHARACTERS = 400


class Example(Keys):
    kind: str  # `most_sure`, `least_sure`, `most_wrong` or a check's name
    side: str
    text: Text  # with names and mentions masked
    probability_synthetic: Number
    language: Text  # its code


EXAMPLES = Table("examples", Example, by_event=False)


def _telling(outcome: Predictions) -> list[tuple[str, int, float]]:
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


def examples(case: Case) -> Found:
    if not case.settings.examples:
        return Found()
    comparison, corpus, checked = case.posts, case.audit.corpus, case.checks.rows[CHECKS]
    # Each check is shown by the first part of the posts in which it was flagged.
    culprits: dict[str, list[int]] = {}
    for row in checked:
        if len(row["culprits"]):
            culprits.setdefault(row["check"], row["culprits"][:_EACH])
    chosen = [(kind, row, np.nan) for kind, rows in culprits.items() for row in rows]
    chosen += _telling(case.detected.headline)
    posts = corpus.posts[[int(row) for _, row, _ in chosen]]
    # Masked before they are cut, so that no half of a name is left.
    texts = case.audit.masked([text[: 2 * _CHARACTERS] for text in posts["prepared"]])
    rows = [
        comparison.row(kind=kind, side=SIDES[side > 0], probability_synthetic=probability)
        | {
            "language": corpus.languages[row].code,
            "event": (corpus.events or [POOLED])[event],
            "text": text if len(text) <= _CHARACTERS else text[:_CHARACTERS] + "…",
        }
        for (kind, row, probability), side, event, text in zip(
            chosen, posts["side"], posts["event_code"], texts, strict=True
        )
    ]
    return Found({EXAMPLES: rows})


ANALYSIS = Analysis((EXAMPLES,), examples)
