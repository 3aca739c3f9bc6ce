"""A detector that sees only how a reply relates to its message.

Each figure is a reply's with its own message, less the same reply's with other messages of its side. So
where replies take no heed of their messages every figure averages 0, however either is written.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.replies import Replies, content_words
from ringtrue.measures.copies import plain_words
from ringtrue.measures.ngrams import MAX_CHARACTERS
from ringtrue.measures.tokens import EMOJI, Words, words_of
from ringtrue.measures.word_vectors import unit, word_vectors
from ringtrue.posts.text.language import Languages
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode

FEATURES, CLOSENESS, RESTATING = "features", "closeness", "restating"

_BLOCK = 250  # replies that are set against each other's messages
_RANKS = (0.8, 0.95)
_LEVELS = (0.15, 0.35, 0.6)  # of a cosine or a share. Above the last in meaning, a reply restates
_UNLIKE = 0.4  # standard deviations
# The features keep their own scale, of about 0.3. Stretched, one that is nearly always 0 for the own message
# would show only what is subtracted from it, which is a matter of the reply's style.
_SCALE, _LEAST_VARIANCE = 0.3, 0.02
_PENALTY = 3
_LEAST_SIGN = 3  # standard errors, in some feature
_ASKS = "[?？؟]"
_ANSWERS = r"(?i)^\W*(?:@\S+\s+)*(?:yes|yeah|yep|no|nope|not|sure|maybe|probably|because|it depends|try)\b"
_HABITS = (r"^\P{L}*\p{Ll}", r"[.。]$", "[!！]", "[,，]", r"\.\.|…", r"\p{Lu}{3}", r"\d", "\n", '["“]', EMOJI)


@dataclass(frozen=True)
class Texts:
    """The replies, and then their messages in the same order."""

    words: Any  # sparse, 1 where a text has a word that is no stop word
    vectors: Any  # of those words
    phrases: Any  # sparse, for pairs of any words in a row
    lengths: Floats
    habits: Floats
    asks: Floats
    answers: Floats

    @classmethod
    def of(cls, replies: Replies) -> "Texts":
        corpus, rows = replies.posts.corpus, replies.posts.rows
        texts = pl.concat([corpus.posts["prepared"].gather(rows).str.head(MAX_CHARACTERS), replies.messages])
        # A message is read in its reply's language, so that a word is cut alike in both.
        languages = corpus.languages.take(np.tile(rows, 2))
        words = plain_words(words_of(texts, languages))
        uses, used = content_words(words, languages)
        asks, answers, *marks = (
            texts.str.contains(pattern).to_numpy().astype(float) for pattern in (_ASKS, _ANSWERS, *_HABITS)
        )
        habits = np.column_stack([*marks, *_function_words(words, languages)])
        synthetic = replies.posts.design.synthetic
        return cls(
            uses,
            word_vectors(used) if reads_meaning(corpus.languages) else _spellings(used),
            _phrases(words),
            words.lengths.astype(float),
            habits * _are_alike(habits[len(rows) :], synthetic),
            asks * _are_alike(asks[len(rows) :], synthetic),
            answers - asks,
        )


def _are_alike(of_messages: Floats, synthetic: Mask) -> Mask:
    """A habit that the two sides' messages have in unlike measure cannot be taken up alike."""
    gap = of_messages[synthetic].mean(axis=0) - of_messages[~synthetic].mean(axis=0)
    return np.abs(gap) <= _UNLIKE * of_messages.std(axis=0)


def reads_meaning(languages: Languages) -> bool:
    """The word vectors are English."""
    return languages.main.is_english


def _spellings(words: pl.Series) -> Any:
    """Vectors by which the forms of one word are alike, in any language."""
    pieces = CountVectorizer(analyzer="char_wb", ngram_range=(3, 4), binary=True, dtype=np.float32)
    return sparse.csr_array(normalize(pieces.fit_transform([*words.str.head(40), "any"]))[:-1])


def _phrases(words: Words) -> Any:
    follows = np.flatnonzero(words.rows[1:] == words.rows[:-1])
    pairs = recode(words.ids[follows].astype(np.intp) * len(words.vocabulary) + words.ids[follows + 1])
    shape = len(words), pairs.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(pairs), np.float32), (words.rows[follows], pairs)), shape).sign()


def _function_words(words: Words, languages: Languages) -> Iterator[Floats]:
    counts = words.counts()
    for members in languages.main.function_word_classes.values():
        yield counts @ words.vocabulary.is_in(list(members)).to_numpy() / np.maximum(words.lengths, 1)


def _weighted(uses: Any, own: Codes, answered: Codes) -> tuple[Any, Any]:
    """Rare words weigh most. One that nearly all replies or all messages have weighs nothing."""
    replies, messages = uses[own], uses[answered]
    commonest = np.maximum(np.maximum(replies.sum(axis=0), messages.sum(axis=0)), 1)
    weights = sparse.diags_array(np.log(len(own) / commonest).astype(np.float32))
    return replies @ weights, messages @ weights


def _meaning(replies: Any, messages: Any) -> Floats:
    """Cosines, once each set of vectors is centred on its own mean, which holds its manner."""
    if sparse.issparse(replies):
        return (normalize(replies) @ normalize(messages).T).toarray()
    first, second = (unit(each - each.mean(axis=0)) for each in map(unit, (replies, messages)))
    return first @ second.T


def _shares(first: Any, second: Any) -> Floats:
    """Of the weight of each of the first texts, what each of the second has too."""
    return (first @ second.sign().T).toarray() / np.maximum(first.sum(axis=1), 1e-9)[:, None]


def _standard(values: Floats) -> Floats:
    ranks = stats.rankdata(values, axis=0).reshape(len(values), -1)
    return (ranks - ranks.mean(axis=0)) / np.maximum(ranks.std(axis=0), 1e-9)


def _likenesses(texts: Texts, own: Codes) -> tuple[list[Floats], list[Floats]]:
    """Matrices of replies × messages: those of content, which reach 1 for a copy, and those of form."""
    answered = own + len(texts.lengths) // 2
    replies, messages = _weighted(texts.words, own, answered)
    content = [
        _meaning(replies @ texts.vectors, messages @ texts.vectors),
        _shares(replies, messages),
        _shares(messages, replies).T,
        _shares(*_weighted(texts.phrases, own, answered)),
    ]
    pairs = [(each[own], each[answered]) for each in (texts.lengths, texts.habits)]
    pairs.append((texts.answers[own], texts.asks[answered]))
    standard = ((_standard(first), _standard(second)) for first, second in pairs)
    return content, [_SCALE * first @ second.T / np.sqrt(first.shape[1]) for first, second in standard]


def _figures(texts: Texts, own: Codes, conversations: Codes) -> dict[str, Floats]:
    is_other = conversations[:, None] != conversations

    def usual(values: Any) -> Floats:
        return (values * is_other).sum(axis=1) / np.maximum(is_other.sum(axis=1), 1)

    def beyond_chance(values: Any) -> Floats:
        return (values.diagonal() - usual(values)) * is_other.any(axis=1)

    content, form = _likenesses(texts, own)
    columns, ranks = list(map(beyond_chance, form)), []
    for values in content:
        # The own message's place among the others, from 0 to 1. It could be anywhere among those it ties.
        values, n = values.round(5), is_other.sum(axis=1) + 1
        low = ((values < values.diagonal()[:, None]) & is_other).sum(axis=1) / n
        high = 1 - ((values > values.diagonal()[:, None]) & is_other).sum(axis=1) / n
        ranks.append((low + high) / 2)
        columns += [ranks[-1] - 0.5]
        columns += [np.clip((high - rank) / (high - low), 0, 1) - (1 - rank) for rank in _RANKS]
        columns += [beyond_chance(values > level) for level in _LEVELS]
    restates = content[0].diagonal() > _LEVELS[-1]
    return {FEATURES: np.column_stack(columns), CLOSENESS: ranks[0], RESTATING: restates.astype(float)}


def _blocks(replies: Replies) -> Iterator[Codes]:
    """Of one side and event, dealt by lot."""
    cells = cross(replies.settings, replies.posts.design.synthetic.astype(np.intp))
    order = np.argsort(replies.posts.column("draw"))
    for cell in range(cells.max() + 1):
        rows = order[cells[order] == cell]
        yield from np.array_split(rows, -(-len(rows) // _BLOCK))


def relations(replies: Replies) -> dict[str, Floats]:
    """For each reply, the detector's `FEATURES`; and its `CLOSENESS` and `RESTATING`, for people to read."""
    texts, conversations, blocks = Texts.of(replies), replies.conversations, list(_blocks(replies))
    found = [_figures(texts, rows, conversations[rows]) for rows in blocks]
    order = np.argsort(np.concatenate(blocks))
    return {name: np.concatenate([each[name] for each in found])[order] for name in found[0]}


class RelationDetector:
    """Linear, so that it goes by the features' means. How they spread does follow a reply's own style."""

    def __init__(self, features: Floats) -> None:
        self._features = features

    def predict(self, fold: Fold, labels: Mask, groups: Codes) -> Floats:
        train, known = self._features[fold.train], labels[fold.train]
        sides = train[~known], train[known]
        gaps = np.abs(sides[1].mean(axis=0) - sides[0].mean(axis=0))
        errors = np.sqrt(sum(np.maximum(part.var(axis=0), _LEAST_VARIANCE) / len(part) for part in sides))
        # Weights that are only noise would still part the sides, where one's features spread more.
        if not (gaps > _LEAST_SIGN * errors).any():
            return np.full(len(fold.test), 0.5)
        model = LogisticRegression(C=1 / _PENALTY, class_weight="balanced", solver="newton-cholesky")
        model.fit(train, known)
        return model.predict_proba(self._features[fold.test])[:, 1]
