"""Size, surface, word classes and variety."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.measures.tokens import EMOJI, Tokens, Words
from ringtrue.measures.word_lists import HEDGES, SUPERLATIVES, TRANSITIONS
from ringtrue.posts.text.language import Language

_Columns = dict[str, NDArray]

_CLOSERS = r"""\p{Pe}\p{Pf}"'*_\p{So}\p{Sk} """
# Titles and the like, dotted abbreviations (U.S., e.g.) and initials. "I." mostly does end a sentence.
_ABBREVIATION = r"^\W*(?:(?i:mrs?|ms|dr|prof|sen|rep|gov|st|jr|sr|vs)\.|(?:[A-Za-z]\.){2,}|[A-HJ-Z]\.)$"
_WORD_CLASSES = {"transition_count": TRANSITIONS, "superlative_count": SUPERLATIVES, "hedge_count": HEDGES}


class _Marks(NamedTuple):
    punctuation: str
    comma: str
    sentence_end: str
    abbreviation: str

    @classmethod
    def of(cls, language: Language) -> "_Marks":
        """English counts its own six marks. Unicode lists what stands for them in every script."""
        if language.is_english:
            return cls("[.!?,;:]", ",", f"[.!?。][{_CLOSERS}]*$", _ABBREVIATION)
        # German and Danish close a quotation with the marks that open an English or a French one.
        end = rf"[\p{{Sentence_Terminal}}។{language.sentence_end}][{_CLOSERS}\p{{Pi}}\p{{Cf}}]*$"
        short = "|".join(filter(None, [r"\p{Cased}(?:\.\p{Cased})*", language.abbreviations]))
        return cls(r"\p{Terminal_Punctuation}", "[,，、､،፣၊՝]", end, rf"{_ABBREVIATION}|^\W*(?i:{short})\.$")


def style(text: pl.Series, tokens: Tokens, language: Language) -> _Columns:
    """Of posts in one language. Some columns mean nothing in it; the catalogue says which."""
    marks, lists = _Marks.of(language), _WORD_CLASSES if language.is_english else {}
    characters = text.str.len_chars().to_numpy()
    counted = _count_in_pieces(tokens, marks)
    sentence_starts = _sentence_starts(tokens, marks)
    sentences, variance = _sentence_lengths(tokens.words, sentence_starts)
    return {
        "word_count": tokens.pieces.lengths,
        "char_count": characters,
        "avg_word_length": _ratio(counted.pop("characters"), tokens.pieces.lengths),
        "sentence_count": sentences,
        "sentence_length_variance": variance,
        "clauses_per_sentence": 1 + counted.pop("commas") / sentences,
        "punctuation_ratio": _ratio(counted["punctuation_count"], characters),
        "uppercase_ratio": _ratio(counted["uppercase_count"], characters),
        **counted,
        **{name: _count_listed(tokens.words, sentence_starts, kind) for name, kind in lists.items()},
        **_variety(tokens.words),
    }


def _ratio(part: NDArray, whole: NDArray) -> NDArray[np.float64]:
    return part / np.maximum(whole, 1)


def _count_in_pieces(tokens: Tokens, marks: _Marks) -> _Columns:
    piece, word = tokens.pieces.vocabulary.str, tokens.piece_words.vocabulary.str
    words_in_piece = tokens.piece_words.counts()
    in_piece = {
        "characters": piece.len_chars().to_numpy(),
        "commas": piece.count_matches(marks.comma).to_numpy(),
        "punctuation_count": piece.count_matches(marks.punctuation).to_numpy(),
        "uppercase_count": piece.count_matches(r"\p{Uppercase}").to_numpy(),
        "emoji_count": piece.count_matches(EMOJI).to_numpy(),
        "mention_count": words_in_piece @ word.contains("^(?:@|u/)").to_numpy(),
        "hashtag_count": words_in_piece @ word.starts_with("#").to_numpy(),
    }
    totals = tokens.pieces.counts() @ np.column_stack(list(in_piece.values())).astype(np.int32)
    return dict(zip(in_piece, totals.T, strict=True))


def _sentence_starts(tokens: Tokens, marks: _Marks) -> NDArray[np.bool_]:
    """For each word, and one place past the last, whether a sentence starts there."""
    pieces, words = tokens.pieces, tokens.words
    piece = tokens.plain_pieces.vocabulary.str
    is_end = (piece.contains(marks.sentence_end) & ~piece.contains(marks.abbreviation)).to_numpy()
    words_so_far = np.cumsum(tokens.piece_words.lengths.take(pieces.ids))
    starts = np.zeros(len(words.ids) + 1, bool)
    starts[words_so_far[is_end.take(pieces.ids) | tokens.before_break]] = True
    starts[words.offsets] = True
    return starts


def _sentence_lengths(words: Words, starts: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """Each post's number of sentences, at least one, and the variance of their lengths."""
    bounds = np.flatnonzero(starts)
    posts = words.rows[bounds[:-1]]
    count = np.maximum(np.bincount(posts, minlength=len(words)), 1)
    squares = np.bincount(posts, np.diff(bounds) ** 2, len(words))
    # Whole numbers until the division, so that equal lengths give exactly 0.
    return count, (count * squares - words.lengths**2) / count**2


def _count_listed(words: Words, sentence_starts: NDArray[np.bool_], entries: tuple[str, ...]) -> NDArray:
    phrases = [entry.split() for entry in entries]
    listed = words.vocabulary.is_in([word for phrase in phrases for word in phrase]).arg_true()
    number = dict(zip(words.vocabulary.gather(listed), listed, strict=True))
    present = [[number[word] for word in phrase] for phrase in phrases if set(phrase) <= number.keys()]
    is_entry, is_opening = np.zeros((2, len(words.vocabulary)), bool)
    for phrase in present:
        (is_entry if len(phrase) == 1 else is_opening)[phrase[0]] = True
    openings = np.flatnonzero((is_entry | is_opening).take(words.ids))
    first_words = words.ids[openings]
    found = [openings[is_entry[first_words]]]
    for first, *rest in (phrase for phrase in present if len(phrase) > 1):
        at = openings[first_words == first]
        for word in rest:
            at = at[~sentence_starts[at + 1]] + 1
            at = at[words.ids[at] == word]
        found.append(at)
    return np.bincount(words.rows[np.concatenate(found)], minlength=len(words))


def _variety(words: Words) -> _Columns:
    # Column by column, the uses of one word in one post form a run. Transposing is quicker than sorting.
    by_word = words.matrix(np.arange(len(words.ids), dtype=np.int32), words.ids).tocsc()
    places, posts = by_word.data, by_word.indices
    is_first = np.ones(len(places) + 1, bool)
    is_first[1:-1] = posts[1:] != posts[:-1]
    is_first[by_word.indptr] = True
    runs = np.flatnonzero(is_first)
    uses = np.diff(runs)
    is_repeated = np.zeros(len(places), bool)
    is_repeated[places[~(is_first[:-1] & is_first[1:])]] = True

    several = np.flatnonzero(uses > 1)
    posts, uses, total = posts[runs[several]], uses[several], words.lengths
    repeats = np.bincount(posts, uses - 1, len(words))
    saved_bits = np.bincount(posts, uses * np.log2(uses), len(words))
    return {
        "type_token_ratio": _ratio(total - repeats, total),
        "trigram_repeats": _trigram_repeats(words, is_repeated),
        "word_entropy": _ratio(total * np.log2(np.maximum(total, 1)) - saved_bits, total),
    }


def _trigram_repeats(words: Words, is_repeated: NDArray[np.bool_]) -> NDArray:
    """Only three repeated words in a row can be a repeated trigram, which leaves few to compare."""
    at = np.flatnonzero(is_repeated[:-2] & is_repeated[1:-1] & is_repeated[2:])
    at = at[words.rows[at] == words.rows[at + 2]]
    trigrams = pl.DataFrame({"post": words.rows[at]} | {str(step): words.ids[at + step] for step in range(3)})
    repeated = trigrams.group_by(pl.all()).len().filter(pl.col("len") > 1)
    return np.bincount(repeated["post"].to_numpy(), minlength=len(words))
