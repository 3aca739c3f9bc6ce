"""Simulating users: from their replies to candidates for each test message."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from ringtrue.core.progress import note, warn
from ringtrue.simulation.drawing import Drawing, Drawn, Task
from ringtrue.simulation.engines import open_engine
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.finetune import Summary, Trainer, describe_training
from ringtrue.simulation.fitted import Fitter
from ringtrue.simulation.packing import Packer, TrainingText
from ringtrue.simulation.persona import PersonaWriter, persona_settings
from ringtrue.simulation.prompts import find_platform
from ringtrue.simulation.recipe import Attributes, MessageLanguages, Prompter
from ringtrue.simulation.settings import FITTED, SimulateSettings, is_this_machine
from ringtrue.simulation.split import Reply, choose_split
from ringtrue.simulation.store import Store

_RARE = 0.02  # the share of replies with a line break below which a platform is taken to have none


@dataclass(frozen=True)
class Simulated:
    outcomes: list[Drawn]  # one for each of the split's messages
    personas: dict[str, str]
    record: dict[str, Any]


def warn_of_other_hosts(settings: SimulateSettings) -> None:
    servers = {settings.server, persona_settings(settings).server if settings.uses("persona") else None}
    for server in sorted(filter(None, servers)):
        warn_of_host(server, "simulation")


def warn_of_host(server: str | None, work: str) -> None:
    if server and not is_this_machine(server):
        url = urlsplit(server)
        warn(
            f"Warning: this {work} sends real people's posts to {url.hostname}, which is not this machine"
            f"{', without encryption' if url.scheme == 'http' else ''}."
        )


def check_prompting(settings: SimulateSettings, attributes: pl.DataFrame | None = None) -> None:
    """Refuse a template or a persona model that cannot serve the recipe. Needs no posts and no weights."""
    platform = find_platform(settings.platform, one_line=settings.one_line)
    instruct = open_engine(settings).instruct
    Prompter(settings, platform, Attributes(attributes), MessageLanguages(), instruct=instruct)
    if settings.uses("persona"):
        PersonaWriter(settings, platform, second_person=instruct)


class UserSimulation:
    """Making one checks the data, the models and the templates. Only `run` does any work."""

    def __init__(
        self,
        posts: pl.DataFrame,
        settings: SimulateSettings,
        attributes: pl.DataFrame | None = None,
        *,
        was_random: bool = False,
    ) -> None:
        self.chosen = choose_split(posts, settings, was_random=was_random)
        self.settings = settings = settings.model_copy(update={"split": self.chosen.how})
        self.split, self.attributes = self.chosen.split, Attributes(attributes)
        breaks = ["\n" in reply.text.strip() for own in self.split.training.values() for reply in own]
        self.platform = find_platform(
            settings.platform, one_line=settings.one_line, usually_one_line=sum(breaks) < _RARE * len(breaks)
        )
        warn_of_other_hosts(settings)
        self.languages = MessageLanguages(self.split.posts["parent_text"])
        engine = open_engine(settings)
        self.prompter = Prompter(
            settings, self.platform, self.attributes, self.languages, instruct=engine.instruct
        )
        self.drawing = Drawing(engine, settings.sampling, self.prompter.ending, settings.seed)
        self.writer = None
        if settings.uses("persona"):
            self.writer = PersonaWriter(settings, self.platform, second_person=engine.instruct)

    @property
    def packer(self) -> Packer:
        assert isinstance(self.drawing.engine, LocalEngine)
        return Packer(self.drawing.engine, self.prompter, self.settings)

    def tasks(self, personas: dict[str, str]) -> list[Task]:
        messages, training = self.split.messages, self.split.training
        if self.settings.uses(FITTED):
            return self.packer.tasks(messages, training, TrainingText(chain(*training.values())))
        return self.prompter.tasks(messages, training, personas)

    def run(self, store: Store) -> Simulated:
        record: dict[str, Any] = {"engine": self.drawing.engine.describe(), "personas": None, "adapters": []}
        personas: dict[str, str] = {}
        if self.writer:
            personas, record["personas"] = self.writer.write(self.split.training, store)
        tasks = self.tasks(personas)
        if not self.settings.uses("finetune"):
            return Simulated(self.drawing.draw(tasks, store, "messages"), personas, record)

        authors = list(self.split.training)
        batches = -(-len(authors) // self.settings.lora.authors)
        outcomes: dict[str, Drawn] = {}
        for batch in range(batches):
            training = {author: self.split.training[author] for author in authors[batch::batches]}
            drawing, trained = self._adapted(training, personas, store)
            record["adapters"].append(trained)
            for line in describe_training(trained):
                note(line)
            own = [
                replace(task, heed=trained.get("heed", 0.0))
                for task, reply in zip(tasks, self.split.messages, strict=True)
                if reply.author in training
            ]
            outcomes |= {drawn["name"]: drawn for drawn in drawing.draw(own, store, "messages")}
        return Simulated([outcomes[task.name] for task in tasks], personas, record)

    def _adapted(
        self, training: dict[str, list[Reply]], personas: dict[str, str], store: Store
    ) -> tuple[Drawing, Summary]:
        if self.settings.uses(FITTED):
            return Fitter(self.packer, self.drawing).fit(training, store)
        engine = self.drawing.engine
        assert isinstance(engine, LocalEngine)
        trainer = Trainer(engine, self.drawing, self.prompter, self.settings.lora)
        adapter, trained = trainer.adapter(training, personas, store)
        return replace(self.drawing, engine=engine.with_adapter(adapter)), trained
