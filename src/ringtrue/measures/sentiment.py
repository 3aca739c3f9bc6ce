"""VADER's compound score (Hutto and Gilbert, 2014), in time linear in a post's length.

Users compare with published scores, so on the same characters this equals vaderSentiment 3.3.2, accidents
included. Floating-point operations keep the package's order, because its rule for "but" compares valences for
equality.
"""

import string
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from heapq import heappush, heapreplace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from vaderSentiment import vaderSentiment as vader

from ringtrue.measures.tokens import Tokens, Words
from ringtrue.posts.text.normalising import TextForm

_Floats = NDArray[np.float64]
_Mask = NDArray[np.bool_]

_BOOSTING_PHRASES = {phrase: boost for phrase, boost in vader.BOOSTER_DICT.items() if " " in phrase}
_IDIOMS = {phrase: valence for phrase, valence in vader.SPECIAL_CASES.items() if " " in phrase}
# The words that some rule names, numbered from 1.
_NAMED = "at but doubt kind least never no nor of or so this very without"
_CUES = {
    word: number
    for number, word in enumerate(sorted(set(" ".join([_NAMED, *_IDIOMS, *_BOOSTING_PHRASES]).split())), 1)
}


@cache
def _lexicons() -> tuple[dict[str, float], dict[str, str]]:
    """Valences, and the words for each emoji.

    The package reads a character at a time, so it never finds its longer emoji. It puts a space before
    a description but none after, so the last word fuses with what follows.
    """
    analyzer = vader.SentimentIntensityAnalyzer()
    return analyzer.lexicon, {
        emoji: f" {words}" for emoji, words in analyzer.emojis.items() if len(emoji) == 1
    }


def sentiment(tokens: Tokens, form: TextForm) -> _Floats:
    """The compound score of each post."""
    pieces = tokens.pieces if form == "as_typed" else tokens.plain_pieces
    spaced = pieces.vocabulary if form == "as_typed" else _spaced(pieces.vocabulary)
    spelled = spaced.str.replace_many(_lexicons()[1])
    parts = Words.unmerged(spelled.str.split(" "))
    scored = _ScoredWords(pieces.expand(parts.keep((parts.vocabulary != "").to_numpy())))
    valences = _weigh_around_but(scored, _valences(scored))
    marks = np.column_stack([spelled.str.count_matches(mark, literal=True).to_numpy() for mark in "!?"])
    exclamations, questions = (pieces.counts() @ marks).T
    emphasis = np.minimum(exclamations, 4) * 0.292
    emphasis += np.select([questions > 3, questions > 1], [0.96, questions * 0.18])
    total = _totals(scored.posts, valences, emphasis)
    total += np.sign(total) * emphasis
    return np.round(total / np.sqrt(total * total + 15), 4) + 0.0  # adding 0 turns -0.0 into 0.0


def _spaced(pieces: pl.Series) -> pl.Series:
    """With no space after a dash or an emoji, the package loses both the word before and the word after."""
    pieces = pieces.str.replace_all(r"\b--+|--+\b", " - ")
    return pieces.str.replace_all(r"(\p{Extended_Pictographic})([\w#@])", "$1 $2")


def _look_up(words: pl.Series, table: Mapping[str, float], default: float) -> NDArray:
    """One value for each word, and the default once more at the end, for places outside a post."""
    values = words.replace_strict(table, default=default, return_dtype=pl.Float64).to_numpy()
    return np.append(values, default)


class _ScoredWords:
    """The tokens that have a valence, and their neighbours: `at[-1]` is the id of the token before each."""

    def __init__(self, tokens: Words) -> None:
        stripped = tokens.vocabulary.str.strip_chars(string.punctuation)
        # What stripping leaves short may be an emoticon, and stays whole.
        entries = stripped.zip_with(stripped.str.len_chars() > 2, tokens.vocabulary)
        lower = entries.str.to_lowercase()
        self.valence = _look_up(lower, _lexicons()[0], np.nan)
        self.boost = _look_up(lower, vader.BOOSTER_DICT, 0)
        self.cue = _look_up(lower, _CUES, 0).astype(np.uint8)
        self.negates = np.append(lower.is_in(vader.NEGATE) | lower.str.contains("n't", literal=True), False)
        # Python's own test, since which letters have a case differs between versions of Unicode.
        unsure = (~entries.str.contains("[a-z]")).arg_true()
        self.is_upper = np.zeros(len(entries) + 1, bool)
        self.is_upper[unsure.to_numpy()] = [entry.isupper() for entry in entries.gather(unsure).to_list()]

        self.tokens = tokens
        self.places = np.flatnonzero((~np.isnan(self.valence) & (self.boost == 0)).take(tokens.ids))
        self.posts = tokens.rows[self.places]
        self.outside = len(entries)
        self.at = {step: self._neighbours(step) for step in range(-3, 3)}
        self._cues = {step: self.cue[ids] for step, ids in self.at.items()}
        capitals = tokens.counts() @ self.is_upper[:-1]
        self._has_mixed_case = ((capitals > 0) & (capitals < tokens.lengths))[self.posts]

    def _neighbours(self, step: int) -> NDArray:
        places, offsets = self.places + step, self.tokens.offsets
        inside = places >= offsets[self.posts] if step < 0 else places < offsets[self.posts + 1]
        return np.where(inside, self.tokens.ids.take(places, mode="clip"), self.outside)

    def is_word(self, step: int, *words: str) -> _Mask:
        return np.logical_or.reduce([self._cues[step] == _CUES[word] for word in words])

    def is_phrase(self, step: int, phrase: str) -> _Mask:
        return np.logical_and.reduce([self.is_word(at, word) for at, word in enumerate(phrase.split(), step)])

    def is_neutral(self, step: int) -> _Mask:
        """Whether there is a token there, and it has no valence of its own."""
        return np.isnan(self.valence[self.at[step]]) & (self.at[step] != self.outside)

    def is_shouted(self, step: int) -> _Mask:
        return self.is_upper[self.at[step]] & self._has_mixed_case


def _valences(words: _ScoredWords) -> _Floats:
    listed = words.valence[words.at[0]]
    valence = np.where(words.is_word(0, "no") & ~np.isnan(words.valence[words.at[1]]), 0.0, listed)
    after_no = words.is_word(-1, "no") | words.is_word(-2, "no")
    after_no |= words.is_word(-3, "no") & words.is_word(-1, "or", "nor")
    valence = np.where(after_no, listed * vader.N_SCALAR, valence)
    valence += _stress(words.is_shouted(0), valence)
    for step, damping in (-1, 1.0), (-2, 0.95), (-3, 0.9):
        boost = words.boost[words.at[step]]
        stress = _stress(words.is_shouted(step) & (boost != 0), valence)
        boosted = valence + (np.where(valence < 0, -boost, boost) + stress) * damping
        valence = np.where(words.is_neutral(step), boosted * _negation(words, step), valence)
    valence = np.where(words.is_neutral(-3), _idioms(words, valence), valence)
    valence[words.is_word(-1, "least") & ~words.is_word(-2, "at", "very")] *= vader.N_SCALAR
    valence[words.is_phrase(0, "kind of")] = 0.0
    return valence


def _stress(is_shouted: _Mask, valence: _Floats) -> _Floats:
    return np.where(valence > 0, vader.C_INCR, -vader.C_INCR) * is_shouted


def _negation(words: _ScoredWords, step: int) -> _Floats:
    """The factor for the token `step` places away: "never so" strengthens, "without doubt" does nothing."""
    factor = np.where(words.negates[words.at[step]], vader.N_SCALAR, 1.0)
    for between in range(step + 1, 0):
        factor[words.is_word(step, "without") & words.is_word(between, "doubt")] = 1.0
    if step < -1:
        factor[words.is_word(step, "never") & words.is_word(step + 1, "so", "this")] = 1.25
    if step == -3:  # by a slip of precedence in the package, this needs no "never"
        factor[words.is_word(-1, "so", "this")] = 1.25
    return factor


def _idioms(words: _ScoredWords, valence: _Floats) -> _Floats:
    valence = valence.copy()
    # Where a phrase starts and how long it is. A later match overrules an earlier one.
    for step, length in (-3, 2), (-3, 3), (-2, 2), (-2, 3), (-1, 2), (0, 2), (0, 3):
        for phrase in _of_length(_IDIOMS, length):
            valence[words.is_phrase(step, phrase)] = _IDIOMS[phrase]
    for step in -3, -2:
        for phrase, boost in _BOOSTING_PHRASES.items():
            valence[words.is_phrase(step, phrase)] += boost
    return valence


def _of_length(phrases: Collection[str], length: int) -> Iterable[str]:
    return (phrase for phrase in phrases if len(phrase.split()) == length)


def _weigh_around_but(words: _ScoredWords, valences: _Floats) -> _Floats:
    """Halve valences before a post's first "but", and raise those after it by half."""
    tokens = words.tokens
    buts = np.flatnonzero((words.cue == _CUES["but"]).take(tokens.ids))
    posts, first = np.unique(tokens.rows[buts], return_index=True)
    but_of_post = np.full(len(tokens), -1)
    but_of_post[posts] = buts[first]
    but = but_of_post[words.posts]
    affected = np.flatnonzero((but >= 0) & (valences != 0))
    values, posts = valences[affected], words.posts[affected]
    weights = np.where(words.places[affected] < but[affected], 0.5, 1.5)
    valences[affected] = values * weights
    # That is right unless a weighed value equals another of its post. Shifting each post's values apart
    # tests all posts at once, and a false match costs only time.
    shift = posts * 64.0
    clashing = np.unique(posts[np.isin(valences[affected] + shift, values + shift)])
    for start, stop in np.searchsorted(posts, np.column_stack([clashing, clashing + 1])).tolist():
        valences[affected[start:stop]] = _weigh_post(
            values[start:stop].tolist(), weights[start:stop].tolist()
        )
    return valences


def _weigh_post(values: list[float], weights: list[float]) -> list[float]:
    """For each valence in turn, the package weighs the first one equal to it, even one already weighed.

    Where it searches the list, we keep a heap of places for each value.
    """
    holders: defaultdict[float, list[int]] = defaultdict(list)
    for place in range(len(values)):
        earlier = holders[values[place]]
        first = heapreplace(earlier, place) if earlier else place
        values[first] *= weights[first]
        heappush(holders[values[first]], first)
    return values


def _totals(posts: NDArray, valences: _Floats, emphasis: _Floats) -> _Floats:
    totals = np.bincount(posts, valences, len(emphasis)).astype(np.float64)
    # Where valences cancel, rounding decides the sign of the emphasis, and Python's sum changed in 3.12.
    close = np.flatnonzero((np.abs(totals) < 1e-9) & (emphasis > 0))
    starts, stops = np.searchsorted(posts, np.array([close, close + 1], posts.dtype))
    for post, start, stop in np.column_stack([close, starts, stops])[stops > starts].tolist():
        totals[post] = sum(valences[start:stop].tolist())
    return totals
