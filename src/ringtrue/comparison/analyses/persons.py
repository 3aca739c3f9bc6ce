"""Whether each simulated user sounds like that user."""

import numpy as np

from ringtrue.comparison.analyses import verdicts
from ringtrue.comparison.analyses.checks import CHECKS, Finding
from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, each_source
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.persons.attribution import ATTRIBUTION, BY_PARENT, Attribution
from ringtrue.comparison.persons.lineup import MIN_AUTHORS, MIN_TRAINING, REAL, Lineup
from ringtrue.comparison.persons.voices import BETWEEN_AUTHORS, voices
from ringtrue.comparison.rule import NOT_SHOWN, UNTESTED, Test, failures
from ringtrue.core.settings import NGRAMS
from ringtrue.core.tables import Count, Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import counted, known, percent, span

RECOGNISABLE, PARTLY = "recognisable", "partly"
_LITTLE = 0.5  # retained: no full voice is claimed below it, however wide the interval
_MANY_COPIES = 0.2  # of the simulated posts, beyond the real share
_SURE = 0.02  # for the second test of any voice at all
_MEMORISED, _SIGNATURES = "memorised", "signatures"
_FLAGS = {
    _MEMORISED: "{} of simulated posts copy their own author or their message, against {} of real posts.",
    _SIGNATURES: "{} of simulated posts hold their author's name or a signature, against {} of real posts.",
}
_STANDS_OUT = {_MEMORISED: 0.05, _SIGNATURES: 0.2}  # by how much more than in real posts
_AIMED_AT = " The selection aimed at each author's habits, so this figure flatters it."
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


def _persons(run: Run, comparison: Comparison) -> Found:
    is_named = comparison.corpus.posts["author"].is_not_null().to_numpy()[comparison.rows]
    verdict = comparison.row(question=verdicts.PERSONS, outcome=UNTESTED, optimised=False)
    if not np.bincount(comparison.design.synthetic[is_named], minlength=2).all():
        notes = [] if run.reference is None else ["--reference had no effect, as a side names no authors."]
        said = "It needs authors on both sides (--author)."
        return {verdicts.VERDICTS: [verdict | {"sentence": said}], NOTES: notes}
    rows, means = voices(comparison)
    lineup, checks = Lineup.of(comparison, run.reference, run.settings.seed), {}
    if lineup.posts["author"].n_unique() < MIN_AUTHORS:
        said = _too_few(lineup)
    else:
        attribution = Attribution.of(lineup, run.settings.seed)
        marked = {_MEMORISED: attribution.is_copy, _SIGNATURES: attribution.is_signed}
        checks = {name: _finding(name, attribution.shares(own)) for name, own in marked.items()}
        # Such a selection matched the n-grams and habits of each block's own authors.
        is_aimed_at = verdict["optimised"] = NGRAMS in comparison.optimised
        own = {"optimised": is_aimed_at, "held_out": "; ".join(lineup.held_out) or None}
        found = {row["statistic"]: row | own for row in attribution.rows()}
        rows = [*found.values(), *rows]
        verdict["outcome"], said = _answer(found, attribution, comparison, run.settings.seed)
        said += _AIMED_AT if is_aimed_at and verdict["outcome"] in (RECOGNISABLE, PARTLY) else ""
    flagged = [name for name, finding in checks.items() if finding.flagged]
    said = " ".join([said, *(f"Flagged: {checks[name].message}" for name in flagged), _one_voice(rows)])
    flags = verdicts.flags_of(run, comparison.source)
    if verdict["outcome"] in (RECOGNISABLE, PARTLY):
        said = " ".join([said.strip(), *verdicts.flattery(flags, comparison.source in run.oracles)])
    verdict |= {"sentence": said.strip(), "flags": "; ".join(filter(None, [flags, *flagged])) or None}
    return {
        PERSONS: [comparison.row(**row) for row in rows],
        AUTHOR_MEANS: [comparison.row(**row) for row in means],
        CHECKS: [finding.row(comparison, name) for name, finding in checks.items()],
        verdicts.VERDICTS: [verdict],
        NOTES: lineup.notes if checks else [],
    }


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


def _finding(check: str, shares: tuple[float, float]) -> Finding:
    real, made = shares
    flagged = bool(made - real >= _STANDS_OUT[check] and made >= 1.5 * real)
    return Finding(shares, flagged, f"{_FLAGS[check].format(percent(made), percent(real))} {_UNHEEDED}")


def _answer(found: dict[str, Row], attribution: Attribution, posts: Comparison, seed: int) -> tuple[str, str]:
    real_copies, copies = attribution.shares(attribution.is_copy)
    is_copying = copies - real_copies >= _MANY_COPIES
    if is_copying and copies > 0.5 and not known(found.get(ATTRIBUTION, {}).get("retained")):
        return NOT_SHOWN, "Most simulated posts are copies, and a copy is no voice."
    if ATTRIBUTION not in found:
        if max(attribution.shares(attribution.is_copy)) > 0.5:
            return UNTESTED, "Too few posts remain to attribute once the copies are left out."
        return UNTESTED, (
            f"Fewer than {MIN_AUTHORS} authors have real posts outside the threads of their test posts. "
            "Give other posts of theirs (--reference)."
        )
    row = found[ATTRIBUTION]
    real, made, chance = (percent(row[name]) for name in (*SIDES, "chance"))
    among = f"Among {counted(row['n_authors'], 'author')}"
    if not known(row.get("retained")):
        return UNTESTED, (
            f"{among}, {real} of real posts are matched to the right one, which is not clearly above chance "
            f"({chance}). Give more authors, or more real posts of each (--reference)."
        )
    said = (
        f"{among}, {made} of simulated posts are matched to the right one, against {real} of real posts and "
        f"{chance} by chance. So they retain {percent(row['retained'])} of what makes a person recognisable "
        f"(95% interval {span(percent(row['retained_low']), percent(row['retained_high']))})"
    )
    parts = ((place, attribution.within(part.rows)) for place, part in posts.parts())
    failed = failures(
        [Test(row, ATTRIBUTION, row["p_less"])],
        [Test(own, ATTRIBUTION, own["p_less"], place) for place, own in parts if own],
    )
    is_less = any(not test.place for test in failed)
    where = "".join(
        f" In {test.place}, {percent(test.row['synthetic'])} are matched, against "
        f"{percent(test.row['observed'])} of real posts."
        for test in [test for test in failed if test.place][:1]
    )
    if not row["retained_low"] > 0:
        if is_less and attribution.p_by_lot(seed) < _SURE:
            return PARTLY, f"{said}. Yet more agents have their person’s voice than a lottery would give."
        return NOT_SHOWN, f"{said}, which may be nothing."
    if failed:
        return PARTLY, f"{said}{', which is clearly less than all' if is_less else ''}.{where}"
    if is_copying:
        return PARTLY, f"{said}. That holds only for the posts that are no copies, and a copy is no voice."
    if row["retained"] < _LITTLE:
        return PARTLY, f"{said}, which is probably less than half."
    if row["retained_low"] > 1:
        return RECOGNISABLE, f"{said}. That is more than people's own posts do, as in a caricature or a copy."
    parents = found.get(BY_PARENT)
    if (
        parents
        and parents["synthetic_low"] > parents["chance"]
        and parents["synthetic"] >= row["synthetic_low"]
    ):
        return RECOGNISABLE, (
            f"{said}. Yet the messages that they answer give {percent(parents['synthetic'])} by themselves, "
            "so this may be their subject and not their voice."
        )
    return RECOGNISABLE, f"{said}."


def _one_voice(rows: list[Row]) -> str:
    own = [
        row for row in rows if row["statistic"] == BETWEEN_AUTHORS and all(known(row[side]) for side in SIDES)
    ]
    if not own:
        return ""
    real, made = (percent(max(float(np.mean([row[side] for row in own])), 0)) for side in SIDES)
    return (
        f"Averaged over the measures, {made} of the variance lies between agents, and {real} between people."
    )


ANALYSIS = Analysis("persons", (PERSONS, AUTHOR_MEANS, CHECKS, verdicts.VERDICTS), each_source(_persons))
