"""The answer to whether a change helped, from the statistics that clearly moved."""

from collections.abc import Mapping, Sequence
from typing import Any

from ringtrue.comparison.rule import NOT_SHOWN
from ringtrue.core.tables import Count, Keys, Row, Table, Text
from ringtrue.core.words import listed

CLOSER, FARTHER = "closer", "farther"
BETTER, WORSE, MIXED = "better", "worse", "mixed"
CHANGE = "change"  # as `--require` names this question


class Progress(Keys):
    against: str
    outcome: Text  # `better`, `worse`, `mixed` or `not_shown`
    closer: Count
    farther: Count
    sentence: Text


PROGRESS = Table("progress", Progress, by_event=False)


def helped(moved: Sequence[Mapping[str, Any]], doubts: Sequence[str] = ()) -> Row:
    """`moved` are rows of `changes`. `doubts` are new reasons why the source may only seem more real."""

    def size(row: Mapping[str, Any]) -> float:
        return abs(row["difference"]) / (row.get("sd_observed") or 10 * row.get("least", 0) or 1e-9)

    closer, farther = (
        [row["label"] for row in sorted(moved, key=size, reverse=True) if row["outcome"] == outcome]
        for outcome in (CLOSER, FARTHER)
    )
    said = [f"Closer to the real posts: {listed(closer, 3)}."] if closer else []
    said += [f"Farther from the real posts: {listed(farther, 3)}."] if farther else []
    said = said or ["Nothing clearly moved closer to the real posts, or farther."]
    said += [f"But now {doubt}." for doubt in doubts[:1]]
    is_worse = bool(farther or doubts)
    outcome = (MIXED if is_worse else BETTER) if closer else WORSE if farther else NOT_SHOWN
    return {"outcome": outcome, "closer": len(closer), "farther": len(farther), "sentence": " ".join(said)}
