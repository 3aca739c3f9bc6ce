"""Simulating a public: posts about an event, from a brief that says what happened and who is posting."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from ringtrue.core.errors import InputError
from ringtrue.core.files import read_toml
from ringtrue.core.seeds import content_key
from ringtrue.measures.copies import normal_form
from ringtrue.posts.text.language import UNDETERMINED, known_languages, languages
from ringtrue.posts.text.language.cutting import words
from ringtrue.simulation.cleaning import Ending
from ringtrue.simulation.drawing import ROUNDS, Drawing, Drawn, Task, valid
from ringtrue.simulation.engines import open_engine
from ringtrue.simulation.prompts import Template, find_platform
from ringtrue.simulation.settings import Count, GenerateSettings, Name, Strict, validated
from ringtrue.simulation.store import Store


def _whole(shares: dict[str, float]) -> dict[str, float]:
    total = sum(shares.values())
    if shares and not any(math.isclose(total, whole, rel_tol=0.021) for whole in (1, 100)):
        raise ValueError(f"the shares add up to {total:g}. Make that 1, or 100")
    return {name: share / total for name, share in shares.items()}


def _language(code: str) -> str:
    if code.lower() not in known_languages():
        raise ValueError("give an ISO 639 code, such as en or de")
    return code.lower()


Shares = Annotated[dict[Name, Annotated[float, Field(ge=0)]], AfterValidator(_whole)]


class Group(NamedTuple):
    role: str | None
    stance: str | None


class Brief(Strict):
    name: Name
    description: Name
    platform: Name | None = None
    language: Annotated[str, AfterValidator(_language)] = "en"
    n_posts: Count = 100
    roles: Shares = Field(default_factory=dict)
    stances: Shares = Field(default_factory=dict)

    def quotas(self, total: int) -> dict[Group, int]:
        """Posts for each role and stance. Both sets of shares are met to the nearest post."""
        roles, stances = (
            _apportion(self.roles or {None: 1}, total),
            _apportion(self.stances or {None: 1}, total),
        )
        quotas = {}
        for role, posts in roles.items():
            for stance, count in _apportion(stances, posts).items() if posts else ():
                stances[stance] -= count
                quotas[Group(role, stance)] = count
        return {group: count for group, count in quotas.items() if count}


def _apportion(weights: Mapping[Any, float], total: int) -> dict[Any, int]:
    """By largest remainders."""
    exact = {name: weight * total / sum(weights.values()) for name, weight in weights.items()}
    counts = {name: int(share) for name, share in exact.items()}
    for name in sorted(exact, key=lambda name: counts[name] - exact[name])[: total - sum(counts.values())]:
        counts[name] += 1
    return counts


def read_brief(path: Path) -> Brief:
    """The event takes the file's name unless the brief gives one."""
    return validated(Brief, {"name": path.stem, **read_toml(path)}, str(path))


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
        drawing = self.drawing
        if self.settings.server:  # replacing duplicates must fit under the same ceiling
            drawing = replace(
                drawing, shared_ceiling=drawing.ceiling(task for _, task in self.tasks(lacking))
            )
        for round_number in range(ROUNDS):
            groups, tasks = zip(*self.tasks(lacking, round_number), strict=True)
            outcomes = drawing.draw(tasks, store, "batches")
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
