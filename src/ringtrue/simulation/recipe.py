"""The prompt for one message: its language, its author's attributes, and the parts of the recipe."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from types import SimpleNamespace

import numpy as np
import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import BLOCK, OPTIMISED, REFERENCE, ROLE_COLUMNS, RUN, SELECTION
from ringtrue.core.seeds import generator
from ringtrue.core.words import counted
from ringtrue.posts.joining.authors import AuthorTable
from ringtrue.posts.names import USUAL, key
from ringtrue.posts.text.language import ENGLISH, UNDETERMINED, Language, detect, words
from ringtrue.posts.text.prepare import prepare
from ringtrue.simulation.cleaning import Ending
from ringtrue.simulation.drawing import Task
from ringtrue.simulation.prompts import Platform, Template
from ringtrue.simulation.settings import SimulateSettings
from ringtrue.simulation.split import Reply

# Under one of these names, an attribute would later be read as something else.
_TAKEN = {
    *map(key, (*ROLE_COLUMNS, RUN, BLOCK, SELECTION, OPTIMISED, REFERENCE)),
    *(key(name) for names in USUAL.values() for name in names),
}
# Retrieval ignores only these. Others would change the prompts, and so disown all stored replies.
_UNSEARCHED = frozenset(
    "a an and are as at be but by for if in into is it no not of on or such that the their then there these "  # noqa: SIM905
    "they this to was will with".split()
)


def attributes_of(table: AuthorTable, posts: pl.DataFrame) -> pl.DataFrame:
    """`author`, spelled as in `posts`, and then the table's other columns."""
    authors = posts["author"].drop_nulls().unique().sort()
    rows = table.of(authors).rename(lambda name: f"author_{name}" if key(name) in _TAKEN else name)
    return authors.to_frame().hstack(rows)


class Attributes:
    """What an author table says of each simulated author: for prompts, and as columns of the output."""

    def __init__(self, table: pl.DataFrame | None = None) -> None:
        """`table` is what `attributes_of` gives."""
        self._table = pl.DataFrame(schema={"author": pl.String}) if table is None else table
        self.columns = self._table.columns[1:]
        self._rows = self._table.rows_by_key("author", named=True, unique=True)

    def of(self, author: str | None) -> SimpleNamespace:
        """Not a dictionary, in which a template would find a method for a column named `values`."""
        # With no author, a template is only being checked, and may compute with a real row's values.
        row = next(iter(self._rows.values()), {}) if author is None else self._rows.get(author, {})
        return SimpleNamespace(**{column: row.get(column) or "" for column in self.columns})

    def added_to(self, posts: pl.DataFrame) -> pl.DataFrame:
        return posts.join(self._table, on="author", how="left", maintain_order="left")

    def describe(self, authors: Sequence[str], *, shown: bool) -> Iterator[str]:
        if not self.columns:
            return
        yield f"The output takes these columns from the author table: {', '.join(self.columns)}. " + (
            "The prompt template uses `attributes`."
            if shown
            else "No prompt shows them; for that, use `attributes` in a template of --prompts."
        )
        if lacking := sum(not any(vars(self.of(author)).values()) for author in authors):
            yield f"The author table says nothing of {counted(lacking, 'simulated author')}."


class MessageLanguages:
    """Which language each message is to be answered in."""

    def __init__(self, messages: Iterable[str] = ()) -> None:
        """All messages are told together, since a short one says little alone."""
        texts = pl.Series(sorted(set(messages)), dtype=pl.String)
        self.found = found = detect(prepare(texts)["prepared"])
        # A prompt is in English, and so asks for that by itself.
        self._names = {
            text: one.name
            for one, rows in found.groups()
            if not one.is_english and one.code != UNDETERMINED
            for text in texts.gather(rows)
        }

    def __bool__(self) -> bool:
        return bool(self._names)

    def name_for(self, message: str) -> str:
        """Empty where a prompt need not name one."""
        return self._names.get(message, "")


RETRIEVED = 3
_FIRST_IDEOGRAPH = "\u3400"


class ReplyIndex:
    """BM25 over one author's training replies."""

    def __init__(self, replies: Sequence[Reply], languages: Sequence[Language] = (ENGLISH,)) -> None:
        import bm25s

        self._ignored = {
            word for one in languages for word in (_UNSEARCHED if one.is_english else one.stop_words)
        }
        self._replies = replies
        documents = [self._terms(reply.text) for reply in replies]
        self._vocabulary = {term for document in documents for term in document}
        self._bm25 = bm25s.BM25()
        if self._vocabulary:
            self._bm25.index(documents, show_progress=False)

    def _terms(self, text: str) -> list[str]:
        # Single letters are mostly the ends of contractions, but one Chinese character is often a word.
        terms = (word for word in words(text) if len(word) > 1 or word >= _FIRST_IDEOGRAPH)
        return [term for term in terms if term not in self._ignored]

    def search(self, message: str, skip: Collection[Reply]) -> list[Reply]:
        """The best replies that share a word with the message, best first."""
        query = [term for term in self._terms(message) if term in self._vocabulary]
        if not query:
            return []
        scores = self._bm25.get_scores(query)
        ranked = (self._replies[row] for row in np.argsort(-scores, kind="stable") if scores[row] > 0)
        return [reply for reply in ranked if reply not in skip][:RETRIEVED]


# Of an example's parent, which only sets the scene. The reply is shown whole: a cut would be imitated.
_PARENT_CHARACTERS = 150

Entries = Sequence[Mapping[str, str]]


class Prompter:
    def __init__(
        self,
        settings: SimulateSettings,
        platform: Platform,
        attributes: Attributes,
        languages: MessageLanguages,
        *,
        instruct: bool,
    ) -> None:
        self._settings, self._platform, self._attributes = settings, platform, attributes
        self._languages = languages
        kind = "fitted" if settings.uses("fitted") else "instruct" if instruct else "base"
        self.template = Template(f"reply_{kind}", settings.prompts, platform.key)
        self.ending = Ending(instruct, platform.one_line, platform.max_characters, self.template.labels)
        self._check_template()

    def _check_template(self) -> None:
        """A replaced template that leaves out a part would give one recipe's output under another's name."""
        marks = {part: f"<{part}>" for part in ("message", "persona", "examples", "retrieval")}
        shown = [{"parent": "", "text": marks[part]} for part in ("examples", "retrieval")]
        prompt = self.render(None, marks["message"], marks["persona"], shown[:1], shown[1:])
        for part, mark in marks.items():
            if (part == "message" or self._settings.uses(part)) and mark not in prompt:
                variable = part.replace("retrieval", "retrieved")
                raise InputError(
                    f"{self.template.path} never shows `{variable}`, which this recipe needs. Add it."
                )

    def render(
        self,
        reply: Reply | None,
        message: str,
        persona: str = "",
        examples: Entries = (),
        retrieved: Entries = (),
    ) -> str:
        return self.template.render(
            message=message,
            persona=persona,
            examples=list(examples),
            retrieved=list(retrieved),
            language=self._languages.name_for(reply.parent_text) if reply else "",
            attributes=self._attributes.of(reply.author if reply else None),
            **self._platform.variables(),
        )

    def shown(self, text: str) -> str:
        return " ".join(text.split()) if self._platform.one_line else text.replace("\r\n", "\n").strip()

    def tasks(
        self, replies: Sequence[Reply], training: Mapping[str, Sequence[Reply]], personas: Mapping[str, str]
    ) -> list[Task]:
        authors = {reply.author for reply in replies} if self._settings.uses("retrieval") else set()
        indexes = {author: ReplyIndex(training[author], self._languages.found.common) for author in authors}
        return [
            self._task(
                reply, training[reply.author], indexes.get(reply.author), personas.get(reply.author, "")
            )
            for reply in replies
        ]

    def _task(self, reply: Reply, training: Sequence[Reply], index: ReplyIndex | None, persona: str) -> Task:
        # In fine-tuning, the reply to be learned is itself a training reply.
        telling = {
            each for each in training if reply.text == each.text or reply.parent_text == each.parent_text
        }
        examples: list[Reply] = []
        if self._settings.uses("examples"):
            others = [each for each in training if each not in telling]
            order = generator(self._settings.seed, "examples", reply.pair).permutation(len(others))
            examples = [others[row] for row in order[: self._settings.n_examples]]
        retrieved = index.search(reply.parent_text, telling | set(examples)) if index else []

        def prompt(cuts: int) -> str:
            """Examples go first, then retrieved replies, then the persona."""
            kept = examples[: max(0, len(examples) - cuts)]
            found = retrieved[: max(0, len(examples) + len(retrieved) - cuts)]
            described = persona if cuts <= len(examples) + len(retrieved) else ""
            return self.render(
                reply, self.shown(reply.parent_text), described, self._entries(kept), self._entries(found)
            )

        seen = training if self._settings.uses("finetune") else [*examples, *retrieved]
        return Task(
            name=reply.pair,
            wanted=self._settings.n_candidates,
            prompt=prompt,
            optional=len(examples) + len(retrieved) + bool(persona),
            parent=reply.parent_text,
            examples=tuple(text for each in seen for text in (each.text, each.parent_text)),
        )

    def _entries(self, replies: Sequence[Reply]) -> list[dict[str, str]]:
        return [
            {"parent": clipped(each.parent_text, _PARENT_CHARACTERS), "text": self.shown(each.text)}
            for each in replies
        ]


def clipped(text: str, characters: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= characters else text[:characters].rsplit(" ", 1)[0] + " …"
