"""Sentences that set the two sides beside each other. Each figure names its side, the real one first."""

from ringtrue.comparison.corpus.sides import Place
from ringtrue.core.words import alike, duration, fixed, percent, sentence
from ringtrue.measures.catalogue import MEASURES, in_a_sentence

# What a measure counts, where its label does not say.
_NOUNS = {"word_count": "words", "char_count": "characters", "sentence_count": "sentences"}
COUNTED = {name: each.label.lower() for name, each in MEASURES.items() if each.is_count} | _NOUNS
COUNTED |= {"clauses_per_sentence": "clauses a sentence", "avg_word_length": "characters a word"}
_SHARES = "uppercase_ratio", "punctuation_ratio"
_OF_THREADS = {
    "size": "real threads average {} posts, and simulated threads {}",
    "depth": "the longest chain of replies averages {} in real threads, and {} in simulated ones",
    "participants": "real threads average {} participants, and simulated threads {}",
}
_DEEDS = {
    "replies_answered": "get a reply",
    "self_replies": "answer their own author",
    "cross_group_replies": "go to another group",
}
_DELAY = "reply_delay"  # in log10 of seconds


def placed(place: Place | None, text: str) -> str:
    return sentence(f"in {place}, {text}" if place else text)


def values_of(measure: str, *values: float) -> list[str]:
    return [f"{fixed(100 * each, 1)}%" for each in values] if measure in _SHARES else alike(*values)


def means(measure: str, real: float, made: float, label: str = "") -> str:
    """For the middle of a sentence, like those below."""
    first, second = values_of(measure, real, made)
    if measure == _DELAY:
        first, second = (duration(10**each - 1) for each in (real, made))
        return f"the typical real reply comes after {first}, and the typical simulated one after {second}"
    if measure == "reciprocity":
        return levels("the chance that someone who is answered answers back", percent(real), percent(made))
    if measure in _DEEDS:
        return shares(real, made, _DEEDS[measure], "replies")
    if measure in _OF_THREADS:
        return _OF_THREADS[measure].format(first, second)
    if measure in COUNTED:
        return f"real posts average {first} {COUNTED[measure]}, and simulated posts {second}"
    return f"for {label or in_a_sentence(measure)}, the real mean is {first} and the simulated mean {second}"


def spreads(measure: str, real: float, made: float, label: str = "", *, is_smaller: bool) -> str:
    """The test of a spread pulls in the tails, so the plain deviations are given only where they agree."""
    said = (
        f"the simulation varies too {'little' if is_smaller else 'much'} in {label or in_a_sentence(measure)}"
    )
    if (made < real) != is_smaller:
        return said
    if measure == _DELAY:
        first, second = alike(10**real, 10**made)
        return f"{said}: real delays scatter by a factor of {first}, and simulated ones by {second}"
    first, second = values_of(measure, real, made)
    return f"{said}: the real standard deviation is {first}, and the simulated one {second}"


def shares(real: float, made: float, deed: str, unit: str = "posts") -> str:
    return f"{percent(real)} of real {unit} and {percent(made)} of simulated {unit} {deed}"


def levels(label: str, real: str, made: str) -> str:
    return f"{label} is {real} among real people, and {made} in the simulation"
