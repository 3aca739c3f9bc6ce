"""Semantic fidelity: the cosine of a generated reply to the real one, beside its baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ringtrue.comparison.case import Analysis, Audit, Found, StandIns
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.record import NotMeasured
from ringtrue.core.seeds import generator
from ringtrue.core.settings import SIMILARITY, AuditSettings
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode
from ringtrue.stats.contrast import Contrast
from ringtrue.stats.shape import quantiles

FIDELITY = "human_vs_synthetic"


class Similarity(Keys):
    comparison: str
    median: Number
    median_low: Number
    median_high: Number
    q1: Number
    q3: Number
    p05: Number
    p95: Number
    n: Count
    optimised: Mark


COSINES = Table("similarity", Similarity)


@dataclass(frozen=True)
class Couples:
    """Pairs of rows to compare."""

    first: Codes
    second: Codes

    def take(self, keep: Mask | Codes) -> "Couples":
        return Couples(self.first[keep], self.second[keep])

    def cosines(self, vectors: Callable[[Codes], Any]) -> Floats:
        return np.clip(np.einsum("ij,ij->i", vectors(self.first), vectors(self.second), dtype=float), -1, 1)


def couples(comparison: Comparison, sampled: Codes, sample: int, seed: int) -> dict[str, Couples]:
    """Every comparison that the data allows, within events. Posts in `sampled` are embedded anyway."""
    corpus, rng = comparison.corpus, generator(seed, "similarity")
    events, authors, parents, pairs = (
        corpus.column(f"{k}_code") for k in ("event", "author", "parent", "pair")
    )
    real, simulated = (
        rng.permutation(comparison.rows[comparison.design.synthetic == side]) for side in (0, 1)
    )
    named = corpus.posts["author"].is_not_null().to_numpy()

    def within(rows: Codes, keys: Codes, differing: Codes | None = None) -> Couples:
        found = _neighbours(rows, cross(events[rows], keys[rows]), differing)
        return found.take(rng.permutation(len(found.first))[: max(1, sample // 4)])

    def at_random(first: Codes, second: Codes) -> Couples:
        found = _matched(first, second, events)
        return found.take(
            (authors[found.first] != authors[found.second]) & (parents[found.first] != parents[found.second])
        )

    own_real, own_simulated = (rows[np.isin(rows, sampled)] for rows in (real, simulated))
    found = {
        FIDELITY: _stand_ins(comparison, real, simulated, sampled, sample),
        "human_random": at_random(own_real[::2], own_real[1::2]),
        "human_same_author": within(real, authors, differing=parents),
        "human_same_parent": within(real, parents, differing=authors),
        "synthetic_same_parent": within(simulated, parents, differing=np.where(named, authors, pairs)),
        "synthetic_same_pair": within(simulated, pairs),
        "synthetic_random": at_random(own_simulated[::2], own_simulated[1::2]),
        "human_vs_synthetic_random": at_random(own_real, own_simulated),
    }
    return {name: one for name, one in found.items() if len(one.first)}


def _neighbours(rows: Codes, keys: Codes, differing: Codes | None) -> Couples:
    """Disjoint couples of rows with the same key and, if given, different values of `differing`."""
    order = np.argsort(keys, kind="stable")
    rows, keys = rows[order], keys[order]
    place = np.arange(len(keys)) - np.searchsorted(keys, keys)
    starts = np.flatnonzero((place[:-1] % 2 == 0) & (keys[:-1] == keys[1:]))
    found = Couples(rows[starts], rows[starts + 1])
    return found if differing is None else found.take(differing[found.first] != differing[found.second])


def _matched(first: Codes, second: Codes, keys: Codes, *, reuse: bool = False) -> Couples:
    """Each row of `second` with a row of `first` that has its key: a fresh one or, with `reuse`, in turn."""
    first, second = (rows[np.argsort(keys[rows], kind="stable")] for rows in (first, second))
    start, end = (np.searchsorted(keys[first], keys[second], side=side) for side in ("left", "right"))
    turn = np.arange(len(second)) - np.searchsorted(keys[second], keys[second])
    if reuse:
        turn %= np.maximum(end - start, 1)
    found = start + turn < end
    return Couples(first[(start + turn)[found]], second[found])


def _stand_ins(comparison: Comparison, real: Codes, simulated: Codes, sampled: Codes, sample: int) -> Couples:
    """Each generated reply with the real one of its pair; else its author's to that parent; else anyone's."""
    column = comparison.corpus.column
    parts = []
    for keys in (
        column("pair_code"),
        cross(column("parent_code"), column("author_code")),
        column("parent_code"),
    ):
        parts.append(_matched(real, simulated, cross(column("event_code"), keys), reuse=True))
        simulated = simulated[~np.isin(simulated, parts[-1].second)]
    found = Couples(
        np.concatenate([part.first for part in parts]), np.concatenate([part.second for part in parts])
    )
    return found.take(np.lexsort((column("draw")[found.second], ~np.isin(found.second, sampled)))[:sample])


def similarity(
    comparison: Comparison, found: dict[str, Couples], vectors: Callable[[Codes], Any]
) -> list[Row]:
    corpus, pooled, by_event = comparison.corpus, [], []
    for name, one in found.items():
        cosines = one.cosines(vectors)
        events = corpus.column("event_code")[one.first]
        clusterings = [corpus.column(f"{kind}_code")[one.first] for kind in ("author", "parent")]
        pooled.append(comparison.row(comparison=name, **summary(cosines, recode(events), clusterings)))
        for event in np.unique(events) if len(comparison.event_names) > 1 else ():
            own = events == event
            cells = summary(cosines[own], recode(events[own]), [codes[own] for codes in clusterings])
            by_event.append(comparison.row(comparison=name, **cells) | {"event": corpus.events[event]})
    is_aimed_at = SIMILARITY in comparison.aims
    return [row | {"optimised": is_aimed_at and row["comparison"] == FIDELITY} for row in pooled + by_event]


def summary(cosines: Floats, events: Codes, clusterings: list[Codes]) -> Row:
    """The median's interval is Woodruff's: the interval of the share below it, turned into quantiles."""
    sizes, order = np.bincount(events), np.argsort(cosines)
    weights = 1 / (len(sizes) * sizes[events])
    distribution = cosines[order], weights[order], 1 / (weights**2).sum()
    p05, q1, median, q3, p95 = quantiles(*distribution, [0.05, 0.25, 0.5, 0.75, 0.95])
    row = {"median": median, "q1": q1, "q3": q3, "p05": p05, "p95": p95, "n": len(cosines)}
    share = Contrast(2 * events, np.tile([1 / len(sizes), 0], len(sizes)), tuple(clusterings))
    if (margin := share.estimate(cosines <= median).margin.item()) <= 0.5:
        row["median_low"], row["median_high"] = quantiles(*distribution, [0.5 - margin, 0.5 + margin])
    return row


def coupled_texts(comparison: Comparison, sampled: Codes, settings: AuditSettings) -> list[str]:
    """Those whose embeddings `cosines` reads."""
    found = couples(comparison, sampled, settings.sample, settings.seed).values()
    return [
        text for one in found for rows in (one.first, one.second) for text in comparison.corpus.texts(rows)
    ]


def cosines(comparison: Comparison, audit: Audit) -> tuple[Found, StandIns | None]:
    if not audit.settings.models:
        return Found(), None
    found, lacking = couples(comparison, audit.sampled, audit.settings.sample, audit.settings.seed), []
    if FIDELITY not in found:
        reason = f"No post of {comparison.source!r} shares a pair or a parent with an observed post."
        lacking = [
            NotMeasured(
                measure="semantic fidelity", reason=f"{reason} Name such a column with --pair or --parent."
            )
        ]
    if not (embeddings := audit.corpus.measured.embeddings):
        return Found(not_measured=lacking), None

    def vectors(rows: Codes) -> Any:
        return embeddings.of(audit.corpus.texts(rows))

    own = found.get(FIDELITY)
    stand_ins = StandIns(own.first, own.second, own.cosines(vectors)) if own else None
    return Found({COSINES: similarity(comparison, found, vectors)}, not_measured=lacking), stand_ins


ANALYSIS = Analysis((COSINES,), lambda case: case.similarity)
