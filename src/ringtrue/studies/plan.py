"""From a study file to its cells. Planning checks all that can be checked, and writes nothing."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from ringtrue.comparison.corpus.alignment import align
from ringtrue.core.errors import InputError
from ringtrue.core.files import file_digest
from ringtrue.core.options import Split
from ringtrue.core.settings import EMBEDDING_MODEL, QUICK, AuditSettings
from ringtrue.measures.measuring import checked
from ringtrue.posts.names import find, listing
from ringtrue.selection.method import SelectionSettings
from ringtrue.selection.selecting import check_selection
from ringtrue.simulation.public import PublicSimulation
from ringtrue.simulation.settings import (
    FITTED,
    NEEDS_PART,
    GenerateSettings,
    ModelSettings,
    SimulateSettings,
    Splitting,
    has_part,
    validated,
)
from ringtrue.simulation.split import begun_earlier, choose_split, remember_begun
from ringtrue.simulation.store import Store
from ringtrue.simulation.users import check_prompting, warn_of_other_hosts
from ringtrue.studies.cells import Cell, CellPlace, Cells, cell_key, lasting_key
from ringtrue.studies.design import StudyDesign, Writer, in_keys
from ringtrue.studies.events import Read, ReadEvent, about, read_event
from ringtrue.studies.identity import Revisions, audit_models, heeding_model, local_models, with_encoder

_Settings = TypeVar("_Settings", bound=ModelSettings)


def settings_for(schema: type[_Settings], design: StudyDesign, writer: Writer, **more: Any) -> _Settings:
    study, options = design.study, writer.options
    given = options.model_dump(include=set(schema.model_fields), exclude_unset=True)
    given |= study.simulation.model_dump(include=Splitting.model_fields.keys() & schema.model_fields.keys())
    given |= {"seed": study.seed, "protocol": study.protocol, "device": study.device} | more
    given["model"] = writer.name if options.server else design.model_name(writer.name)
    given["prompts"] = options.prompts and design.place(options.prompts).resolve()
    if given.get("persona_model") and not (options.persona_server or options.server):
        given["persona_model"] = design.model_name(given["persona_model"])
    # A setting that a recipe does not use must not make its cell a new one.
    unused = [name for name, part in NEEDS_PART.items() if not has_part(more.get("recipe", ""), part)]
    return validated(schema, {name: given[name] for name in given if name not in unused}, "its settings")


def _scored_posts(parts: list[tuple[Read, Cell | None]], sample: int) -> int:
    """About how many posts an audit of these events gives to a neural model."""
    sizes: Counter[str | None] = Counter()
    for read, generated in parts:
        sizes[None] += read.tables["observed"].height
        if generated:
            sizes["generated"] += generated.task["brief"]["n_posts"]
        else:
            sizes.update(dict(read.tables["synthetic"]["source"].value_counts().rows()))
    return sum(min(size, sample) for size in sizes.values())


@dataclass
class CellPlan:
    design: StudyDesign
    store: Cells
    revisions: Revisions
    splits_scoring: bool
    events: list[ReadEvent] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)  # each after those that it needs
    reads: list[Read] = field(default_factory=list)
    messages: dict[str, int] = field(default_factory=dict)  # by simulated event
    splits: dict[str, Split] = field(default_factory=dict)  # likewise
    notes: list[str] = field(default_factory=list)

    @cached_property
    def audit_settings(self) -> AuditSettings:
        """Once the events are read."""
        return with_encoder(self.design.audit_settings, self.events)

    @cached_property
    def _begun_earlier(self) -> dict[str, list[str]]:
        """The events that an earlier release began to simulate here, with their splits."""
        splits = {task["settings"]["split"] for task in self.store.finished_tasks("simulate")}
        return begun_earlier(
            Store(self.store.work), [event.name for event in self.design.study.event], splits
        )

    def remember_splits(self) -> None:
        remember_begun(Store(self.store.work), self._begun_earlier)

    def make(self) -> None:
        design = self.design
        with about(design, "[audit]"):
            settings = design.audit_settings
            checked(settings if self.revisions.download else replace(settings, models=False))
            if settings.against and (len(self._publics) < 2 or not find(settings.against, self._publics)):
                raise InputError(
                    "--against must name one of two or more publics, and there are: "
                    f"{listing(self._publics) or 'none'}. "
                    "Simulated users are compared from each recipe to the next, in the table `steps`."
                )
        writers = list(design.writers())
        for event in design.study.event:
            with about(design, f"event {event.name!r}"):
                self.events.append(read_event(design, event, begun=self._begun_earlier.get(event.name, ())))
                self._check_event(self.events[-1], writers)
        if files := [event.sides for event in self.events if event.sides]:
            self._audit_public(CellPlace(), [(read, None) for read in files])
        for writer in writers:
            with about(design, f"model {writer.label!r}"):
                self._generate(writer)
                simulated = (read for read in self.events if read.event.name in self.messages)
                for read, recipe in product(simulated, writer.options.recipes):
                    self.cells += self._users(read, writer, recipe)
            if not any(cell.place.model == writer.label for cell in self.cells):
                raise InputError(
                    f"In {design.path}, the model {writer.label!r} has nothing to do. It needs an event "
                    "with a `brief`, or `recipes` and an event whose replies have authors and parents. "
                    + " ".join(self.notes)
                )
            if not self.messages and writer.options.model_fields_set & {"recipes", "selections"}:
                self.notes.append(
                    f"The recipes and selections of {writer.label!r} have no effect: no users are simulated."
                )
        self._rank_publics()

    def _check_event(self, event: ReadEvent, writers: list[Writer]) -> None:
        name = event.event.name
        if event.sides:
            tables, origin = event.sides.tables, f"the event {name!r}"
            align(tables["observed"], tables["synthetic"], origins=(origin, origin), seed=0)
        if event.brief and not writers:
            self.notes.append(f"The brief of {name!r} has no effect, since the study has no model.")
        if event.brief or not event.real:
            return
        if not any(writer.options.recipes for writer in writers):
            if not event.sides:
                raise InputError("It has nothing to compare with. Give it a `brief`, or a model `recipes`.")
            return
        study = self.design.study
        given = study.simulation.model_dump(include=set(Splitting.model_fields))
        try:
            settings = SimulateSettings(model="any", seed=study.seed, protocol=study.protocol, **given)
            was_random = "random" in self._begun_earlier.get(name, ())
            chosen = choose_split(event.real.tables["observed"], settings, was_random=was_random)
        except InputError as error:
            if not event.sides:
                raise
            self.notes.append(f"No model simulates the users of {name!r}. {error}")
            return
        self.messages[name], self.splits[name] = len(chosen.split.messages), chosen.how
        self.notes.append(f"{name}: {in_keys(' '.join(chosen.describe()))}")
        self.reads.append(event.real)
        if filters := [option for option in ("lexicon", "language") if getattr(event.options, option)]:
            self.notes.append(
                f"In {name!r}, `{filters[0]}` chose among the real replies and not among the simulated ones, "
                "which a detector may notice."
            )

    def _auditing(self, settings: AuditSettings) -> dict[str, Any]:
        """What every audit is told. Its inputs are known by their content."""
        files = [
            path
            for each in vars(settings).values()
            if isinstance(each, tuple)
            for path in each
            if isinstance(path, Path)
        ]
        if missing := [path for path in files if not path.is_file()]:
            raise InputError(f"{self.design.path}, [audit]: there is no file {missing[0]}. Check its name.")
        hidden = sorted({name for read in self.events for name in read.options.excluded_names})
        return {
            "settings": json.loads(json.dumps(vars(settings), default=str)),
            "reading": self.design.shared_reading | {"exclude_author": hidden},
            "digests": list(map(file_digest, files)),
            "revisions": self.revisions.of_auditing(settings),
        }

    @cached_property
    def _publics(self) -> list[str]:
        files = [name for event in self.design.study.event for name in event.synthetic]
        has_briefs = any(event.brief for event in self.design.study.event)
        return list(dict.fromkeys([*files, *(each.label for each in self.design.writers() if has_briefs)]))

    def _writing(
        self, kind: Any, place: CellPlace, settings: ModelSettings, writer: Writer, **task: Any
    ) -> Cell:
        return Cell(
            kind,
            lasting_key(kind, self.revisions.of_writing(settings), task),
            place,
            task | {"settings": settings.model_dump(mode="json")},
            resources=writer.options.slurm,
            obstacle=self.revisions.obstacle(local_models(settings)),
        )

    def _generate(self, writer: Writer) -> None:
        parts: list[tuple[Read, Cell | None]] = []
        for event in self.events:
            if event.brief and event.real:
                if any(writer.label in other.event.synthetic for other in self.events):
                    raise InputError("A source of files has the same name. Give the model a `label`.")
                place = CellPlace(writer.label, event.event.name, writer.label)
                filters = {k: v for k, v in event.options.stated().items() if k in ("lexicon", "language")}
                brief = event.brief.model_dump(mode="json")
                for seed in dict.fromkeys(writer.options.seeds or [self.design.study.seed]):
                    settings = settings_for(GenerateSettings, self.design, writer, seed=seed)
                    cell = self._writing("generate", place, settings, writer, brief=brief, filters=filters)
                    if not (cell.obstacle or self.store.is_done(cell.key)):
                        PublicSimulation(event.brief, settings)
                    parts.append((event.real, cell))
                    self.cells.append(cell)
            elif writer.options.seeds:
                self.notes.append(f"`seeds` was not used for {event.event.name}, which has no brief.")
        if parts:
            self._audit_public(CellPlace(writer.label, model=writer.label), parts)

    def _rank_publics(self) -> None:
        """Each model's public is audited apart, so a ranking at equal training sizes needs one more audit."""
        audits = [cell for cell in self.cells if cell.kind == "audit" and not cell.place.selection]
        if len(audits) < 2:
            return
        settings = replace(
            self.audit_settings, margins={}, focus=(), group=None, yardstick=(), keep_scores=False
        )
        if not settings.against:  # which compares every measure
            settings = replace(
                settings, classifiers=(), models=settings.models and settings.detector != QUICK
            )
        task = self._auditing(settings) | {"parts": [part for cell in audits for part in cell.task["parts"]]}
        needs = tuple(cell.key for cell in self.cells if cell.kind == "generate")
        resources = self.design.audit_resources
        self.cells.append(Cell("rank", cell_key("rank", task), CellPlace(), task, needs, resources))

    def _audit_public(self, place: CellPlace, parts: list[tuple[Read, Cell | None]]) -> None:
        """One audit over all of a source's events, so that they are pooled with equal weight."""
        self.reads += [read for read, _ in parts]
        settings = self.audit_settings
        if place.model or len(self._publics) > len(
            {name for read in self.events for name in read.event.synthetic}
        ):
            settings = replace(settings, against=None)  # the audit of all publics together compares them
        keys = [[read.cell.key, cell and cell.key, place.source] for read, cell in parts]
        task = self._auditing(settings) | {"parts": keys}
        key = cell_key("audit", task)
        needs = tuple(cell.key for _, cell in parts if cell)
        jobs = math.ceil(_scored_posts(parts, settings.sample) / self.design.study.audit.posts_per_job)
        resources, shares = self.design.audit_resources, []
        if self.splits_scoring and jobs > 1 and audit_models(settings) and not self.store.is_done(key):
            for job in range(jobs):
                share = {"share": [job, None, jobs]}
                shares.append(
                    Cell("score", cell_key("score", key, share), place, task | share, needs, resources)
                )
        self.cells += [
            *shares,
            Cell("audit", key, place, task, (*needs, *(s.key for s in shares)), resources),
        ]

    def _users(self, event: ReadEvent, writer: Writer, recipe: str) -> Iterator[Cell]:
        assert event.real
        design, audit = self.design, self.audit_settings
        settings = settings_for(
            SimulateSettings,
            design,
            writer,
            recipe=recipe,
            platform=event.event.platform,
            split=self.splits[event.event.name],
        )
        place = CellPlace(f"{writer.label} {recipe}", event.event.name, writer.label, recipe)
        # Only a user's own templates read the authors' attributes, so only then do they make a new cell.
        attributes = event.attributes if settings.prompts else None
        known: dict[str, Any] = (
            {} if attributes is None else {"attributes": attributes.to_dict(as_series=False)}
        )
        if settings.uses(FITTED):  # it writes otherwise without this model, as it did before release 0.3.0
            known["heeding"] = self.revisions.of(heeding_model(self.design.audit_settings, [event]))
        simulation = self._writing("simulate", place, settings, writer, posts=event.real.origin, **known)
        simulation = replace(simulation, task=simulation.task | {"posts": event.real.cell.key})
        if not (simulation.obstacle or self.store.is_done(simulation.key)):
            warn_of_other_hosts(settings)
            check_prompting(settings, attributes)
        yield simulation
        for method in writer.options.selections:
            rule = SelectionSettings(method, None, audit.seed, audit.models, audit.device, audit.protocol)
            own = replace(place, source=f"{place.source} {method}", selection=method)
            embeds = check_selection(rule).embeds != "never" and audit.models
            task: dict[str, Any] = {"simulation": simulation.key, "settings": asdict(rule)}
            key = cell_key("select", task, embeds and self.revisions.of(EMBEDDING_MODEL))
            yield Cell("select", key, own, task, (simulation.key,), design.audit_resources)
            task = {"simulation": simulation.key, "selection": key, "source": own.source, "event": own.event}
            task |= self._auditing(replace(audit, against=None)) | {"posts": event.real.cell.key}
            yield Cell("audit", cell_key("audit", task), own, task, (key,), design.audit_resources)
