"""Simulating a public: posts about an event, from its brief alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ringtrue.core.errors import InputError
from ringtrue.core.seeds import content_key
from ringtrue.measures.copies import normal_form, words
from ringtrue.posts.text.language import UNDETERMINED, languages
from ringtrue.simulation.brief import Brief, Group
from ringtrue.simulation.cleaning import Ending
from ringtrue.simulation.drawing import ROUNDS, Drawing, Drawn, Task, valid
from ringtrue.simulation.engines.choice import open_engine
from ringtrue.simulation.platforms import find_platform
from ringtrue.simulation.prompts import Template
from ringtrue.simulation.settings import GenerateSettings
from ringtrue.simulation.store import Store

_BATCH = 20  # completions that share one reading of the prompt, and one file
_TOO_SHORT_TO_TELL = 6  # words; the identifier takes "lol no way" for any language


@dataclass(frozen=True)
class Batch:
    group: Group
    drawn: Drawn


class PublicSimulation:
    def __init__(self, brief: Brief, settings: GenerateSettings) -> None:
        self.brief, self.settings = brief, settings
        self.quotas = brief.quotas(settings.n_posts or brief.n_posts)
        engine = open_engine(settings)
        if settings.verbalized and not engine.instruct:
            raise InputError(f"--verbalized needs an instruct model, and {settings.model} is a base model.")
        # A base model that has seen no post has nothing but the end of the line to stop at.
        one_line = True if settings.one_line is None and not engine.instruct else settings.one_line
        self.platform = find_platform(settings.platform or brief.platform, one_line=one_line)
        kind = "verbalized" if settings.verbalized else "instruct" if engine.instruct else "base"
        self.template = Template(f"post_{kind}", settings.prompts, self.platform.key)
        self._check_template()
        ending = Ending(
            engine.instruct, self.platform.one_line, self.platform.max_characters, self.template.labels
        )
        tokens = settings.sampling.max_new_tokens * (settings.verbalized or 1)
        sampling = settings.sampling.model_copy(update={"max_new_tokens": tokens})
        self.drawing = Drawing(engine, sampling, ending, settings.seed, settings.verbalized)

    def _check_template(self) -> None:
        prompt = self._prompt(Group("<role>", "<stance>"))
        needed = {"description": self.brief.description}
        needed |= {part: f"<{part}>" for part in Group._fields if getattr(self.brief, f"{part}s")}
        for variable, mark in needed.items():
            if mark not in prompt:
                raise InputError(
                    f"{self.template.path} never shows `{variable}`, which the brief gives. Add it."
                )

    def _prompt(self, group: Group) -> str:
        return self.template.render(
            description=self.brief.description,
            language=self.brief.language,
            count=self.settings.verbalized or 1,
            **group._asdict(),
            **self.platform.variables(),
        )

    def tasks(self, lacking: Mapping[Group, int], round_number: int = 0) -> Iterator[tuple[Group, Task]]:
        size = _BATCH * (self.settings.verbalized or 1)
        for group, count in lacking.items():
            prompt = self._prompt(group)
            for start in range(0, count, size):
                # The name seeds the batch, so two events or groups never share their random numbers.
                name = f"{content_key(self.brief.name, group)[:8]}-{round_number}-{start // size}"
                yield group, Task(name, min(size, count - start), lambda _, text=prompt: text)  # type: ignore[misc]

    def run(self, store: Store) -> list[Batch]:
        """Whether a post is a duplicate depends on the others, so that is judged here, and never stored."""
        lacking, seen, batches = dict(self.quotas), set[str](), []
        for round_number in range(ROUNDS):
            groups, tasks = zip(*self.tasks(lacking, round_number), strict=True)
            outcomes = self.drawing.draw(tasks, store, "batches")
            for group, drawn in zip(groups, outcomes, strict=True):
                batches.append(Batch(group, drawn))
                for verdict in valid(drawn):
                    verdict["reason"] = self._fault(verdict["text"], seen) or (
                        None if lacking[group] else "surplus"
                    )
                    if verdict["reason"] is None:
                        seen.add(normal_form(verdict["text"]))
                        lacking[group] -= 1
            if not any(lacking.values()) or not seen:
                break
        return batches

    def _fault(self, text: str, seen: set[str]) -> str | None:
        if normal_form(text) in seen:
            return "duplicate"
        prose = " ".join(word for word in text.split() if not word.startswith(("#", "@", "http")))
        is_short = prose.isascii() and len(words(prose)) < _TOO_SHORT_TO_TELL
        return (
            None
            if is_short or languages([prose])[0] in (self.brief.language, UNDETERMINED)
            else "other_language"
        )
