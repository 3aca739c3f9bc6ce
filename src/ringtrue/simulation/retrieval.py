"""BM25 over one author's training replies."""

from collections.abc import Collection, Sequence

import numpy as np

from ringtrue.measures.copies import words
from ringtrue.posts.text.stop_words import UNSEARCHED
from ringtrue.simulation.split import Reply

RETRIEVED = 3


class Index:
    def __init__(self, replies: Sequence[Reply]) -> None:
        import bm25s

        self._replies = replies
        documents = [self._terms(reply.text) for reply in replies]
        self._vocabulary = {term for document in documents for term in document}
        self._bm25 = bm25s.BM25()
        if self._vocabulary:
            self._bm25.index(documents, show_progress=False)

    def _terms(self, text: str) -> list[str]:
        # Single letters are mostly the ends of contractions.
        return [word for word in words(text) if len(word) > 1 and word not in UNSEARCHED]

    def search(self, message: str, skip: Collection[Reply]) -> list[Reply]:
        """The best replies that share a word with the message, best first."""
        query = [term for term in self._terms(message) if term in self._vocabulary]
        if not query:
            return []
        scores = self._bm25.get_scores(query)
        ranked = (self._replies[row] for row in np.argsort(-scores, kind="stable") if scores[row] > 0)
        return [reply for reply in ranked if reply not in skip][:RETRIEVED]
