"""Comparing simulated users' audits with each other: steps, ranks and the best recipe."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import reduce
from itertools import compress, pairwise

import numpy as np
import polars as pl

from ringtrue.comparison.analyses.ranking import ranked
from ringtrue.comparison.analyses.similarity import summary
from ringtrue.comparison.corpus.samples import is_tiny
from ringtrue.comparison.corpus.sides import interval_cells
from ringtrue.comparison.reviews.changes import accuracy_change, outcome_of
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.settings import CHANCE
from ringtrue.core.tables import Row
from ringtrue.core.words import known
from ringtrue.selection.methods import NAMES
from ringtrue.stats.accuracy import balanced_accuracy, paired_difference
from ringtrue.stats.arrays import Floats
from ringtrue.stats.contrast import Estimate
from ringtrue.stats.design import Design
from ringtrue.studies.cells import CellPlace

REFERENCE_RECIPE = "persona"  # the CHAT paper's; a model without it has its first recipe as the reference


@dataclass(frozen=True)
class Judged:
    """One audit of simulated users."""

    place: CellPlace
    detection: Row  # of the detector that the verdict rests on
    messages: pl.DataFrame  # `pair`, `author`, `parent`, `thread`, `tuning`, `cosine`
    answers: pl.DataFrame  # a row for each test of a reply: the messages' columns, `synthetic`, `credit`
    flags: str | None  # the checks that flatter it
    by_row: bool  # split as the paper did, which gives a spread over seeds and no interval

    @property
    def inflation(self) -> float:
        return float(self.answers["inflation"][0])

    def row(self, **cells: object) -> Row:
        return asdict(self.place) | {name: self.detection[name] for name in ("detector", "optimised")} | cells

    def accuracy(self, answers: pl.DataFrame) -> Row:
        """On some of its answers."""
        if not (scored := _scored(answers)):
            return {}
        if not self.by_row:
            return interval_cells("accuracy", balanced_accuracy(*scored, self.inflation))
        splits = filter(None, map(_scored, answers.partition_by("fold")))
        each = pl.Series([design.means(credits).mean() for design, credits in splits], dtype=pl.Float64)
        return {"accuracy": each.mean(), "accuracy_sd": each.std()}


def _clusterings(table: pl.DataFrame) -> tuple[np.ndarray, ...]:
    return tuple(table[name].to_numpy().astype(np.intp) for name in ("author", "parent", "thread"))


def _scored(answers: pl.DataFrame) -> tuple[Design, Floats] | None:
    if answers["synthetic"].n_unique() < 2:
        return None
    events = np.zeros(len(answers), dtype=np.intp)
    return Design(answers["synthetic"].to_numpy(), events, _clusterings(answers)), answers[
        "credit"
    ].to_numpy()


def _change(first: Judged, second: Judged) -> tuple[Estimate, int, float] | None:
    """The second's accuracy less the first's on their common messages, their number, and the first's."""
    common = pl.col("pair").is_in(first.answers["pair"].implode()) & pl.col("pair").is_in(
        second.answers["pair"].implode()
    )
    before, after = (_scored(one.answers.filter(common)) for one in (first, second))
    if not (before and after):
        return None
    n = first.answers.filter(common)["pair"].n_unique()
    return (
        paired_difference(before, after, max(first.inflation, second.inflation)),
        n,
        before[0].means(before[1]).mean(),
    )


def _groups(judged: list[Judged], *fields: str) -> Iterator[list[Judged]]:
    groups: dict[tuple[str, ...], list[Judged]] = {}
    for one in judged:
        groups.setdefault(tuple(getattr(one.place, name) for name in fields), []).append(one)
    yield from groups.values()


def steps(judged: list[Judged]) -> Iterator[Row]:
    for ladder in _groups(judged, "event", "model", "selection"):
        for previous, current in pairwise(ladder):
            if found := _change(previous, current):
                estimate, before, after = found[0], found[2], found[2] + found[0].value.item()
                change = accuracy_change(before, after, estimate)
                is_tested = UNTESTED not in (previous.detection["outcome"], current.detection["outcome"])
                yield current.row(
                    previous=previous.place.recipe,
                    **interval_cells("difference", change),
                    p_value=change.p_value,
                    outcome=outcome_of(change) if is_tested else UNTESTED,
                    n=found[1],
                )


def ranking(judged: list[Judged]) -> Iterator[Row]:
    """Models and recipes, within each event and selection."""
    for rivals in _groups(judged, "event", "selection"):
        if len(rivals) > 1:
            yield from _ranked(rivals)


def _ranked(rivals: list[Judged]) -> list[Row]:
    """Both the order and the ties rest on the messages that all were tested on."""
    sizes = [one.answers["pair"].n_unique() for one in rivals]
    entered = [
        one.detection["outcome"] != UNTESTED and not is_tiny(size, max(sizes))
        for one, size in zip(rivals, sizes, strict=True)
    ]
    pairs = [set(one.answers["pair"]) for one in compress(rivals, entered)]
    is_common = pl.col("pair").is_in(list(reduce(set.intersection, pairs)) if pairs else [])
    common = [replace(one, answers=one.answers.filter(is_common)) for one in rivals]
    rows = []
    for one, shared, is_entered in zip(rivals, common, entered, strict=True):
        figures = one.accuracy(shared.answers) if is_entered else {}
        is_tested = known(figures.get("accuracy" if one.by_row else "accuracy_low"))
        own = (
            {"n": shared.answers.n_unique(["pair", "synthetic"]), **figures}
            if is_tested
            else {"outcome": UNTESTED}
        )
        rows.append(one.detection | one.row(flags=one.flags) | own)

    def difference(first: int, second: int) -> Estimate:
        found = _change(common[first], common[second])
        assert found
        return found[0]

    return ranked(rows, difference)


def held_out(judged: list[Judged]) -> Iterator[Row]:
    """Half of the authors choose each model's best recipe, and the other half give its figures."""
    for own in _groups(judged, "event", "model"):
        # Recipes are compared under the selection that interferes least.
        plain = min(_groups(own, "selection"), key=lambda group: NAMES.index(str(group[0].place.selection)))
        scores = {one.place.recipe: _tuning_accuracy(one) for one in plain}
        tested = [recipe for recipe in scores if not np.isnan(scores[recipe])]
        # Below chance is no more human than at chance.
        best = min(tested, key=lambda recipe: max(scores[recipe], CHANCE), default=None)
        reference = REFERENCE_RECIPE if REFERENCE_RECIPE in scores else next(iter(scores))
        for one in own:
            yield one.row(
                is_reference=one.place.recipe == reference,
                is_best=one.place.recipe == best,
                flags=one.flags,
                tuning_accuracy=_tuning_accuracy(one),
                **_held_out_figures(one),
            )


def _tuning_accuracy(one: Judged) -> float:
    scored = _scored(one.answers.filter("tuning"))
    return float(scored[0].means(scored[1]).mean()) if scored else np.nan


def _held_out_figures(one: Judged) -> Row:
    messages, row = (
        one.messages.filter(~pl.col("tuning")),
        one.accuracy(one.answers.filter(~pl.col("tuning"))),
    )
    if len(embedded := messages.drop_nulls("cosine")):
        events = np.zeros(len(embedded), dtype=np.intp)
        row |= summary(embedded["cosine"].to_numpy(), events, list(_clusterings(embedded)))
    return row | {"n": len(messages), "authors": messages["author"].n_unique()}
