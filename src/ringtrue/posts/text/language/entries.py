"""What ringtrue knows of each language. The facts are in `entries.toml`."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files

import polars as pl
import stopwordsiso

from ringtrue.core.errors import InputError

UNDETERMINED = "und"

_CASED = ("Latin", "Cyrillic", "Greek", "Armenian")
UNSPACED = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
# Letters that people, and the lists of stop words, write in more than one way.
_SPELLINGS = dict(
    zip("’ё\u0623\u0625\u0622\u064a\u0649\u0643", "'е\u0627\u0627\u0627\u06cc\u06cc\u06a9", strict=True)
)
# scikit-learn's English stop words also hold these, which do name a subject.
_CONTENT = {"amount", "bill", "call", "cry", "detail", "fill", "fire", "interest", "mill", "name", "system"}


@dataclass(frozen=True)
class Language:
    code: str  # ISO 639-1, and the script where that is not the usual one
    name: str
    script: str = "Latin"  # Unicode's name for it
    classes: dict[str, str] = field(default_factory=dict, compare=False, repr=False)  # of function words
    abbreviations: str = ""  # a pattern: words whose full stop ends no sentence
    endings: str = ""  # a pattern: what the cutting of words leaves of inflections. They are stop words
    sentence_end: str = ""  # a mark that ends a sentence in this language only; it may be a space
    slang: str = ""  # words of informal writing, which show the language where function words are few
    variants: str = ""  # pairs of letters: a stop word may be written with the first for the second
    dotless_i: bool = False  # the lower case of I is ı

    @property
    def is_english(self) -> bool:
        """The lexicons, the word lists and the default models are for English alone."""
        return self.code == "en"

    @property
    def has_case(self) -> bool:
        return self.script in _CASED

    @property
    def is_spaced(self) -> bool:
        return self.script not in UNSPACED

    @property
    def listed(self) -> list[str]:
        return [*stopwordsiso.stopwords(self.code), *" ".join(self.classes.values()).split()]

    @cached_property
    def stop_words(self) -> pl.Series:
        """Those of stopwords-iso and of our classes, as `respelled` writes them. There may be none."""
        return respelled(pl.Series(self.listed, dtype=pl.String).str.to_lowercase()).unique()

    @cached_property
    def function_word_classes(self) -> dict[str, frozenset[str]]:
        """By class, such as `articles`. Without classes the stop words make one, if there are any."""
        if self.classes or self.stop_words.is_empty():
            return {name: frozenset(words.split()) for name, words in self.classes.items()}
        return {"function words": frozenset([*self.listed, *self.stop_words])}

    def with_small_i(self, texts: pl.Series) -> pl.Series:
        """The one letter whose lower case depends on the language."""
        return texts.str.replace_many({"İ": "i", "I": "ı" if self.dotless_i else "i"})

    def is_stop_word(self, words: pl.Series) -> pl.Series:
        """Of words in lower case. One that is joined from stop words counts, as "qu'il" does."""
        if self.is_english:
            return _is_english_stop_word(words)
        words, listed = respelled(words), self.stop_words.implode()
        if self.variants:
            words = words.str.replace_many({pair[0]: pair[1] for pair in self.variants.split()})
        joined = words.str.split("'").list.eval(pl.element().is_in(listed)).list.all()
        return words.is_in(listed) | joined | words.str.contains(f"^(?:{self.endings})$")

    def is_function_word(self, words: pl.Series) -> pl.Series:
        is_stop = self.is_stop_word(words)
        return is_stop & ~words.str.strip_suffix("'s").is_in(list(_CONTENT)) if self.is_english else is_stop


def _is_english_stop_word(words: pl.Series) -> pl.Series:
    """Contractions count."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to import, and reading needs none

    words = words.str.replace_all("’", "'", literal=True)
    stems = words.str.replace(r"'(s|m|re|ve|d|ll)$", "")
    return stems.is_in(list(ENGLISH_STOP_WORDS)) | words.str.ends_with("n't")


def respelled(words: pl.Series) -> pl.Series:
    """One spelling of each word, without the vowel marks and joiners that writers may leave out."""
    plain = words.str.normalize("NFKC").str.replace_all(r"[\u0307\u0640\u064b-\u0652\u200c\u200d]", "")
    return plain.str.replace_many(_SPELLINGS)


@cache
def entries() -> dict[str, Language]:
    listed = tomllib.loads(files(__package__).joinpath("entries.toml").read_text(encoding="utf-8"))
    return {code: Language(code, **entry) for code, entry in listed.items()}


def language(given: str) -> Language:
    """By its code or its English name. A region, as in pt-BR, makes no difference."""
    name = str(given).strip().casefold()
    code = name.replace("_", "-").partition("-")[0]
    known = {spelling.casefold(): one for one in entries().values() for spelling in (one.code, one.name)}
    if found := known.get(name) or known.get(code):
        return found
    raise InputError(
        f"ringtrue knows no language {given!r}. Give a two-letter code such as en, de or zh, "
        f"or {UNDETERMINED} for a language that it has no entry for."
    )


def codes(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Of the languages that a user named, also as `de,en`."""
    names = ",".join(map(str, [given] if isinstance(given, str) else given or ())).split(",")
    return tuple(dict.fromkeys(language(name).code for name in names if name.strip()))


ENGLISH = language("en")
