"""Whether both sides are in the same languages, and in those by whose rules they were measured."""

from collections.abc import Callable, Sequence

import numpy as np

from ringtrue.comparison import wording
from ringtrue.comparison.causes import ARTEFACTS, LANGUAGE, Fault
from ringtrue.comparison.checks.check import Checked, rough_percent, side_shares, stands_out
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.core.words import sentence
from ringtrue.posts.text.language import Languages, detect, languages, read_as_english
from ringtrue.posts.text.language.scripts import SIMPLIFIED, TRADITIONAL, chinese_forms
from ringtrue.stats.arrays import Mask

_JUDGED = 150  # posts a side and event
_FIX = "If that is wrong, name their language with --written-in."


def language_check(sample: Comparison, written_in: Sequence[str]) -> Callable[[Comparison, Mask], Checked]:
    """Looks at the sample once. The result checks any part of it, given with its mask."""
    corpus = sample.corpus
    texts = corpus.posts["prepared"].gather(sample.rows)
    told = corpus.languages.take(sample.rows)
    if written_in:
        told = detect(texts, sides=sample.design.synthetic)
    if not (corpus.languages.is_english and told.is_english):
        return lambda part, inside: _mix(part, told.take(inside), written_in)
    # English is also what posts are taken for when nothing tells, so the identifier gives a second opinion.
    # It guesses on a few words.
    judged = sample.sampled(_JUDGED) & (texts.str.len_bytes().to_numpy() >= 30)
    foreign = np.zeros(len(judged), dtype=bool)
    foreign[judged] = [code != "en" for code in languages([text[:500] for text in texts.filter(judged)])]
    for side in (sample.design.synthetic, ~sample.design.synthetic):
        # It takes slang for other languages.
        if 2 * (foreign & side).sum() > (judged & side).sum() and read_as_english(
            texts.filter(foreign & side)
        ):
            foreign &= ~side
    return lambda part, inside: _english(part, judged[inside], foreign[inside])


def _english(sample: Comparison, judged: Mask, foreign: Mask) -> Checked:
    totals, others = sample.design.means(judged.astype(float)), sample.design.means(foreign.astype(float))
    english = [1 - other / total if total else np.nan for total, other in zip(totals, others, strict=True)]
    flagged = any(share < 0.5 for share in english)
    parts = [
        f"{rough_percent(share)} of {side}" for share, side in zip(english, SIDES, strict=True) if share >= 0
    ]
    message = (
        f"{' and '.join(parts)} posts are in English."
        if parts
        else "The posts are too short to tell their language."
    )
    if flagged:
        message += (
            " All were measured as English, and sentiment, topics, toxicity and the word classes mean "
            f"nothing in other languages. {_FIX}"
        )
    real, made = english
    faults = (
        [_fault(sample, real, made, "are in English", foreign)] if flagged and abs(real - made) > 0.25 else []
    )
    return Checked((real, made), flagged, message, foreign, 1 - np.fmin(real, made), faults)


def _fault(sample: Comparison, real: float, made: float, deed: str, culprits: Mask) -> Fault:
    said = wording.placed(sample.place, wording.shares(real, made, deed))
    return Fault(LANGUAGE, said, "language", sample.place, culprits=sample.rows[culprits])


def _mix(sample: Comparison, told: Languages, written_in: Sequence[str]) -> Checked:
    """The values are each side's share of posts in the observed side's commonest language."""
    real, made = (told.take(sample.design.synthetic == side) for side in (0, 1))
    is_in = {one: told.of_post == place for place, one in enumerate(told.found)}
    usual = next(iter(real.shares))
    values, message = side_shares(sample, is_in[usual]), f"Both sides are in {real}."
    if str(real) != str(made):
        message = f"The observed posts are in {real}, and the synthetic posts in {made}."
    if any(
        stands_out(sample, marked, side, by=0.05, times=1) for marked in is_in.values() for side in (0, 1)
    ):
        message += (
            " Words, lengths and marks differ between languages, so detectors and gaps may be finding the "
            f"language. To compare one alone, give --language {usual.code}."
        )
        distance = sum(np.ptp(side_shares(sample, marked)) for marked in is_in.values()) / 2
        furthest = max(is_in, key=lambda one: np.ptp(side_shares(sample, is_in[one])))
        fault = _fault(
            sample, *side_shares(sample, is_in[furthest]), f"are in {furthest.name}", ~is_in[usual]
        )
        return Checked(values, True, message, ~is_in[usual], distance, [fault])
    measured = sample.corpus.languages
    # Close relatives, such as Croatian and Bosnian, are for the user to tell apart.
    kinds = {(one.script, one.is_english) for one in measured.found}
    if (usual.script, usual.is_english) not in kinds and "und" not in written_in:
        return Checked(
            values, True, f"{message} They were measured as {measured}, as --written-in says.", severity=1
        )
    return _chinese_forms(sample, told, message) or Checked(values, False, message)


def _chinese_forms(sample: Comparison, told: Languages, message: str) -> Checked | None:
    """Only if the sides differ. The values are the shares in traditional characters."""
    is_chinese = np.array([one.code == "zh" for one in told.found])[told.of_post]
    forms = np.zeros(len(is_chinese), dtype=np.intp)
    forms[is_chinese] = chinese_forms(sample.corpus.texts(sample.rows[is_chinese]))
    # Short posts often show no form, so counting them would compare lengths.
    if not (shows := sample.design.both_sides(forms != 0)).any():
        return None
    posts, is_traditional = sample.take(shows), forms[shows] == TRADITIONAL
    if not any(stands_out(posts, is_traditional, side, by=0.05, times=1) for side in (0, 1)):
        return None
    observed, synthetic = side_shares(posts, is_traditional)
    said = sentence(wording.shares(observed, synthetic, "are in traditional characters", "Chinese posts"))
    said += " That distorts the marker words and the variety of words, and detectors find it."
    fix = "Name the form of characters in the prompt, or convert both sides to one."
    overused = TRADITIONAL if synthetic > observed else SIMPLIFIED
    fault = Fault(ARTEFACTS, said, "language", sample.place, aim=fix)
    culprits = (forms == overused) & sample.design.synthetic
    return Checked((observed, synthetic), True, f"{message} {said} {fix}", culprits, faults=[fault])
