"""The scorecard: each question with its answer from the table `verdicts`."""

from dataclasses import dataclass, field, replace

from ringtrue.comparison.detectors.accuracy import Detection
from ringtrue.comparison.question import VERDICTS
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.comparison.rule import UNTESTED
from ringtrue.core.settings import LENGTH
from ringtrue.core.tables import cell_list, is_listed
from ringtrue.core.words import counted, listed, percent
from ringtrue.report.sections import OF_QUESTIONS, changes, ranking
from ringtrue.report.source import DAGGER, Source

_WORDS = {UNTESTED: "Not tested", "change": "Compared", "mixed": "Mixed"}
_WORDS |= {outcome: word for question in QUESTIONS for outcome, word in question.outcomes.items()}
_HEADLINES = {
    "yes": "The synthetic posts can be told from the real ones.",
    "not_shown": "The synthetic posts were not shown to differ from the real ones.",
    "untested": "These posts cannot show whether the two sides can be told apart.",
}
_LISTED = 3  # sources whose answers are given one by one; of more there is a tally
_CHANGE = "Did the change help?"


@dataclass(frozen=True)
class Answer:
    source: str  # empty where there is only one
    outcome: str
    sentence: str
    anchor: str
    marks: tuple[str, ...] = ()  # what the sentence warns of, for wherever it is left out

    @property
    def word(self) -> str:
        return _WORDS.get(self.outcome, self.outcome)


@dataclass(frozen=True)
class Scorecard:
    headline: str
    questions: dict[str, list[Answer]]
    remark: str
    columns: list[str] = field(default_factory=list)  # the sources, if a page shows them side by side

    @property
    def untested(self) -> dict[str, list[Answer]]:
        """Those that no source could be tested on, for one reason. They share a line."""
        return {
            name: each for name, each in self.questions.items() if [one.outcome for one in each] == [UNTESTED]
        }

    @property
    def answered(self) -> dict[str, list[Answer]]:
        return {name: each for name, each in self.questions.items() if name not in self.untested}

    @property
    def reasons(self) -> dict[str, list[Answer]]:
        """Those that are folded away."""
        return {name: each for name, each in self.questions.items() if name != _CHANGE and each[0].source}

    @property
    def changes(self) -> dict[str, list[Answer]]:
        """These have no outcome of one word."""
        return {question: answers for question, answers in self.questions.items() if question == _CHANGE}


def scorecard(sources: list[Source]) -> Scorecard:
    """Of one source, or of several with the hardest to detect first."""
    questions: dict[str, list[Answer]] = {}
    for question in QUESTIONS:
        answers = [_answer(source, question.name, named=len(sources) > 1) for source in sources]
        if {(each.outcome, each.sentence) for each in answers} == {("untested", answers[0].sentence)}:
            answers = [replace(answers[0], source="")]  # one reason is said once
        questions[question.words] = answers if len(answers) <= _LISTED else [_tally(answers)]
    changed = [Answer(each.title, "change", changes.summary(each), each.named("changes")) for each in sources]
    if changed := [answer for answer in changed if answer.sentence]:
        questions[_CHANGE] = changed[:_LISTED]
        if more := len(changed[_LISTED:]):
            rest = f"The table `changes` has {counted(more, 'more source')}."
            questions[_CHANGE].append(Answer("", "change", rest, "each-source"))
    outcomes = [_answer(source, "detectable", named=False).outcome for source in sources]
    if len(sources) == 1:
        headline = _HEADLINES[outcomes[0]] if sources[0].rows(VERDICTS) else "This audit holds no verdict."
        return Scorecard(headline, questions, _baselines(sources[0]))
    columns = [source.title for source in sources] if len(sources) <= _LISTED else []
    return Scorecard(_joint_headline(outcomes), questions, _ranking(sources), columns)


def _answer(source: Source, question: str, *, named: bool) -> Answer:
    section = OF_QUESTIONS[question]
    title, anchor = (
        source.title if named else "",
        source.named(section.anchor) if section.is_shown(source) else "",
    )
    for row in source.rows(VERDICTS):
        if row["question"] == question and row["outcome"] and row["sentence"]:
            return Answer(title, row["outcome"], row["sentence"], anchor, _marks(source, row["flags"]))
    release = source.findings.record["versions"]["ringtrue"]
    return Answer(title, "untested", f"ringtrue {release} did not answer this. Run the audit again.", anchor)


def _tally(answers: list[Answer]) -> Answer:
    by_word: dict[str, list[str]] = {}
    marked: dict[str, list[str]] = {}
    for answer in answers:
        by_word.setdefault(answer.word, []).append(answer.source)
        for mark in answer.marks:
            marked.setdefault(mark, []).append(answer.source)
    if len(by_word) == 1:
        outcome, parts = answers[0].outcome, [f"The same for all {len(answers):,} sources."]
    else:
        outcome, parts = "mixed", [f"{word} for {listed(names, 3)}." for word, names in by_word.items()]
    parts += [f"{mark}: {listed(names, 3)}." for mark, names in marked.items()]
    return Answer("", outcome, " ".join(parts), "each-source")


def _marks(source: Source, flags: str | None) -> tuple[str, ...]:
    marks = [f"Flagged for {flag}" for flag in cell_list(flags)]
    if source.name in source.findings.record["oracles"]:
        marks.append("Chosen with sight of the real replies")
    return tuple(marks)


def _joint_headline(outcomes: list[str]) -> str:
    total, caught, untested = len(outcomes), outcomes.count("yes"), outcomes.count("untested")
    if caught == total:
        return f"{'Both' if total == 2 else f'All {total:,}'} sources can be told from the real posts."
    if untested == total:
        return f"No verdict could be given on any of the {total:,} sources."
    rest = f"; {untested:,} could not be tested." if untested else "."
    if caught:
        return f"{caught:,} of the {total:,} sources can be told from the real posts{rest}"
    return f"{total - untested:,} of the {total:,} sources were not shown to differ from the real posts{rest}"


def _baselines(source: Source) -> str:
    sentences = {
        (LENGTH, "synthetic"): "Length alone gives {}.",
        (source.detector, "floor"): "On two halves of the real posts, the detector scores {}.",
    }
    rows = ((text, source.detections.get(key)) for key, text in sentences.items())
    return " ".join(text.format(_scored(row)) for text, row in rows if row and row["accuracy"] is not None)


def _scored(row: Detection) -> str:
    """With few authors a baseline can be far from 50% by chance, which only its interval shows."""
    low, high = row["accuracy_low"], row["accuracy_high"]
    return percent(row["accuracy"]) + ("" if None in (low, high) else f" ({percent(low)} to {percent(high)})")


def _ranking(sources: list[Source]) -> str:
    ranked = ranking.ranked(sources)
    if len(ranked) < 2:
        return "The sources could not be ranked."
    first, best = ranked[0]
    ties = [source.marked_title for source, _ in ranked[1:] if is_listed(source.name, best["tied_with"])]
    if not ties:
        parts = [f"The hardest to detect is {first.marked_title}."]
    elif len(ranked) == 2:
        parts = ["The difference between the two ranked sources is within noise."]
    else:
        parts = [f"The hardest to detect, {first.marked_title}, is within noise of {listed(ties, 4)}."]
    names = {source.name for source, _ in ranked}
    if unranked := [source.title for source in sources if source.name not in names]:
        parts.append(f"The ranking leaves out {listed(unranked)}.")
    if optimised := [source.title for source, row in ranked if row["optimised"]]:
        parts.append(f"The figure flatters {listed(optimised)}, selected against this detector ({DAGGER}).")
    return " ".join(parts)
