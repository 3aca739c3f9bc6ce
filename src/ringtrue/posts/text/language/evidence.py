"""What speaks for each language of one script: the odds from py3langid, function words and accents."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.posts.text.language.entries import ENGLISH, UNDETERMINED, Language, entries, respelled
from ringtrue.posts.text.language.scripts import LATIN

CLEAR_MARGIN = 10.0  # in log-likelihood
Mask = NDArray[np.bool_]
Usual = Mapping[Language, float]  # a corpus's languages with their numbers of posts, the commonest first

_ACCENT = r"[\p{Latin}--\p{ASCII}]"
_ENGLISH_PROSE = 0.25  # of its words are function words, at the least
_LONG = 6  # words
_PRIOR_WEIGHT = 3  # the identifier counts overlapping n-grams as independent, so its odds are too long
_WORD_WEIGHT = 5  # of a function word, in log-likelihood
_VARIED = 8  # distinct words


@cache
def load_identifier() -> Future[Any]:
    """It takes half a second, on another core, so a caller who asks early need not wait."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return ThreadPoolExecutor(1).submit(LanguageIdentifier.from_model_file, MODEL_FILE)


def _identifier() -> Any:
    return load_identifier().result()


def known_languages() -> list[str]:
    return sorted(set(_identifier().nb_classes))


def languages(texts: Sequence[str]) -> list[str]:
    """The ISO 639 code of each text's likeliest language; `und` for a text without letters."""
    classify = _identifier().classify
    return [classify(text)[0] if any(map(str.isalpha, text)) else UNDETERMINED for text in texts]


def in_other_language(texts: Sequence[str], code: str) -> list[bool]:
    """Whether each text is clearly not in the language `code`.

    The likeliest language of "lol" or "me too" is a matter of chance. A filter that went by it would drop
    short posts, and so make the side that has more of them look wordier.
    """
    rank = _identifier().rank
    scores = (dict(rank(text)) for text in texts)
    return [max(score.values()) - score[code] > CLEAR_MARGIN for score in scores]


def likelihoods(texts: Sequence[str], codes: Sequence[str]) -> NDArray[np.float64]:
    """Texts × languages: the log-likelihood, less that of the text's likeliest language among `codes`."""
    rank = _identifier().rank
    scores = np.array([[score[code] for code in codes] for score in map(dict, map(rank, texts))])
    scores = scores.reshape(len(texts), len(codes))
    return scores - scores.max(axis=1, keepdims=True)


@cache
def _written_in(script: str) -> list[Language]:
    return [one for one in entries().values() if one.script == script] or [entries()[UNDETERMINED]]


@cache
def _telling_words(one: Language) -> pl.Series:
    """Its stop words, without those that are English words too."""
    if one.is_english:
        return pl.Series(" ".join([*one.classes.values(), one.slang]).split())
    english = pl.concat([ENGLISH.stop_words, _telling_words(ENGLISH)])
    return one.stop_words.filter(~one.stop_words.is_in(english.implode()))


@cache
def _foreign_words() -> pl.Series:
    """From the plain lists, since every English run waits for this."""
    listed = {word for one in _written_in(LATIN) for word in one.listed}
    return pl.Series(list(listed - {*ENGLISH.listed, *ENGLISH.slang.split()}))


class OneScript:
    """The posts that are written in one script. A "place" is a position in `languages`."""

    def __init__(self, script: str, rows: NDArray[np.intp], prose: pl.Series) -> None:
        self.script, self.rows, self._prose, self.languages = script, rows, prose, _written_in(script)

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        """Posts × languages. One that the identifier does not know is told by its function words."""
        is_known = np.isin([one.code for one in self.languages], known_languages())
        scores = np.empty((len(self.rows), len(is_known)))
        codes = [self.languages[place].code for place in np.flatnonzero(is_known)]
        scores[:, is_known] = likelihoods(self._prose.to_list(), codes)
        for place in np.flatnonzero(~is_known):
            own = self._count(_telling_words(self.languages[place]))
            is_shown = (
                (own > 1) & (own > self.english_words) & (5 * own >= self._lengths) & ~self._is_accented
            )
            scores[:, place] = np.where(is_shown, 2 * CLEAR_MARGIN, _WORD_WEIGHT * (own - 3.0).clip(max=-2))
        return scores

    @cached_property
    def _words(self) -> pl.Series:
        return respelled(self._prose.str.to_lowercase()).str.extract_all(r"\p{L}[\p{L}\p{M}']+|\b[iu]\b")

    @cached_property
    def _lengths(self) -> NDArray:
        return self._words.list.len().to_numpy()

    def _count(self, wanted: pl.Series) -> NDArray:
        return self._words.list.eval(pl.element().is_in(wanted.implode())).list.sum().cast(int).to_numpy()

    @cached_property
    def english_words(self) -> NDArray:
        return self._count(_telling_words(ENGLISH))

    @cached_property
    def _is_accented(self) -> Mask:
        return self._prose.str.contains(_ACCENT).to_numpy()

    @property
    def doubtful_rows(self) -> NDArray[np.intp]:
        return self.rows[self._is_doubtful]

    @cached_property
    def _is_doubtful(self) -> Mask:
        """Which posts might not be English. This spares English posts the identifier."""
        foreign = self._count(_foreign_words())
        is_bare = (self.english_words == 0) & (self._is_accented | (self._lengths >= 2 * _LONG))
        return is_bare | ((foreign > 1) & (foreign > self.english_words))

    def is_all_english(self) -> bool:
        return self.script == LATIN and self.english_words.sum() > _ENGLISH_PROSE * self._lengths.sum()

    def is_clearly(self, place: int, rivals: Sequence[int]) -> Mask:
        """Which posts are in that language rather than in any of `rivals`."""
        margins = self.scores[:, place] - self.scores[:, rivals].max(axis=1, initial=-np.inf)
        is_ahead, one = margins > CLEAR_MARGIN, self.languages[place]
        if self.script != LATIN or not is_ahead.any():
            return is_ahead
        # The identifier is sure that "hahahaha" is Somali, so the words must bear it out.
        if one.is_english:
            return is_ahead & (self.english_words > 0)
        english = _telling_words(ENGLISH)
        against = self._count(english.filter(~english.is_in(one.stop_words.implode())))
        is_borne_out = is_ahead & (self._is_accented | (self._count(_telling_words(one)) > against))
        # Slang shares a word or two with many a language, and repeats them.
        words = self._words.filter(is_borne_out).explode(empty_as_null=False).unique()
        is_telling = words.is_in(_telling_words(one).implode())
        shown = (is_telling | words.str.contains(_ACCENT)).sum()
        # English borrows "café" and "résumé" too.
        needed = min(_VARIED, np.sqrt(is_borne_out.sum())) if is_telling.any() else _VARIED
        is_unmistakable = (margins > 4 * CLEAR_MARGIN) & (self._lengths >= _LONG) & (self.english_words <= 1)
        return is_borne_out & (shown >= needed) | is_unmistakable

    def told(self, usual: Usual, strays: bool) -> NDArray:
        """Each post's code. With `strays`, a post may be in a language that is not `usual`."""
        if self.script != LATIN or ENGLISH not in usual:
            return self._weighed(usual, strays)
        is_open = self._is_doubtful
        if sum(one.script == LATIN for one in usual) > 1:
            is_open = is_open | (self.english_words < np.maximum(3, _ENGLISH_PROSE * self._lengths))
        codes = np.full(len(self.rows), ENGLISH.code, dtype=object)
        if is_open.any():
            rest = OneScript(LATIN, self.rows[is_open], self._prose.filter(is_open))
            codes[is_open] = rest._weighed(usual, strays)
        return codes

    def _weighed(self, usual: Usual, strays: bool) -> NDArray:
        own = [place for place, one in enumerate(self.languages) if one in usual]
        all_codes = np.array([one.code for one in self.languages], dtype=object)
        # Where no usual language has this script, few Latin letters tell nothing, and any other script does.
        is_untold = not own and (self.script == LATIN or not strays)
        fallback = next(iter(usual)).code if is_untold else all_codes[own[0] if own else 0]
        codes = np.full(len(self.rows), fallback, dtype=object)
        # Relatives are hard to tell apart, and are measured alike. Only English is not.
        if len(all_codes) == 1 or (len(own) < 2 and (not strays or (own and self.script != LATIN))):
            return codes
        if own:
            known = [self.languages[place] for place in own]
            odds = self.scores[:, own] + _PRIOR_WEIGHT * np.log([usual[one] for one in known])
            if self.script == LATIN:
                odds += _WORD_WEIGHT * np.column_stack([self._count(_telling_words(one)) for one in known])
            codes = all_codes[own][odds.argmax(axis=1)]
        best = self.scores.argmax(axis=1)
        for place in set(best.tolist()) - set(own) if strays else ():
            if not own or 0 in (place, *own):
                codes[(best == place) & self.is_clearly(place, own or ([0] if place else []))] = all_codes[
                    place
                ]
        return codes
