"""The answer to a reviewer's question, as an outcome and a sentence that a paper can quote."""

from collections.abc import Iterator

from ringtrue.comparison.corpus.sides import Comparison, Row
from ringtrue.comparison.detectors.outcome import NOT_SHOWN, UNTESTED, YES
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import CHANCE, QUICK, STYLE
from ringtrue.core.words import counted, known, label, percent, sentence, uncertainty

# Below this, unnamed authors alone can account for a detector's success.
_WEAK = 0.7
_FLAGS = {
    "relevance": "the replies may not answer their messages",
    "copying": "some posts are copies of real text",
    "twins": "many posts have a near-copy on the other side",
}


def detectable(
    comparison: Comparison, detection: list[Row], detector: str, flags: list[str], *, oracle: bool
) -> Row:
    """`detection` holds this source's rows, and `flags` the checks that flatter it."""
    rows = {
        row["detector"]: row
        for row in detection
        if (row["event"], row["comparison"]) == (POOLED, "synthetic")
    }
    row = rows[detector]
    parts = [
        _answer(row, rows[STYLE], comparison.design.n_events),
        *_cautions(comparison, row, flags, oracle),
    ]
    return comparison.row(
        question="detectable", outcome=row["outcome"], sentence=" ".join(parts), optimised=row["optimised"]
    )


def _answer(row: Row, style: Row, n_events: int) -> str:
    name = "the quick detector" if row["detector"] == QUICK else f"fine-tuned {label(row['detector'])}"
    if row["outcome"] == UNTESTED:
        cause = (
            row["note"]
            .rpartition("No test: ")[2]
            .removeprefix("Not measured: ")
            .removeprefix("No interval: ")
        )
        score = (
            f" The accuracy of {name}, {percent(row['accuracy'])}, supports no claim."
            if "accuracy" in row
            else ""
        )
        return f"Whether the posts can be told from real ones could not be tested: {cause}{score}"
    figures = f"the accuracy of {name} on unseen posts is {percent(row['accuracy'])}"
    if n_events > 1:
        figures = f"averaged over {n_events:,} events, {figures}"
    spread = f"95% interval {uncertainty(row)}" if "accuracy_low" in row else f"{uncertainty(row)} over seeds"
    figures += f" ({spread}; {percent(CHANCE)} is chance)"
    if known(style.get("accuracy")):
        figures += f", and {percent(style['accuracy'])} by style alone"
    if row["outcome"] == YES:
        answer = f"The posts can be told from real ones: {figures}."
        if style["outcome"] == NOT_SHOWN:
            return f"{answer} Style alone does not show it, so the subject may be what differs."
        return answer
    reached = f"at most {percent(row['accuracy_high'])}" if "accuracy_high" in row else "no more"
    return (
        f"The posts were not shown to differ from real ones: {figures}. This detector, trained on "
        f"{counted(row['n_train'], 'post')}, reached {reached}; a stronger one, or more posts, may do better."
    )


def _cautions(comparison: Comparison, row: Row, flags: list[str], oracle: bool) -> Iterator[str]:
    if row.get("accuracy_high", CHANCE) < CHANCE:
        yield (
            "Its whole interval is below chance, which is no sign of realism: the sides were probably "
            "matched to each other, or hold related posts that no column names."
        )
    authors = comparison.corpus.posts["author"].gather(comparison.rows[~comparison.design.synthetic])
    if row["outcome"] == YES and row["accuracy"] < _WEAK and not authors.count():
        yield "The real posts name no authors, and two groups of real people can differ this much (--author)."
    for name in flags:
        yield sentence(f"flagged for {name}: {_FLAGS[name]}")
    if row["optimised"]:
        yield "The selection was optimised against this detector, so this figure flatters it."
    if oracle:
        yield "This source is an oracle: its replies were chosen with sight of the real ones."
