"""The scorecard: each question with its answer from the table `verdicts`. Yes is always the good news."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ringtrue.comparison.question import (
    ANSWERS,
    FAIL,
    MISSING,
    PASS,
    TELLING_ACCURACY,
    VERDICTS,
    Question,
    VerdictRow,
)
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.comparison.reviews.progress import BETTER, MIXED, WORSE
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED
from ringtrue.core.tables import cell_list
from ringtrue.core.words import counted, listed
from ringtrue.report.sections import OF_QUESTIONS, changes
from ringtrue.report.source import Source
from ringtrue.stats.equivalence import UNDECIDED

_OF_A_CHANGE = {WORSE: FAIL, MIXED: UNDECIDED, NOT_SHOWN: UNDECIDED, BETTER: PASS}
_SIGNS = {PASS: "✓", FAIL: "✗", UNDECIDED: "?"}
_LISTED = 3  # sources whose answers are given one by one; of more there is a tally
CHANGE = "Did the change help?"


@dataclass(frozen=True)
class Answer:
    source: str  # empty where there is only one
    standing: str
    word: str
    brief: str
    sentence: str = ""
    anchor: str = ""
    marks: tuple[str, ...] = ()  # what the sentence warns of, for wherever it is left out
    lack: str = ""  # of a question that was not tested, in a few words

    @property
    def sign(self) -> str:
        """It survives a print in grey."""
        return _SIGNS.get(self.standing, "")


@dataclass(frozen=True)
class Scorecard:
    headline: str
    answered: dict[str, list[Answer]]  # by the question's words
    untested: dict[str, list[Answer]]  # for no source. They share a line
    quiet_line: str
    changes: list[Answer]
    columns: list[str] = field(default_factory=list)  # the sources, if a page shows them side by side


def scorecard(sources: list[Source]) -> Scorecard:
    """Of one source, or of several with the hardest to detect first."""
    answered, untested, lacks, each_source = {}, {}, [], []
    for question in QUESTIONS:
        each_source.append(
            answers := [answer(source, question, named=len(sources) > 1) for source in sources]
        )
        if all(each.standing == UNTESTED for each in answers):
            lacks.append(f"{question.name} ({answers[0].lack})")
            is_one_reason = len({each.sentence for each in answers}) == 1
            untested[question.words] = (
                [replace(answers[0], source="")] if is_one_reason else answers[:_LISTED]
            )
        else:
            answered[question.words] = answers if len(answers) <= _LISTED else [_tally(answers)]
    changed = list(_changes(sources))
    changed = changed if len(changed) <= _LISTED else [_tally(changed)]
    return Scorecard(
        "This audit holds no verdict. Run it again."
        if not sources[0].rows(VERDICTS)
        else _headline([[each.standing for each in own] for own in zip(*each_source, strict=True)]),
        answered,
        untested,
        f"Not tested: {listed(lacks, len(lacks))}." if lacks else "",
        changed,
        [source.title for source in sources] if 1 < len(sources) <= _LISTED else [],
    )


def answer(source: Source, question: Question, *, named: bool = False) -> Answer:
    section = OF_QUESTIONS[question.name]
    title, anchor = (
        source.title if named else "",
        source.named(section.anchor) if section.is_shown(source) else "",
    )
    for row in source.rows(VERDICTS):
        if row["question"] == question.name and row["outcome"] and row["sentence"]:
            standing = row["standing"] or _earlier_standing(source, question, row)
            lack = (
                f"needs {question.flag}"
                if row["reason"] == MISSING and question.flag
                else row["reason"] or "see why"
            )
            said, marks = row["sentence"], _marks(source, row["flags"])
            return Answer(title, standing, ANSWERS[standing], row["brief"] or said, said, anchor, marks, lack)
    said = (
        f"ringtrue {source.results.record['versions']['ringtrue']} did not answer this. Run the audit again."
    )
    return Answer(title, UNTESTED, ANSWERS[UNTESTED], said, said, anchor, lack="run the audit again")


def _earlier_standing(source: Source, question: Question, row: VerdictRow) -> str:
    """Releases before 0.3.0 stored none. To have found no fault is a pass only for a telling detector."""
    standing, detected = question.outcomes.get(row["outcome"], UNTESTED), source.headline
    is_telling = (
        detected and (detected["accuracy_high"] or 1) <= TELLING_ACCURACY and question.name == "detectable"
    )
    is_flattered = row["flags"] or row["optimised"] or row["oracle"]
    is_doubtful = is_flattered or (row["outcome"] == NOT_SHOWN and not is_telling)
    return UNDECIDED if standing == PASS and is_doubtful else standing


def _changes(sources: list[Source]) -> Iterator[Answer]:
    """The worst first."""
    found = [(source, row) for source in sources if (row := changes.progress(source))]
    for source, row in sorted(found, key=lambda each: list(_OF_A_CHANGE).index(each[1]["outcome"])):
        word, standing = row["outcome"].replace("_", " ").capitalize(), _OF_A_CHANGE[row["outcome"]]
        yield Answer(
            source.title, standing, word, row["sentence"], changes.summary(source), source.named("changes")
        )


def _tally(answers: list[Answer]) -> Answer:
    by_word: dict[str, list[str]] = {}
    marked: dict[str, list[str]] = {}
    for each in sorted(answers, key=lambda each: list(ANSWERS).index(each.standing)):
        by_word.setdefault(each.word, []).append(each.source)
        for mark in each.marks:
            marked.setdefault(mark, []).append(each.source)
    marks = tuple(f"{mark}: {listed(names, 3)}" for mark, names in marked.items())
    if len(by_word) == 1:
        said = f"The same for all {len(answers):,} sources."
        return Answer("", answers[0].standing, answers[0].word, said, said, "each-source", marks)
    brief, said = (
        " ".join(f"{word} for {len(names):,}: {listed(names, most)}." for word, names in by_word.items())
        for most in (4, 60)
    )
    return Answer("", UNDECIDED, "Varies", brief, said, "each-source", marks)


def _marks(source: Source, flags: str | None) -> tuple[str, ...]:
    marks = [f"Flagged for {flag}" for flag in cell_list(flags)]
    if source.name in source.results.record["oracles"]:
        marks.append("Chosen with sight of the real replies")
    return tuple(marks)


def _headline(sources: list[list[str]]) -> str:
    """From each source's standings."""
    total, failing = len(sources), sum(FAIL in own for own in sources)
    if all(standing == UNTESTED for own in sources for standing in own):
        return "No question could be tested on these posts."
    if total > 1:
        if failing == total:
            fewest, most = (pick(own.count(FAIL) for own in sources) for pick in (min, max))
            extent = counted(most, "question") if fewest == most else f"{fewest} to {most} questions"
            return f"{'Both' if total == 2 else f'All {total:,}'} simulations fail, on {extent} each."
        if failing:
            return (
                f"{failing:,} of the {total:,} simulations {'fail' if failing > 1 else 'fails'} at least "
                "one question."
            )
        return f"No fault was shown in any of the {total:,} simulations."
    tested = [standing for standing in sources[0] if standing != UNTESTED]
    count, extent = tested.count(FAIL if failing else PASS), f"{counted(len(tested), 'question')} tested"
    verb = "fails" if failing else "passes"
    if count == len(tested):
        return f"The simulation {verb} {'the one question tested' if count == 1 else f'all {extent}'}."
    if count:
        return f"The simulation {verb} {count:,} of the {extent}{'' if failing else ', and fails none'}."
    return "These posts cannot show whether the simulation is good."
