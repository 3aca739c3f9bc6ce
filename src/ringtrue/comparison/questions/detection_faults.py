"""What the detectors’ verdict says in one line, and of which faults."""

from dataclasses import replace

from ringtrue.comparison import causes, wording
from ringtrue.comparison.causes import Fault
from ringtrue.comparison.corpus.sides import SIDES
from ringtrue.comparison.detectors.accuracy import ACCURACY, BOTH, REPETITION, TOO_CLOSE
from ringtrue.comparison.question import TELLING_ACCURACY, Verdict
from ringtrue.comparison.rule import UNTESTED, Test
from ringtrue.core.settings import CHANCE, RELATION
from ringtrue.core.tables import Row
from ringtrue.core.words import percent, sentence, uncertainty

_NOTABLE = 0.05


def with_faults(verdict: Verdict, row: Row, style: Row) -> Verdict:
    """`row` is that of the verdict’s detector, on all posts."""
    if verdict.outcome == UNTESTED:
        return verdict
    if verdict.failed:
        tests = sorted(verdict.failed, key=lambda test: (bool(test.place), test.aspect != ACCURACY))
        faults = list(map(_fault, tests))
        # Two periods of one forum differ in subject, and that is no fault of wording.
        is_styled = style.get("accuracy_low", 1) > CHANCE
        named = [each for each in faults if each.cause != causes.WORDING or is_styled or each.place]
        return replace(verdict, brief=faults[0].sentence, faults=named)
    ends: Row = (
        dict.fromkeys(("accuracy_low", "accuracy_high"), row["accuracy"]) | row
    )  # a split by row has none
    low, high = ends["accuracy_low"], ends["accuracy_high"]
    if row["optimised"]:
        doubt = "the replies were selected against this detector"
    elif low > CHANCE or high < CHANCE or high > TELLING_ACCURACY:
        doubt = f"{_accuracy(row)}, which is no sign of realism"
    else:
        doubt = ""
    return replace(verdict, brief=f"{sentence(_accuracy(row))} A stronger one may do better.", doubt=doubt)


def _accuracy(row: Row) -> str:
    interval = f"{uncertainty(row)}; " if uncertainty(row) else ""
    return f"a detector sorts {percent(row['accuracy'])} of unseen posts rightly ({interval}50% is chance)"


def _relation(row: Row) -> str:
    restating, closeness = ([row[f"{name}_{side}"] for side in SIDES] for name in ("restating", "closeness"))
    if restating[1] - restating[0] >= _NOTABLE:
        return wording.shares(restating[0], restating[1], "nearly restate their message", "replies")
    if abs(closeness[1] - closeness[0]) < _NOTABLE:
        return f"by how replies take up their message, {_accuracy(row)}"
    real, made = map(percent, closeness)
    return (
        f"a real reply is nearer to its own message than to {real} of other messages, and a simulated reply "
        f"than to {made}"
    )


def _fault(test: Test) -> Fault:
    row = test.row
    if test.aspect == RELATION:
        cause = causes.ECHO if row["direction"] in (TOO_CLOSE, BOTH) else causes.RELEVANCE
        return Fault(
            cause, wording.placed(test.place, _relation(row)), RELATION, test.place, test.q_value, row=row
        )
    if test.aspect == REPETITION:
        cause, said = causes.REPETITION, wording.shares(row["observed"], row["synthetic"], "repeat another")
    else:
        cause, said = causes.WORDING, _accuracy(row)
    return Fault(cause, wording.placed(test.place, said), test.aspect, test.place, test.q_value)
