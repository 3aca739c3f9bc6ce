"""The answer to whether a change helped, from the statistics that clearly moved."""

from collections.abc import Mapping, Sequence
from typing import Any

from ringtrue.comparison.rule import NOT_SHOWN
from ringtrue.core.tables import Count, Keys, Row, Table, Text
from ringtrue.core.words import alike, counted, label, listed, percent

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


def helped(
    baseline: str, moved: Sequence[Mapping[str, Any]], doubts: Sequence[str] = (), untested: int = 0
) -> Row:
    """`moved` are rows of `changes`. `doubts` are new reasons why the source may only seem more real."""

    def size(row: Mapping[str, Any]) -> float:
        return abs(row["difference"]) / (row.get("sd_observed") or 10 * row.get("least", 0) or 1e-9)

    ranked = sorted(moved, key=size, reverse=True)
    closer, farther = ([row for row in ranked if row["outcome"] == each] for each in (CLOSER, FARTHER))
    moves = [f"{verb} {_in_words(rows)}" for verb, rows in (("closer", closer), ("farther", farther)) if rows]
    how = f"is {'; but '.join(moves)}" if moves else "was not shown to be closer or farther in anything"
    said = [
        f"Compared with {label(baseline)}, the simulation {how}.",
        *(f"But now {each}." for each in doubts[:1]),
    ]
    said += [f"The change of {counted(untested, 'measure')} could not be tested."] if untested else []
    outcome = (MIXED if farther or doubts else BETTER) if closer else WORSE if farther else NOT_SHOWN
    return {
        "against": baseline,
        "outcome": outcome,
        "closer": len(closer),
        "farther": len(farther),
        "sentence": " ".join(said),
    }


def _in_words(rows: Sequence[Mapping[str, Any]]) -> str:
    """With the figures of the first, which are gaps unless they are a detector's or a cosine."""
    first, ends = rows[0], (rows[0]["before"], rows[0]["after"])
    is_level = first["statistic"].startswith(("accuracy", "cosine"))
    is_share = first["statistic"].startswith(("accuracy", "checks: "))
    before, after = map(percent, ends) if is_share else alike(*ends)
    figures = f"{first['label']} ({'' if is_level else 'a gap of '}{before} became {after})"
    return f"in {listed([figures, *(row['label'] for row in rows[1:])], 3)}"
