"""The largest differences between the two sides, in words."""

import math
from dataclasses import dataclass

from ringtrue.comparison.analyses.gaps import Gap
from ringtrue.comparison.wording import COUNTED, values_of
from ringtrue.core.words import counted, label, number, sentence
from ringtrue.measures.catalogue import describe
from ringtrue.report.source import Source, measure_names
from ringtrue.stats.significance import is_significant

_SHOWN = 5
_NEGLIGIBLE = 0.05  # Cohen's d; a large sample finds such gaps, but nobody would call them large
_LENGTH = ("word_count", "char_count")
_LENGTH_FAMILIES = ("size", "variety")
# Measures that say nearly the same thing. Only the larger of a pair is shown.
_TWINS = {"uppercase_ratio": "uppercase_count", "punctuation_ratio": "punctuation_count"}

_COUNTED = {name: noun for name, noun in COUNTED.items() if name not in (*_LENGTH, "avg_word_length")}
# The verb, then the claim where the synthetic side is higher, and where it is lower.
_PHRASES = {
    "word_count": ("are", "{} words longer", "{} words shorter"),
    "char_count": ("are", "{} characters longer", "{} characters shorter"),
    "avg_word_length": ("use", "words {} characters longer", "words {} characters shorter"),
    "sentence_length_variance": ("have", "sentences of more varied length", "sentences of more even length"),
    "punctuation_ratio": ("have", "denser punctuation", "sparser punctuation"),
    "uppercase_ratio": ("have", "a higher share of capitals", "a lower share of capitals"),
    "type_token_ratio": ("have", "fewer repeated words", "more repeated words"),
    "word_entropy": ("have", "{} bits more word entropy", "{} bits less word entropy"),
    "sentiment": ("are", "more positive in sentiment", "more negative in sentiment"),
    "toxicity": ("score", "{} higher on toxicity", "{} lower on toxicity"),
} | {
    name: ("have", f"{{}} more {noun}", f"{{}} fewer {noun}")
    for name, noun in ((name, noun if " a " in noun else f"{noun} a post") for name, noun in _COUNTED.items())
}


@dataclass(frozen=True)
class Difference:
    measure: str
    opening: str
    claim: str
    ending: str
    details: list[str]

    @property
    def sentence(self) -> str:
        return f"{self.opening} {self.claim}{self.ending}"


def largest(source: Source) -> list[Gap]:
    """The differences beyond noise, by |d|, with length counted once.

    What mostly follows from length is shown only if there is room, and never if it is a kind of length.
    """
    rows, restated = _beyond_noise(source), _restatements(source)
    spare = [row for row in restated if describe(row["measure"]).family not in _LENGTH_FAMILIES]
    distinct: dict[str, Gap] = {}
    for row in [*(row for row in rows if row not in restated), *spare]:
        distinct.setdefault(_TWINS.get(row["measure"], row["measure"]), row)
    sizeable = [
        row for row in distinct.values() if row["cohens_d"] is None or abs(row["cohens_d"]) >= _NEGLIGIBLE
    ]
    # A reader wants the difference in length, even where others are larger.
    chosen = sorted(sizeable, key=lambda row: row["measure"] not in _LENGTH)[:_SHOWN]
    return [row for row in rows if row in chosen]


def differences(source: Source) -> list[Difference]:
    return [_worded(row, "They" if index else "Simulated posts") for index, row in enumerate(largest(source))]


def remarks(source: Source) -> str:
    """What the list of largest differences leaves out, or why it is empty."""
    shown, parts = largest(source), [_tally(source)]
    if restated := [row for row in _restatements(source) if row not in shown]:
        parts.append(f"Left out here because they follow length: {measure_names(restated, 4)}.")
    if _beyond_noise(source) and not shown:
        parts.append(f"None is as large as {_NEGLIGIBLE} standard deviations.")
    if hidden := [row for row in source.gaps if row["reverses"] and row not in shown]:
        parts.append(f"Opposite gaps in different events partly cancel for {measure_names(hidden, 4)}.")
    if untested := [row for row in source.gaps if row["difference"] and row["q_value"] is None]:
        parts.append(f"The means differ, but could not be tested, for {measure_names(untested, 4)}.")
        parts.append(sentence(untested[0]["note"]))
    return " ".join(filter(None, parts)) or "No difference could be tested."


def _tally(source: Source) -> str:
    # A measure that is the same in every post has a q-value, but there was nothing to test.
    if not any(
        row["q_value"] is not None and (row["difference"] or row["sd_observed"]) for row in source.gaps
    ):
        return ""
    if not (found := len(_beyond_noise(source))):
        return "No measure differs beyond noise. Smaller gaps are not ruled out."
    return (
        f"{counted(found, 'measure')} {'differ' if found > 1 else 'differs'} beyond noise, within the "
        "margin or not."
    )


def _beyond_noise(source: Source) -> list[Gap]:
    rows = [row for row in source.gaps if is_significant(row["q_value"]) and row["difference"]]
    # Two sides that each never vary have no d, and could not differ more.
    return sorted(rows, key=lambda row: -math.inf if row["cohens_d"] is None else -abs(row["cohens_d"]))


def _restatements(source: Source) -> list[Gap]:
    rows = _beyond_noise(source)
    length = next((row for name in _LENGTH for row in rows if row["measure"] == name), None)
    if length is None:
        return []
    return [row for row in rows if row is not length and (row["measure"] in _LENGTH or _follows_length(row))]


def _follows_length(row: Gap) -> bool:
    return row["adjusted_difference"] is not None and row["adjusted_difference"] / row["difference"] < 0.5


def _worded(row: Gap, subject: str) -> Difference:
    measure, higher = row["measure"], row["difference"] > 0
    amount = number(abs(row["difference"]), 2)
    if measure in _PHRASES:
        verb, more, less = _PHRASES[measure]
        claim = (more if higher else less).format(amount)
    else:
        verb, claim = "score", f"{amount} {'higher' if higher else 'lower'} on {label(measure)}"
    if measure in _COUNTED and row["mean_synthetic"] == 0:
        claim = f"no {_COUNTED[measure]} at all"
    if measure == "sentiment" and row["mean_synthetic"] is not None and (row["mean_synthetic"] < 0) == higher:
        claim = f"less {'negative' if higher else 'positive'} in sentiment"
    return Difference(measure, f"{subject} {verb}", claim, f"{_spread(row)}.", _details(row))


def _spread(row: Gap) -> str:
    ratio, low, high = row["variance_ratio"], row["variance_ratio_low"], row["variance_ratio_high"]
    if ratio is None or low is None or high is None or low <= 1 <= high or 0.64 < ratio < 1.56 or ratio <= 0:
        return ""
    return f", and vary {'less' if ratio < 1 else 'more'}"


def _details(row: Gap) -> list[str]:
    means = row["mean_observed"], row["mean_synthetic"]
    details = []
    if None not in means:
        compared = "real {}, simulated {}".format(*values_of(row["measure"], *means))
        # Its claim is about repeats, of which a higher ratio means fewer.
        details.append(f"type–token ratio {compared}" if row["measure"] == "type_token_ratio" else compared)
    if row["measure"] not in _LENGTH and None not in (row["adjusted_q_value"], row["adjusted_difference"]):
        if not is_significant(row["adjusted_q_value"]):
            details.append("within noise at equal length")
        elif row["adjusted_difference"] * row["difference"] < 0:
            details.append("reverses at equal length")
        else:
            details.append(f"{'shrinks' if _follows_length(row) else 'remains'} at equal length")
    if row["reverses"]:
        details.append("direction differs by event")
    if row["optimised"]:
        details.append("optimised by the selection")
    return details
