"""Posts as integer ids of tokens, so that all else is array work and each distinct token is examined once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from ringtrue.posts.text.language import ENGLISH, Language, Languages, with_gaps
from ringtrue.posts.text.mentions import MENTION
from ringtrue.posts.text.normalising import normalised
from ringtrue.posts.text.prepare import SPACE

# One match for a flag, a keycap, or pictures with their modifiers and joiners. Unassigned pictographs are
# emoji of a later Unicode than the regex engine's.
_PICTURE = r"[\p{Emoji}[\p{Extended_Pictographic}&&\p{Cn}]--[0-9#*\p{Regional_Indicator}]]"
_MODIFIED = rf"{_PICTURE}[\ufe0e\ufe0f]?\p{{Emoji_Modifier}}?[\U000e0020-\U000e007f]*"
EMOJI = rf"\p{{Regional_Indicator}}{{2}}|[0-9#*]\ufe0f?\u20e3|{_MODIFIED}(?:\u200d{_MODIFIED})*"

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
_WORD = rf"{MENTION}|\B#[\d_]*\p{{L}}\w*|{_LETTERS}(?:['_]{_LETTERS})*"
_JOINED_WORD = _WORD.replace("['_]", r"['_\u200c\u200d]")  # Persian and Indic scripts put joiners in a word
_LINE_BREAK = "\n"
_COMPARED = 200_000  # strings at once. Small arrays reuse their memory, which is quicker than asking for more


@dataclass(frozen=True)
class Words:
    """Rows of tokens. Those of row `i` are `vocabulary[ids[offsets[i]:offsets[i + 1]]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    vocabulary: pl.Series

    @classmethod
    def of(cls, lists: pl.Series) -> Self:
        """Number the strings in a series of lists."""
        ids, vocabulary = _number(lists.explode(empty_as_null=False))
        return cls(ids, _offsets(lists.list.len().to_numpy()), vocabulary)

    @classmethod
    def unmerged(cls, lists: pl.Series) -> Self:
        """Like `of`, but each occurrence is an entry of its own: quicker where few strings repeat."""
        flat = lists.explode(empty_as_null=False)
        return cls(np.arange(len(flat), dtype=np.int32), _offsets(lists.list.len().to_numpy()), flat)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The rows of all parts, over one sorted vocabulary without repeats."""
        numbers, vocabulary = _number(pl.concat([part.vocabulary for part in parts], rechunk=True))
        order = vocabulary.arg_sort().to_numpy()
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        renumbered = np.split(rank[numbers], np.cumsum([len(part.vocabulary) for part in parts])[:-1])
        offsets = _offsets(np.concatenate([part.lengths for part in parts]))
        ids = np.empty(offsets[-1], np.int32)
        start = 0
        for part, new in zip(parts, renumbered, strict=True):
            ids[start : start + len(part.ids)] = new.take(part.ids)
            start += len(part.ids)
        return cls(ids, offsets, vocabulary.gather(order).alias("word"))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> NDArray[np.int32]:
        """The row of each token."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def take(self, rows: ArrayLike) -> Self:
        """The given rows (positions or a mask), in that order, over the same vocabulary."""
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        # SciPy gathers rows in one pass, without an index for every token.
        taken = self.matrix(np.zeros(len(self.ids), bool), self.ids)[rows]
        ids = taken.indices.astype(np.int32, copy=False)
        return type(self)(ids, taken.indptr.astype(np.int64), self.vocabulary)

    def expand(self, parts: Self) -> Self:
        """Replace each token by its parts, given one row of `parts` for each entry of the vocabulary."""
        taken = parts.take(self.ids)
        return type(self)(taken.ids, taken.offsets[self.offsets], parts.vocabulary)

    def keep(self, entries: NDArray[np.bool_]) -> Self:
        """Only the tokens whose entry in the vocabulary is marked."""
        kept = entries.take(self.ids)
        return type(self)(self.ids[kept], _offsets(kept)[self.offsets], self.vocabulary)

    def counts(self) -> csr_array:
        """Rows × vocabulary, for products. A repeated token is stored once for each occurrence."""
        # A copy of the ids, since many of SciPy's operations sort a matrix's indices in place.
        return self.matrix(np.ones(len(self.ids), np.int32), self.ids.copy())

    def matrix(self, data: NDArray, ids: NDArray[np.int32]) -> csr_array:
        """Rows × vocabulary, with one of `data` for each token."""
        offsets = self.offsets.astype(np.int32 if len(ids) < 2**31 else np.int64)
        return csr_array((data, ids, offsets), shape=(len(self), len(self.vocabulary)))


@dataclass(frozen=True)
class Tokens:
    """A chunk of posts, split once."""

    pieces: Words  # between white space, as written
    plain_pieces: Words  # the same, normalised; one may then be empty, or hold a space
    before_break: NDArray[np.bool_]  # for each piece, whether a line break follows
    piece_words: Words  # for each distinct piece, its words
    words: Words  # normalised and in lower case, without punctuation or emoji


def words_of(text: pl.Series, languages: Languages) -> Words:
    """Each post's words, by the rules of its language."""
    rows, parts = zip(
        *((rows, tokenise(text.gather(rows), one).words) for one, rows in languages.groups()), strict=True
    )
    return parts[0] if len(parts) == 1 else Words.concatenate(parts).take(np.argsort(np.concatenate(rows)))


def tokenise(text: pl.Series, language: Language = ENGLISH) -> Tokens:
    if language.sentence_end == " ":
        # A space also follows a number, a repeat or an abbreviation.
        letter = rf"[\p{{{language.script}}}--[\p{{N}}\p{{Lm}}ฯ]]"
        text = text.str.replace_all(f"({letter}) +({letter})", "$1\n$2")
    if not language.is_english:
        text = with_gaps(text, " ")
    others = SPACE.replace(" ", "").replace(_LINE_BREAK, "")
    spaced = text.str.replace_all(f"[{others}]", " ").str.replace_all(_LINE_BREAK, " \n ", literal=True)
    split = Words.of(spaced.str.split(" "))
    is_piece = ~split.vocabulary.is_in(["", _LINE_BREAK]).to_numpy()
    pieces = split.keep(is_piece)
    breaks = np.flatnonzero((split.vocabulary == _LINE_BREAK).to_numpy().take(split.ids))
    before_break = np.zeros(len(pieces.ids) + 1, bool)
    before_break[breaks - np.searchsorted(np.flatnonzero((~is_piece).take(split.ids)), breaks)] = True
    plain = Words(pieces.ids, pieces.offsets, normalised(pieces.vocabulary))
    # Sorted, so that sums over a post's words run in one order, whatever else the chunk holds.
    piece_words = Words.concatenate([Words.unmerged(_in_pieces(plain.vocabulary, language))])
    return Tokens(pieces, plain, before_break[1:], piece_words, pieces.expand(piece_words))


def _in_pieces(pieces: pl.Series, language: Language) -> pl.Series:
    plain = pieces.str.replace_all(EMOJI, " ")
    if not language.is_english:
        plain = language.with_small_i(plain)
    words = plain.str.extract_all(_WORD if language.is_english else _JOINED_WORD)
    return words.list.eval(pl.element().str.to_lowercase())


def _number(strings: pl.Series) -> tuple[NDArray[np.int32], pl.Series]:
    """An id for each string, and the distinct strings.

    Each string is put in the slot of a table that its hash names, which is several times quicker than a cast
    to Categorical. Those that lost their slot to another string are found by comparison, and numbered again.
    """
    places = np.arange(len(strings), dtype=np.int32)
    table = np.empty(1 << len(strings).bit_length(), np.int32)
    # With another seed in each round, strings that collided part ways.
    slots = strings.hash(len(strings)).to_numpy().view(np.int64) & (len(table) - 1)
    table[slots] = places
    holders = np.flatnonzero(table.take(slots) == places)
    table[slots[holders]] = places[: len(holders)]
    ids, distinct = table.take(slots), strings.gather(holders)
    parts = (slice(start, start + _COMPARED) for start in range(0, len(strings) + 1, _COMPARED))
    collided = pl.concat(distinct.gather(ids[part]) != strings[part] for part in parts).arg_true().to_numpy()
    if len(collided):
        more_ids, more = _number(strings.gather(collided))
        ids[collided] = more_ids + len(distinct)
        distinct = pl.concat([distinct, more], rechunk=True)
    return ids, distinct


def _offsets(lengths: NDArray) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets
