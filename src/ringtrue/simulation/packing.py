"""Pages of one author's messages and replies, for `fitted`: to train on, and to begin their prompts."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ringtrue.core.errors import InputError
from ringtrue.core.seeds import content_key, generator
from ringtrue.measures.copies import RUN_WORDS, Runs, normal_form
from ringtrue.posts.text.language.cutting import words
from ringtrue.simulation.drawing import Task
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.recipe import Prompter, clipped
from ringtrue.simulation.settings import SimulateSettings
from ringtrue.simulation.split import QUOTE, Reply
from ringtrue.stats.arrays import Codes, Mask


class Page(NamedTuple):
    """Several messages in a row, each with one author's reply."""

    tokens: Codes
    taught: Codes  # the places of the replies' tokens
    replies: int
    author: str
    bare: "Page | None" = None  # the same replies without their messages

    def digest(self) -> str:
        bare = self.bare and self.bare.digest()
        return content_key(self.tokens.tolist(), self.taught.tolist(), self.replies, self.author, bare)


_SHORTEST = 3  # words; anyone may say "thank you"
_MOST = 0.8  # of a post's words lie in runs from the training text, as in an audit's check for copies
_AT_ONCE = 1000  # texts


class _KnownRuns:
    """Eight bytes a word, where a set would take seventy."""

    def __init__(self, texts: Sequence[str], length: int) -> None:
        starts = range(0, max(len(texts), 1), _AT_ONCE)
        parts = [Runs.of_texts(texts[start : start + _AT_ONCE], length).hashes for start in starts]
        self._hashes = np.concatenate(parts)
        self._hashes.sort()

    def holds(self, runs: Runs) -> Mask:
        return self._hashes.searchsorted(runs.hashes, "right") > self._hashes.searchsorted(runs.hashes)


class TrainingText:
    """All authors' replies and the messages that they answer: one adapter has learned them all."""

    def __init__(self, replies: Iterable[Reply]) -> None:
        writers = defaultdict[str, set[str]](set)
        parents = set()
        for reply in replies:
            writers[normal_form(reply.text)].add(reply.author)
            parents.add(normal_form(reply.parent_text))
        texts = [*writers, *parents]
        # What two people wrote, such as "I don't know", is a stock phrase and nobody's own.
        self._stock = {text for text, authors in writers.items() if len(authors) > 1}
        self._whole = {text for text in texts if len(words(text)) >= _SHORTEST}
        self._runs, self._quotes = _KnownRuns(texts, RUN_WORDS), _KnownRuns(texts, QUOTE)

    def __contains__(self, post: object) -> bool:
        form = normal_form(str(post))
        own = Runs.of_texts([form])
        known = self._runs.holds(own)
        if not known.any():
            return form in self._whole and form not in self._stock
        is_quote = bool(self._quotes.holds(Runs.of_texts([form], QUOTE)).any())
        return is_quote or own.coverage(known).item() >= _MOST


_PAGE_TOKENS = 1024  # bounds the memory that training takes
_PARENT_CHARACTERS = 600
_NO_MESSAGE = "..."
# Stands in for a text while the template is rendered, to show where that text goes.
_MARK = "\ue000{}\ue001"


@dataclass(frozen=True)
class Packer:
    engine: LocalEngine
    prompter: Prompter
    settings: SimulateSettings

    def pages(self, replies: Mapping[str, Sequence[Reply]], number: int = 0) -> list[Page]:
        """Each reply once, in another order for each `number`. One that fits no page alone is left out."""
        size, pages = self.settings.n_examples + 1, list[Page]()
        for author, own in replies.items():
            shuffled = self._shuffled(own, "pack", author, number)
            count = -(-len(own) // size)
            pages += [page for start in range(count) for page in self._fitting(shuffled[start::count])]
        return pages

    def tasks(
        self, messages: Sequence[Reply], training: Mapping[str, Sequence[Reply]], learned: Container[str] = ()
    ) -> list[Task]:
        """All of an author's prompts begin with the same examples, so that the model reads them once."""
        examples = {
            author: self._shuffled(training[author], "examples", author)[: self.settings.n_examples]
            for author in {reply.author for reply in messages}
        }
        return [self._task(reply, examples[reply.author], learned) for reply in messages]

    def _shuffled(self, replies: Sequence[Reply], *purpose: object) -> list[Reply]:
        return [replies[row] for row in generator(self.settings.seed, *purpose).permutation(len(replies))]

    def _parent(self, reply: Reply) -> str:
        return clipped(reply.parent_text, _PARENT_CHARACTERS)

    def _task(self, reply: Reply, examples: Sequence[Reply], learned: Container[str]) -> Task:
        shown = [{"parent": self._parent(each), "text": self.prompter.shown(each.text)} for each in examples]

        def prompt(cuts: int, message: str = self.prompter.shown(reply.parent_text)) -> str:
            return self.prompter.render(reply, message, examples=shown[: len(shown) - cuts])

        def message(cuts: int) -> slice:
            """Where a template shows it twice, the later one."""
            whole, shown = prompt(cuts), self.prompter.shown(reply.parent_text)
            end = len(whole) - len(prompt(cuts, _MARK).rpartition(_MARK)[2])
            starts, ends = np.array(self.engine.tokenizer.encode_with_places(whole)[1]).T
            own = np.flatnonzero((ends > end - len(shown)) & (starts < end))
            return slice(own[0], own[-1] + 1) if len(own) else slice(0)

        return Task(
            name=reply.pair,
            wanted=self.settings.n_candidates,
            prompt=prompt,
            optional=len(shown),
            parent=reply.parent_text,
            examples=tuple(text for each in examples for text in (each.text, each.parent_text)),
            shared=lambda cuts: prompt(cuts, _MARK).partition(_MARK)[0],
            learned=learned,
            author=reply.author,
            message=message,
        )

    def _fitting(self, replies: Sequence[Reply]) -> Iterator[Page]:
        page = self._page(replies)
        if len(page.tokens) <= min(self.engine.context or _PAGE_TOKENS, _PAGE_TOKENS):
            bare = self._page([reply._replace(parent_text=_NO_MESSAGE) for reply in replies])
            is_in_step = np.array_equal(bare.tokens[bare.taught], page.tokens[page.taught])
            yield page._replace(bare=bare if is_in_step else None)
        elif len(replies) > 1:
            yield from self._fitting(replies[::2])
            yield from self._fitting(replies[1::2])

    def _page(self, replies: Sequence[Reply]) -> Page:
        document, spans = self._document(replies)
        tokens, places = self.engine.tokenizer.encode_with_places(document)
        taught = [
            place
            for place, (first, last) in enumerate(places)
            if any(first < end and last > start for start, end in spans)
        ]
        return Page(np.array(tokens[: taught[-1] + 1]), np.array(taught), len(replies), replies[0].author)

    def _document(self, replies: Sequence[Reply]) -> tuple[str, list[tuple[int, int]]]:
        """The page, and where each reply lies in it, with the space before it and with what ends it."""
        marks = [_MARK.format(number) for number in range(2 * len(replies))]
        texts = [text for each in replies for text in (self._parent(each), self.prompter.shown(each.text))]
        shown = [
            {"parent": parent, "text": text} for parent, text in zip(marks[::2], marks[1::2], strict=True)
        ]
        frame, *rest = re.split(_MARK.format(r"(\d+)"), self.prompter.render(replies[0], "", examples=shown))
        document, spans, stops = frame, [], self.prompter.ending.stops
        for number, after in zip(map(int, rest[::2]), rest[1::2], strict=True):
            start = len(document.rstrip(" "))
            document += texts[number]
            if number % 2:
                ends = [after.index(stop) + len(stop) for stop in stops if stop in after]
                spans.append((start, len(document) + min(ends, default=0)))
            document += after
        if len(spans) != len(replies):
            raise InputError(
                f"{self.prompter.template.path} must show each example's `text` once and unchanged, "
                "since `fitted` learns from those."
            )
        return document, spans
