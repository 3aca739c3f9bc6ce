"""Whether the posts can be told from real ones."""

from collections.abc import Iterator

import polars as pl

from ringtrue.comparison import allowances, wording
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.corpus.samples import sample_notes
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.detectors.accuracy import (
    ACCURACY,
    BOTH,
    DETECTION,
    OTHER,
    REPETITION,
    TOO_CLOSE,
    TOO_FAR,
    pooled_relation,
    stronger_relation,
)
from ringtrue.comparison.detectors.relatives import NEAR_COPY
from ringtrue.comparison.detectors.replies import NO_PARENTS
from ringtrue.comparison.question import FAIL, PASS, Question, Verdict
from ringtrue.comparison.questions.detection_faults import with_faults
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, YES
from ringtrue.core.record import AuditRecord, Results
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import CHANCE, LENGTH, QUICK, RELATION, STYLE
from ringtrue.core.tables import Row, is_listed
from ringtrue.core.words import counted, known, label, listed, percent, sentence, uncertainty

_BASELINES = {
    LENGTH: "a detector that sees only length",
    STYLE: "one that sees only function words, punctuation and word shapes (Stamatatos, 2017)",
    "floor": "each detector on two halves of the observed posts",
}
_QUICK_DETECTOR = "a classifier on character, word and word-shape n-grams stacked with the lexical measures"
_RELATION_DETECTOR = (
    "A further detector saw only how a reply relates to its message, beyond how it relates to other "
    "messages: in meaning, words, phrases, length, style and the answering of questions."
)
_DIRECTIONS = {
    TOO_FAR: "Simulated replies are too far from their messages.",
    TOO_CLOSE: "Simulated replies are too close to their messages.",
    BOTH: "Some simulated replies restate their messages, and others are too far from them.",
    OTHER: "Simulated replies take up their messages in another way than real ones do.",
}
_CITES = {
    "Nadeau and Bengio, 2003": (
        "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning, "
        "52(3), 239–281."
    ),
    "Stamatatos, 2017": (
        "Stamatatos, E. (2017). Authorship attribution using text distortion. Proceedings of EACL 2017, "
        "1138–1149."
    ),
}


def _decide(case: Case) -> Verdict:
    rows = case.detected.rows
    row, style = rows[0], next(row for row in rows if row["detector"] == STYLE)
    relation = pooled_relation(rows)
    if row["failed"] and all(test.aspect == RELATION for test in row["failed"]):
        said = ["The posts can be told from real ones by how they relate to their messages."]
        said += _relation(relation, is_shown=True)
        if row["outcome"] != UNTESTED:
            said.append(f"Without the messages, {_figures(row, style)}")
    else:
        said = [*_answer(row, style, case.posts), *_relation(relation, is_shown=bool(row["failed"]))]
    if row.get("accuracy_high", CHANCE) < CHANCE:
        said.append(
            "Its whole interval is below chance, which is no sign of realism: the sides were probably "
            "matched to each other, or hold related posts that no column names."
        )
    if row["optimised"]:
        said.append("The selection was optimised against this detector, so this figure flatters it.")
    notes = [*sample_notes(case.audit.cohorts, case.posts), *case.detected.notes]
    found = Found({DETECTION: rows}, notes, case.detected.tuned.not_measured)
    outcome = YES if row["failed"] else row["outcome"]
    flags = [RELATION] if stronger_relation(row, relation) else []
    verdict = Verdict(outcome, said, row["failed"], flags=flags, is_optimised=row["optimised"], found=found)
    return with_faults(verdict, row, style)


def _relation(row: Row, *, is_shown: bool) -> Iterator[str]:
    """Where the posts `is_shown` to differ already, only a relation that fails too is worth a word."""
    if row["failed"]:
        test = min(row["failed"], key=lambda test: bool(test.place))
        own, where = test.row, f"In {test.place}, the" if test.place else "The"
        yield _DIRECTIONS[own["direction"]]
        yield f"{where} relation detector’s accuracy is {_with_interval(own)}."
    elif is_shown or row.get("cause") == f"{NO_PARENTS}.":
        return
    elif row["outcome"] == UNTESTED:
        yield f"How replies relate to their messages could not be tested: {row['cause']}"
    else:
        yield f"By how replies relate to their messages, the accuracy is {_with_interval(row)}."


def _with_interval(row: Row) -> str:
    spread = f"95% interval {uncertainty(row)}" if "accuracy_low" in row else f"{uncertainty(row)} over seeds"
    return f"{percent(row['accuracy'])} ({spread}; {percent(CHANCE)} is chance)"


def _name(row: Row) -> str:
    return "the quick detector" if row["detector"] == QUICK else f"fine-tuned {label(row['detector'])}"


def _answer(row: Row, style: Row, posts: Comparison) -> Iterator[str]:
    places = [test for test in row["failed"] if test.place and test.aspect == ACCURACY]
    repeats = next((test.row for test in row["failed"] if test.aspect == REPETITION), None)
    is_overall = any(test.aspect == ACCURACY and not test.place for test in row["failed"])
    repeating = repeats and f"{wording.shares(repeats['observed'], repeats['synthetic'], 'repeat another')}."
    figures = "" if row["outcome"] == UNTESTED else _figures(row, style)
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
        yield f"Whether the posts can be told from real ones could not be tested: {row['cause']}"
        if "accuracy" in row:
            yield f"The accuracy of {_name(row)}, {percent(row['accuracy'])}, supports no claim."
    elif row.get("accuracy_low", 0) > CHANCE:
        yield f"The posts were not shown to differ from real ones, though {figures}"
        could = f"could give {percent(row['threshold'])}, so this is no sign of realism either."
        if row["threshold"] == CHANCE:
            yield "With two detectors tried, that could be chance. It is no sign of realism either."
        elif allowances.has_unnamed_writers(posts):
            yield f"The real posts name no authors, and other real writers {could} Name them with --author."
        else:
            yield f"Nearly all synthetic posts share a thread or an author, and a real one {could}"
    else:
        reached = f"reached at most {percent(row['accuracy_high'])}" if "accuracy_high" in row else "failed"
        yield (
            f"The posts were not shown to differ from real ones: {figures} This detector, trained on "
            f"{counted(row['n_train'], 'post')}, {reached}; a stronger one, or more posts, may do better."
        )


def _figures(row: Row, style: Row) -> str:
    figures = f"the accuracy of {_name(row)} on unseen posts is {_with_interval(row)}"
    if (n_events := row.get("n_events", 1)) > 1:
        figures = f"averaged over {n_events:,} events, {figures}"
    if known(style.get("accuracy")):
        figures += f", and {percent(style['accuracy'])} by style alone"
    # A split by row is judged on other posts than it is scored on.
    return figures + (f". {row['basis']}" if "basis" in row else ".")


def _methods(results: Results) -> Iterator[str]:
    record = results.record
    tested = results.tables["detection"].filter(event=POOLED).drop_nulls("accuracy")
    names = [name for name in dict.fromkeys(tested["detector"]) if name not in (LENGTH, STYLE, RELATION)]
    yield from _untested(results)
    if not names:
        return
    detectors = " and of ".join(_QUICK_DETECTOR if name == QUICK else f"fine-tuned {name}" for name in names)
    yield f"Detectability is the balanced accuracy on unseen posts of {detectors}{results.on_a_sample}."
    if record["settings"]["split"] == "row":
        yield "We give its mean and standard deviation over three stratified 80/20 splits by row."
    else:
        yield _held_out(record, tested.filter(pl.col("detector") != RELATION))
        if tested.filter(comparison="synthetic")["accuracy_low"].is_not_null().any():
            yield "Its 95% interval allows for variation in training (Nadeau and Bengio, 2003)."
    ran = {*tested["detector"], *tested["comparison"]}
    if RELATION in ran:
        yield _RELATION_DETECTOR
    if baselines := [words for name, words in _BASELINES.items() if name in ran]:
        yield f"For comparison we ran {'; '.join(baselines)}."
    if results.has("ranking", "rank"):
        ends = results.tables["ranking"].drop_nulls(["rank", "n_train"])["n_train"].sort()
        sizes = " to ".join(dict.fromkeys(f"{size:,}" for size in (*ends[:1], *ends[-1:])))
        trained = f", by detectors trained on {sizes} posts" if sizes else ""
        yield f"Sources were ranked on samples of equal size{trained}, with ties within noise."
    if results.has("importance", "impurity"):
        lacking = "" if "toxicity" in record["measures"] else "; unlike CHAT’s, it did not see toxicity"
        yield f"A random forest of 100 trees gave the importance of each measure{lacking}."


def _untested(results: Results) -> Iterator[str]:
    names = results.tables["verdicts"].filter(question="detectable", outcome=UNTESTED)["source"]
    if len(names):
        whose = f" for {listed(list(map(label, names)), 20)}" if len(results.record["sources"]) > 1 else ""
        yield f"Whether the posts can be told from real ones could not be tested{whose}."


def _held_out(record: AuditRecord, detection: pl.DataFrame) -> str:
    groups = " or by ".join(sorted(set(record["split_by"].values())))
    cells = detection.filter(comparison="synthetic")["held_out"]
    # Only what every source kept apart can be claimed of them all.
    kinds = [kind for kind in ("author", "parent", "thread") if all(is_listed(kind, cell) for cell in cells)]
    absent = [f"no post with the same {listed(kinds, conjunction='or')} as a test post"] if kinds else []
    absent += ["no near-copy of a test post"] if all(is_listed(NEAR_COPY, cell) for cell in cells) else []
    training = f" Training held {', and '.join(absent)}." if absent else ""
    return f"Test posts were split by {groups}.{training}"


QUESTION = Question(
    "detectable",
    "Do the posts get past a detector?",
    decide=_decide,
    tables=(DETECTION,),
    methods=_methods,
    cites=_CITES,
    outcomes={YES: FAIL, NOT_SHOWN: PASS},
    flattered=(YES, NOT_SHOWN, UNTESTED),
)
