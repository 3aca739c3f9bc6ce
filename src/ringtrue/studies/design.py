"""A study file: its keys, and the settings that they give each model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from ringtrue.core import options as option
from ringtrue.core.errors import InputError
from ringtrue.core.files import expanded, read_toml
from ringtrue.core.options import as_names
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import AUDIT_OPTIONS, AuditSettings
from ringtrue.measures.own import OwnMeasures
from ringtrue.posts.options import READING
from ringtrue.posts.text.language import codes
from ringtrue.selection.methods import NAMES, method_named
from ringtrue.simulation import settings as base
from ringtrue.simulation.settings import Count, Name, Recipe, Strict, validated
from ringtrue.workflows.audit import OF_YARDSTICKS

_Item = TypeVar("_Item")
# `observed = "a.csv"` means what `observed = ["a.csv"]` does.
Several = Annotated[list[_Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Resources(Strict):
    """What one SLURM task asks for."""

    partition: Name | None = None
    account: Name | None = None
    minutes: Count = 240
    cpus: Count = 2
    gpus: int = Field(default=0, ge=0)
    memory_gb: Count = 8
    parallel: Count = 64  # tasks of one array that run at once
    cells_per_job: Count = 1  # that one task runs in turn, so that short cells share its start and its wait
    setup: Several[str] = Field(default_factory=list)  # shell lines, such as `module load cuda`
    # Any of its long options, which win over the above. True is a switch, and false leaves one out.
    sbatch: dict[Name, bool | str | int] = Field(default_factory=dict)


class _AuditJobs(Strict):
    posts_per_job: Count = 20_000  # under SLURM, neural scoring is split into jobs of this size
    slurm: Resources = Resources()


# A list of names may also hold numbers, or be a table of them, as `margin` does.
_KINDS: dict[Any, Any] = {
    list[str]: dict[Name, float] | Several[Name | float],
    list[Path]: Several[Path],
    str: Name | None,
    int: int | None,
}
_AUDIT_KEYS = [each for each in AUDIT_OPTIONS if each.in_study]
_FIELDS: dict[str, Any] = {
    each.name: (_KINDS.get(each.kind, each.kind), [] if each.default == () else each.default)
    for each in _AUDIT_KEYS
}
Auditing: Any = create_model("Auditing", __base__=_AuditJobs, **_FIELDS)


class Writing(base.Prompting, base.Imitating):
    """What `[simulation]` sets for all models, a model for itself, and a variant for itself."""

    recipes: Several[Recipe] = Field(default=[option.RECIPE.default])
    selections: Several[Annotated[str, AfterValidator(lambda name: method_named(name).name)]] = Field(
        default=[NAMES[0]], min_length=1
    )
    verbalized: int | None = None
    seeds: Several[Annotated[int, Field(ge=0)]] = Field(default_factory=list)  # each makes a run of a public
    slurm: Resources = Resources()


class Simulation(Writing, base.Splitting):
    pass


class Model(Writing):
    name: Name
    label: Name | None = None
    variants: dict[Name, Writing] = Field(default_factory=dict)


class Event(Strict):
    model_config = ConfigDict(extra="allow")  # reading options, which the reader checks

    name: Name
    observed: Several[Path] = Field(min_length=1)
    synthetic: dict[Name, Annotated[Several[Path], Field(min_length=1)]] = Field(default_factory=dict)
    author_table: Path | None = None
    reference: Several[Path] = Field(default_factory=list)
    typology: dict[Name, Name] = Field(default_factory=dict)
    platform: Name | None = None
    brief: Name | dict[str, Any] | None = None
    no_header: bool | None = None
    drop_duplicates: bool | None = None


class Study(base.Seeded):
    name: Name
    audit: Auditing = Auditing()
    simulation: Simulation = Simulation()
    slurm: Resources = Resources()
    event: Several[Event] = Field(min_length=1)
    model: Several[Model] = Field(default_factory=list)


@dataclass(frozen=True)
class Writer:
    """A model or one of its variants, with every default filled in."""

    label: str
    name: str
    options: Writing


@dataclass(frozen=True)
class StudyDesign:
    path: Path
    study: Study

    def place(self, path: Path | str) -> Path:
        """A relative path starts at the study file."""
        return self.path.parent / expanded(path)

    def model_name(self, name: str) -> str:
        return str(self.place(name).resolve()) if self.place(name).is_dir() else name

    @cached_property
    def audit_settings(self) -> AuditSettings:
        given = self.study.model_dump(include={"protocol", "seed", "device"})
        for each in _AUDIT_KEYS:
            value = getattr(self.study.audit, each.name)
            given[each.name] = (
                [self.place(path).absolute() for path in value] if each.kind == list[Path] else value
            )
        given |= {name: self.model_name(given[name]) for name in ("detector", "encoder") if given[name]}
        settings = AuditSettings.of(
            given | {"classifier": list(map(self._classifier, as_names(given["classifier"])))}
        )
        if self.study.model and (settings.measure or settings.category):
            raise InputError(
                "`measure` and `category` name columns, which the posts of a [[model]] lack. "
                "Use a `dictionary` or a `classifier`, or give the rated posts as `synthetic` files."
            )
        return replace(settings, written_in=codes(settings.written_in))

    @cached_property
    def shared_reading(self) -> dict[str, Any]:
        """The first event's columns and encoding also serve for the yardsticks and the dictionaries."""
        given = self.study.event[0].model_extra or {}
        return {name: value for name, value in given.items() if name in OF_YARDSTICKS}

    @cached_property
    def own_measures(self) -> OwnMeasures:
        return OwnMeasures.of(self.audit_settings, self.shared_reading.get("encoding"))

    def _classifier(self, spec: str) -> str:
        model = spec.partition("=")[2].rpartition(":")[0]
        return spec.replace(f"={model}:", f"={self.model_name(model.strip())}:") if model.strip() else spec

    @property
    def audit_resources(self) -> Resources:
        return Resources(**_merged(self.study.slurm, self.study.audit.slurm))

    def writers(self) -> Iterator[Writer]:
        for model in self.study.model:
            label = model.label or model.name
            variants = {f"{label} [{name}]": [variant] for name, variant in model.variants.items()}
            for title, changes in ({label: list[Writing]()} | variants).items():
                given = _merged(Writing(slurm=self.study.slurm), self.study.simulation, model, *changes)
                options = Writing(**{key: given[key] for key in given.keys() & Writing.model_fields.keys()})
                yield Writer(title, model.name, options)


def _merged(*layers: BaseModel) -> dict[str, Any]:
    """What the layers set. A later one wins, key by key within a table."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.model_dump(exclude_unset=True).items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return merged


def in_keys(message: str) -> str:
    """Advice that names flags, worded for a study file."""
    tables = Study, Auditing, Simulation, Event
    keys = {
        name: name
        for name in (
            *(key for table in tables for key in table.model_fields),
            *(each.name for each in READING),
        )
    }
    keys |= {name: f"sampling.{name}" for name in base.Sampling.model_fields}
    keys |= {"model": "name", "recipe": "recipes", "method": "selections", "n_posts": "brief.n_posts"}
    by_flag = {option.flag(name): f"`{key}`" for name, key in keys.items() if name != "slurm"}
    message = re.sub(r"--split (random|time|thread|given)\b", r'`split = "\1"`', message)
    return re.sub(r"--[a-z][a-z-]*", lambda match: by_flag.get(match[0], match[0]), message)


def read_design(path: Path, overrides: Mapping[str, Any]) -> StudyDesign:
    """`overrides` are flags, which win over the file unless they are None."""
    values = {"name": path.stem, **read_toml(path)}
    flags = {key: value for key, value in overrides.items() if value is not None}
    if flags.pop("no_models", False) and isinstance(audit := values.get("audit", {}), dict):
        values["audit"] = audit | {"no_models": True}
    design = StudyDesign(path, validated(Study, values | flags, str(path)))
    events = [event.name for event in design.study.event]
    writers = list(design.writers())
    _refuse_repeats(path, "events", [name.casefold() for name in events], "Rename one.")
    _refuse_repeats(path, "models", [writer.label for writer in writers], "Give one a `label`.")
    for writer in writers:
        for kind in ("recipes", "selections"):
            _refuse_repeats(path, f"{kind} of {writer.label}", getattr(writer.options, kind), "Remove one.")
    if POOLED in map(str.casefold, events):
        raise InputError(f"{path} has an event named {POOLED!r}, like the pooled row. Rename it.")
    return design


def _refuse_repeats(path: Path, kind: str, names: list[str], fix: str) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"In {path}, two {kind} are named {repeated[0]!r}. {fix}")
