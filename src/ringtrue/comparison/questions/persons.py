"""Whether each simulated user sounds like that user."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ringtrue.comparison import wording
from ringtrue.comparison.case import Case, Found
from ringtrue.comparison.causes import COPYING, VOICES, Fault
from ringtrue.comparison.checks.check import CHECKS, Checked
from ringtrue.comparison.corpus.sides import SIDES, Comparison, Place
from ringtrue.comparison.persons.attribution import ATTRIBUTION, BY_PARENT, Attribution
from ringtrue.comparison.persons.lineup import MIN_AUTHORS, MIN_TRAINING, REAL, Lineup
from ringtrue.comparison.persons.voices import BETWEEN_AUTHORS, voices
from ringtrue.comparison.question import FAIL, MISSING, PASS, Question, Verdict, was_tested
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, Distance, Shift, Test, failures
from ringtrue.core.record import Results
from ringtrue.core.settings import NGRAMS
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text, is_listed, list_cell
from ringtrue.core.words import counted, known, percent, sentence, span
from ringtrue.stats.equivalence import UNDECIDED

RECOGNISABLE, PARTLY = "recognisable", "partly"
COPIES = "copies"  # a reason
_LITTLE = 0.5  # retained: no full voice is claimed below it, however wide the interval
_MANY_COPIES = 0.2  # of the simulated posts, beyond the real share
_SURE = 0.02  # for the second test of any voice at all
_MEMORISED, _SIGNATURES = "memorised", "signatures"
_FLAGS = {
    _MEMORISED: "copy their own author or their message",
    _SIGNATURES: "hold their author’s name or a signature",
}
_STANDS_OUT = {_MEMORISED: 0.05, _SIGNATURES: 0.2}  # by how much more than in real posts
_AIMED_AT = "The selection aimed at each author's habits, so this figure flatters it."
_UNHEEDED = "Attribution leaves these out."


class Person(Keys):
    statistic: str
    measure: Text  # empty for attribution
    observed: Number
    synthetic: Number
    chance: Number
    retained: Number  # (synthetic − chance) / (observed − chance)
    retained_low: Number
    retained_high: Number
    observed_low: Number
    observed_high: Number
    synthetic_low: Number
    synthetic_high: Number
    n_authors: Count
    n_observed: Count
    n_synthetic: Count
    optimised: Mark
    held_out: Text  # what the posts that taught a voice never share with those that are attributed


class AuthorMean(Keys):
    measure: str
    person: Count  # a number that says nothing of who it is
    n_observed: Count
    n_synthetic: Count
    mean_observed: Number
    mean_synthetic: Number


PERSONS = Table("persons", Person, by_event=False)
AUTHOR_MEANS = Table("author_means", AuthorMean, by_event=False)
_CITES = {
    "Fieller, 1954": (
        "Fieller, E. C. (1954). Some problems in interval estimation. Journal of the Royal Statistical "
        "Society B, 16(2), 175–185."
    ),
}


def _needs(case: Case) -> str | None:
    is_named = case.audit.corpus.posts["author"].is_not_null().to_numpy()[case.posts.rows]
    if np.bincount(case.posts.design.synthetic[is_named], minlength=2).all():
        return None
    return "It needs authors on both sides (--author)." + (
        "" if case.audit.reference is None else " So --reference had no effect."
    )


def _decide(case: Case) -> Verdict:
    posts, seed, (rows, means) = case.posts, case.settings.seed, voices(case.posts)
    lineup, checks = Lineup.of(posts, case.audit.reference, seed), {}
    if lineup.posts["author"].n_unique() < MIN_AUTHORS:
        verdict = Verdict(UNTESTED, [_too_few(lineup)], cause=None if lineup.n_shared else MISSING)
    else:
        attribution = Attribution.of(lineup, seed)
        marked = {_MEMORISED: attribution.is_copy, _SIGNATURES: attribution.is_signed}
        checks = {name: _checked(name, attribution.shares(own)) for name, own in marked.items()}
        # Such a selection matched the n-grams and habits of each block's own authors.
        own = {"optimised": NGRAMS in posts.aims, "held_out": list_cell(lineup.held_out)}
        attributed = {row["statistic"]: row | own for row in attribution.rows()}
        rows = [*attributed.values(), *rows]
        verdict = replace(_answer(attributed, attribution, posts, seed), is_optimised=NGRAMS in posts.aims)
        verdict = _weighed(verdict, attributed.get(ATTRIBUTION, {}), checks[_MEMORISED].values)
    flagged = [name for name, checked in checks.items() if checked.flagged]
    said = [
        *verdict.sentences,
        _AIMED_AT if verdict.is_optimised and verdict.outcome in QUESTION.flattered else "",
    ]
    said += [*(f"Flagged: {checks[name].message}" for name in flagged), _one_voice(rows)]
    tables = {
        PERSONS: [posts.row(**row) for row in rows],
        AUTHOR_MEANS: [posts.row(**row) for row in means],
        CHECKS: [checked.row(posts, name) for name, checked in checks.items()],
    }
    return replace(
        verdict, sentences=said, flags=flagged, found=Found(tables, lineup.notes if checks else [])
    )


def _weighed(verdict: Verdict, row: Row, copies: tuple[float, float]) -> Verdict:
    """No voice at all is a failure only where the interval rules out most of one."""
    if verdict.outcome == UNTESTED:
        return verdict
    if verdict.cause == COPIES:
        fault = Fault(COPYING, sentence(wording.shares(*copies, _FLAGS[_MEMORISED])), _MEMORISED)
        return replace(verdict, standing=FAIL, faults=[fault])
    test, shift = (
        verdict.deciding,
        Shift.of(row["retained"] - 1, row["retained_low"] - 1, row["retained_high"] - 1),
    )
    is_lost = verdict.outcome == NOT_SHOWN and row["retained_high"] < _LITTLE
    said = _matched(test.row, test.place) if test else _matched(row)
    return replace(
        verdict,
        standing=FAIL if is_lost else "",
        brief=f"{said} Chance is {percent(row['chance'])}.",
        faults=[
            Fault(
                VOICES,
                said,
                ATTRIBUTION,
                test.place if test else None,
                test.q_value if test else row["p_less"],
            )
        ]
        if is_lost or verdict.outcome == PARTLY
        else [],
        distances=[Distance("retained", "the agents’ voices", shift, _LITTLE / 2)],
    )


def _matched(row: Row, place: Place | None = None) -> str:
    return wording.placed(
        place, wording.shares(row["observed"], row["synthetic"], "are matched to their author")
    )


def _too_few(lineup: Lineup) -> str:
    if lineup.n_shared < MIN_AUTHORS:
        return (
            f"It needs {MIN_AUTHORS} authors who are on both sides under one name, and there are "
            f"{lineup.n_shared or 'none'} (--author)."
        )
    if lineup.learns_from == REAL:
        return f"It needs {MIN_AUTHORS} authors with over {MIN_TRAINING} real posts each (--reference)."
    return (
        f"It needs {MIN_AUTHORS} authors who each have {MIN_TRAINING} posts in --reference that are not "
        "among the observed ones. Give such posts, or leave --reference out."
    )


def _checked(check: str, shares: tuple[float, float]) -> Checked:
    real, made = shares
    flagged = bool(made - real >= _STANDS_OUT[check] and made >= 1.5 * real)
    return Checked(shares, flagged, f"{sentence(wording.shares(real, made, _FLAGS[check]))} {_UNHEEDED}")


def _answer(found: dict[str, Row], attribution: Attribution, posts: Comparison, seed: int) -> Verdict:
    real_copies, copies = attribution.shares(attribution.is_copy)
    is_copying = copies - real_copies >= _MANY_COPIES
    if is_copying and copies > 0.5 and not known(found.get(ATTRIBUTION, {}).get("retained")):
        return Verdict(NOT_SHOWN, ["Most simulated posts are copies, and a copy is no voice."], cause=COPIES)
    if ATTRIBUTION not in found:
        if max(attribution.shares(attribution.is_copy)) > 0.5:
            return Verdict(UNTESTED, ["Too few posts remain to attribute once the copies are left out."])
        return Verdict(
            UNTESTED,
            [
                f"Fewer than {MIN_AUTHORS} authors have real posts outside the threads of their test posts. "
                "Give other posts of theirs (--reference)."
            ],
        )
    row = found[ATTRIBUTION]
    real, made, chance = (percent(row[name]) for name in (*SIDES, "chance"))
    among = f"Among {counted(row['n_authors'], 'author')}"
    if not known(row.get("retained")):
        return Verdict(
            UNTESTED,
            [
                f"{among}, {real} of real posts are matched to the right one, which is not clearly above "
                "chance "
                f"({chance}). Give more authors, or more real posts of each (--reference)."
            ],
        )
    said = (
        f"{among}, {real} of real posts and {made} of simulated posts are matched to the right one, and "
        f"chance is {chance}. So the agents retain {percent(row['retained'])} of what makes a person "
        "recognisable "
        f"(95% interval {span(percent(row['retained_low']), percent(row['retained_high']))})"
    )
    parts = ((part.place, attribution.within(part.rows)) for part in posts.parts())
    failed = failures(
        [Test(row, ATTRIBUTION, row["p_less"])],
        [Test(own, ATTRIBUTION, own["p_less"], place) for place, own in parts if own],
    )
    is_less = any(not test.place for test in failed)
    where = next((f" {_matched(test.row, test.place)}" for test in failed if test.place), "")
    if not row["retained_low"] > 0:
        if is_less and attribution.p_by_lot(seed) < _SURE:
            return Verdict(
                PARTLY,
                [f"{said}. Yet more agents have their person’s voice than a lottery would give."],
                failed,
            )
        return Verdict(NOT_SHOWN, [f"{said}, which may be nothing."])
    if failed:
        return Verdict(
            PARTLY, [f"{said}{', which is clearly less than all' if is_less else ''}.{where}"], failed
        )
    if is_copying:
        return Verdict(
            PARTLY,
            [f"{said}. That holds only for the posts that are no copies, and a copy is no voice."],
            cause=COPIES,
        )
    if row["retained"] < _LITTLE:
        return Verdict(PARTLY, [f"{said}, which is probably less than half."], cause=ATTRIBUTION)
    if row["retained_low"] > 1:
        return Verdict(
            RECOGNISABLE, [f"{said}. That is more than people's own posts do, as in a caricature or a copy."]
        )
    parents = found.get(BY_PARENT)
    if (
        parents
        and parents["synthetic_low"] > parents["chance"]
        and parents["synthetic"] >= row["synthetic_low"]
    ):
        return Verdict(
            RECOGNISABLE,
            [
                f"{said}. Yet the messages that they answer give {percent(parents['synthetic'])} by "
                "themselves, "
                "so this may be their subject and not their voice."
            ],
        )
    return Verdict(RECOGNISABLE, [f"{said}."])


def _one_voice(rows: list[Row]) -> str:
    own = [
        row for row in rows if row["statistic"] == BETWEEN_AUTHORS and all(known(row[side]) for side in SIDES)
    ]
    if not own:
        return ""
    real, made = (percent(max(float(np.mean([row[side] for row in own])), 0)) for side in SIDES)
    return (
        f"Averaged over the measures, {real} of the variance lies between people, and {made} between agents."
    )


def _methods(results: Results) -> Iterator[str]:
    apart = results.tables[PERSONS.name].filter(statistic=ATTRIBUTION)["held_out"]
    if was_tested(results, QUESTION.name) and len(apart):
        others = {"thread": " from other threads", "parent": " that answer other messages"}
        which = next(
            (words for kind, words in others.items() if all(is_listed(kind, cell) for cell in apart)), ""
        )
        yield (
            "To see whether simulated users are recognisable, a classifier of authors was trained on the "
            f"n-grams of real posts{which}, without names or signatures. Its accuracy above chance on "
            "synthetic posts that are no copies is given as a share of that on real posts, with authors as "
            "the unit (Fieller, 1954)."
        )


QUESTION: Question = Question(
    "persons",
    "Does each agent sound like its person?",
    needs=_needs,
    flag="the same authors on both sides",
    decide=_decide,
    tables=(PERSONS, AUTHOR_MEANS, CHECKS),
    methods=_methods,
    cites=_CITES,
    outcomes={RECOGNISABLE: PASS, PARTLY: FAIL, NOT_SHOWN: UNDECIDED},
    flattered=(RECOGNISABLE, PARTLY),
)
