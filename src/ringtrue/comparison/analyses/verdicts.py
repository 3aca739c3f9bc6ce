"""The answer to a reviewer's question, as an outcome and a sentence that a paper can quote."""

from collections.abc import Iterator

from ringtrue.comparison import hidden
from ringtrue.comparison.analyses import checks, detection, equivalence, relevance
from ringtrue.comparison.analyses.detection import ACCURACY, REPETITION, YES
from ringtrue.comparison.analysis import Analysis, Found, Run, each_source
from ringtrue.comparison.corpus.alignment import ONE_SIDED
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import CHANCE, QUICK, STYLE
from ringtrue.core.tables import Keys, Mark, Row, Table, Text
from ringtrue.core.words import counted, known, label, listed, percent, sentence, uncertainty
from ringtrue.stats.equivalence import EQUIVALENT

# The checks whose fault makes a source look more real than it is.
_FLAGS = {
    "relevance": "the replies may not answer their messages",
    "copying": "some posts repeat their message or a real post",
    "twins": "many posts have a near-copy on the other side",
    "losses": "many posts were empty, deleted or only a link, and only the rest are judged",
}
CONVERSATIONS, PERSONS, GROUPS = "conversations", "persons", "groups"  # their own analyses answer these


class Answer(Keys):
    question: str
    outcome: Text
    sentence: Text
    optimised: Mark
    flags: Text  # the checks that flatter this source


VERDICTS = Table("verdicts", Answer, by_event=False)


def flags_of(run: Run, source: str) -> str | None:
    rows = [row for each in (checks, relevance) for row in run.rows(each.ANALYSIS, checks.CHECKS, source)]
    flagged = {row["check"] for row in rows if row["flagged"] and row["event"] == POOLED}
    return "; ".join(name for name in _FLAGS if name in flagged) or None


def detectable(comparison: Comparison, rows: list[Row], flags: str | None, *, oracle: bool) -> Row:
    """From a source's rows of `detection`, whose first is that of the detector that was asked for."""
    row, style = rows[0], next(row for row in rows if row["detector"] == STYLE)
    parts = [*_answer(row, style, comparison), *_cautions(row, flags, oracle)]
    cells = {
        "outcome": YES if row["failed"] else row["outcome"],
        "optimised": row["optimised"],
        "flags": flags,
    }
    return comparison.row(question="detectable", sentence=" ".join(parts), **cells)


def _answer(row: Row, style: Row, posts: Comparison) -> Iterator[str]:
    name = "the quick detector" if row["detector"] == QUICK else f"fine-tuned {label(row['detector'])}"
    places = [test for test in row["failed"] if test.place]
    repeats = next((test.row for test in row["failed"] if test.aspect == REPETITION), None)
    is_overall = any(test.aspect == ACCURACY and not test.place for test in row["failed"])
    repeating = repeats and (
        f"{percent(repeats['synthetic'])} of the synthetic posts repeat another, against "
        f"{percent(repeats['observed'])} of the real ones."
    )
    figures = "" if row["outcome"] == UNTESTED else _figures(row, style, name)
    if is_overall:
        yield f"The posts can be told from real ones: {figures}"
        if repeating:
            yield repeating
        elif style["outcome"] == NOT_SHOWN and style.get("accuracy_low", 0) <= CHANCE:
            yield "Style alone does not show it, so the subject may be what differs."
    elif row["failed"]:
        where = listed([f"{test.place} (accuracy {percent(test.row['accuracy'])})" for test in places], 3)
        yield f"The posts can be told from real ones{f': {repeating}' if repeating else f' in {where}.'}"
        yield from [sentence(f"over all posts, {figures}")] if figures else []
    elif row["outcome"] == UNTESTED:
        cause = (
            row["note"]
            .rpartition("No test: ")[2]
            .removeprefix("Not measured: ")
            .removeprefix("No interval: ")
        )
        yield f"Whether the posts can be told from real ones could not be tested: {cause}"
        if "accuracy" in row:
            yield f"The accuracy of {name}, {percent(row['accuracy'])}, supports no claim."
    elif row.get("accuracy_low", 0) > CHANCE:
        yield f"The posts were not shown to differ from real ones, though {figures}"
        could = f"could give {percent(row['threshold'])}, so this is no sign of realism either."
        if hidden.has_unnamed_writers(posts):
            yield f"The real posts name no authors, and other real writers {could} Name them with --author."
        else:
            yield f"Nearly all synthetic posts share a thread or an author, and a real one {could}"
    else:
        reached = f"reached at most {percent(row['accuracy_high'])}" if "accuracy_high" in row else "failed"
        yield (
            f"The posts were not shown to differ from real ones: {figures} This detector, trained on "
            f"{counted(row['n_train'], 'post')}, {reached}; a stronger one, or more posts, may do better."
        )


def _figures(row: Row, style: Row, name: str) -> str:
    figures = f"the accuracy of {name} on unseen posts is {percent(row['accuracy'])}"
    if (n_events := row.get("n_events", 1)) > 1:
        figures = f"averaged over {n_events:,} events, {figures}"
    spread = f"95% interval {uncertainty(row)}" if "accuracy_low" in row else f"{uncertainty(row)} over seeds"
    figures += f" ({spread}; {percent(CHANCE)} is chance)"
    if known(style.get("accuracy")):
        figures += f", and {percent(style['accuracy'])} by style alone"
    # A split by row is judged on other posts than it is scored on.
    return figures + (f". {row['basis']}" if "basis" in row else ".")


def _cautions(row: Row, flags: str | None, oracle: bool) -> Iterator[str]:
    if row.get("accuracy_high", CHANCE) < CHANCE:
        yield (
            "Its whole interval is below chance, which is no sign of realism: the sides were probably "
            "matched to each other, or hold related posts that no column names."
        )
    if row["optimised"]:
        yield "The selection was optimised against this detector, so this figure flatters it."
    yield from flattery(flags, oracle)


def flattery(flags: str | None, oracle: bool) -> Iterator[str]:
    for name in flags.split("; ") if flags else ():
        yield sentence(f"flagged for {name}: {_FLAGS[name]}")
    if oracle:
        yield "This source is an oracle: its replies were chosen with sight of the real ones."


def _left_out(run: Run, source: str) -> Iterator[str]:
    lone = run.counts.filter(source=source, side="observed", status=ONE_SIDED)["event"]
    if names := [label(name, 32) for name in lone if name != POOLED]:
        yield f"This says nothing of {listed(names, 3, 'or')}, in which the source has no post."


def _verdict(run: Run, comparison: Comparison) -> Found:
    source = comparison.source
    rows = run.rows(detection.ANALYSIS, detection.DETECTION, source)
    flags, oracle = flags_of(run, source), source in run.oracles
    equivalent = run.rows(equivalence.ANALYSIS, equivalence.ANSWER, source)[0]
    equivalent = equivalent | {"question": "equivalent", "flags": flags}
    if equivalent["outcome"] == EQUIVALENT:
        cautions = *_left_out(run, source), *flattery(flags, oracle)
        equivalent["sentence"] = " ".join([equivalent["sentence"], *cautions])
    return {VERDICTS: [detectable(comparison, rows, flags, oracle=oracle), equivalent]}


ANALYSIS = Analysis("verdicts", (VERDICTS,), each_source(_verdict))
