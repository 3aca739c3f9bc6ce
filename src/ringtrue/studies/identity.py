"""What a cell's output depends on, apart from its posts: settings, model revisions and templates."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.files import file_digest
from ringtrue.core.settings import EMBEDDING_MODEL, MULTILINGUAL_MODEL, QUICK, AuditSettings
from ringtrue.measures.classifier import parse_classifiers
from ringtrue.measures.embedding import locate_embedding
from ringtrue.measures.measuring import MINORITY
from ringtrue.models.files import ModelFiles, is_here, locate
from ringtrue.posts.text.language import ENGLISH, detect
from ringtrue.posts.text.prepare import prepare
from ringtrue.simulation.persona import persona_settings
from ringtrue.simulation.settings import NO_EFFECT, ModelSettings, SimulateSettings
from ringtrue.studies.events import ReadEvent

_SURVEYED = 2000  # posts of each file


def local_models(settings: ModelSettings) -> list[str]:
    """Those that a run with these settings loads."""
    users = [settings]
    if isinstance(settings, SimulateSettings) and settings.uses("persona"):
        users.append(persona_settings(settings))
    return list(dict.fromkeys(each.model for each in users if not each.server))


def audit_models(settings: AuditSettings) -> list[str]:
    encoder = [] if settings.detector == QUICK else [settings.detector]
    names = [
        settings.encoder or EMBEDDING_MODEL,
        *(classifier.model for classifier in parse_classifiers(settings.classifiers)),
    ]
    return [*names, *encoder] if settings.models else []


def with_encoder(settings: AuditSettings, events: Iterable[ReadEvent]) -> AuditSettings:
    """One encoder for all of a study's audits, so that their cosines can be compared."""
    if settings.encoder or not settings.models:
        return settings
    reads = (read for event in events for read in (event.sides, event.real) if read)
    texts = (table["text"] for read in reads for table in read.tables.values())
    samples = (prepare(text.sample(min(len(text), _SURVEYED), seed=0))["prepared"] for text in texts)
    shares = (detect(sample, given=settings.written_in).shares.get(ENGLISH, 0) for sample in samples)
    return (
        settings if min(shares, default=1) > 1 - MINORITY else replace(settings, encoder=MULTILINGUAL_MODEL)
    )


def heeding_model(settings: AuditSettings, events: Iterable[ReadEvent]) -> str:
    """The encoder that `fitted` needs, whatever the audits use."""
    return with_encoder(replace(settings, encoder=None, models=True), events).encoder or EMBEDDING_MODEL


def locate_any(name: str) -> ModelFiles:
    return locate_embedding(name) if name in (EMBEDDING_MODEL, MULTILINGUAL_MODEL) else locate(name)


@dataclass
class Revisions:
    """Asks for each model once. Without `download`, one that is not here yet counts as unavailable."""

    download: bool
    unavailable: dict[str, str] = field(default_factory=dict)  # name -> reason
    _found: dict[str, str] = field(default_factory=dict)

    def of(self, name: str) -> str | None:
        if name not in self._found and name not in self.unavailable:
            try:
                if not (self.download or is_here(name)):
                    raise ModelUnavailableError(f"{name} is not downloaded yet.")
                self._found[name] = locate_any(name).revision
            except ModelUnavailableError as error:
                self.unavailable[name] = str(error)
        return self._found.get(name)

    def obstacle(self, names: list[str]) -> str | None:
        return next((self.unavailable[name] for name in names if self.of(name) is None), None)

    def of_writing(self, settings: ModelSettings) -> dict[str, Any]:
        templates = (
            sorted(settings.prompts.iterdir()) if settings.prompts and settings.prompts.is_dir() else []
        )
        return {
            "settings": settings.model_dump(mode="json", exclude={*NO_EFFECT, "prompts"}),
            "revisions": list(map(self.of, local_models(settings))),
            "templates": {path.name: file_digest(path) for path in templates if path.is_file()},
        }

    def of_auditing(self, settings: AuditSettings) -> list[str | None]:
        """A model that could not be had, and now can, makes the audit a new one."""
        return list(map(self.of, audit_models(settings)))
