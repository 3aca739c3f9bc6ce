"""The `download` verb: fetching models ahead of time, for a machine without internet access."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ringtrue.core import options as option
from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import expanded
from ringtrue.core.options import with_help
from ringtrue.core.progress import note, quietly
from ringtrue.core.settings import EMBEDDING_MODEL, AuditSettings
from ringtrue.simulation.settings import FITTED, SimulateSettings
from ringtrue.studies.design import read_design
from ringtrue.studies.events import about, read_event
from ringtrue.studies.identity import audit_models, heeding_model, local_models, locate_any, with_encoder
from ringtrue.studies.plan import settings_for


@with_help(option.DOWNLOAD)
def download(
    study: str | os.PathLike[str] | None = None,
    *,
    model: str | Sequence[str] = (),
    protocol: str | None = None,
    quiet: bool = False,
) -> dict[str, Path]:
    """Fetch the models of a study file or, without one, of an audit; and any further ones named by `model`.

    Returns each model's folder. Afterwards no verb needs the network for them.
    """
    further = [model] if isinstance(model, str | Path) else model
    if study is None:
        names = audit_models(AuditSettings.of({"protocol": protocol}))
    else:
        names = _study_models(expanded(study), protocol)
    with quietly(quiet):
        return _fetch([*names, *map(str, further)])


def _study_models(path: Path, protocol: str | None) -> list[str]:
    design = read_design(path, {"protocol": protocol})
    events, fits = [], any(FITTED in (writer.options.recipes or ()) for writer in design.writers())
    for event in design.study.event if design.audit_settings.models or fits else ():
        try:
            with quietly(True):
                events.append(read_event(design, event))
        except InputError:
            note(f"The posts of {event.name!r} could not be read, so they were taken to be in English.")
    names = audit_models(with_encoder(design.audit_settings, events))
    if fits:
        names += [heeding_model(design.audit_settings, [event]) for event in events] or [EMBEDDING_MODEL]
    for writer in design.writers():
        with about(design, f"model {writer.label!r}"):
            for recipe in writer.options.recipes or ["baseline"]:
                names += local_models(settings_for(SimulateSettings, design, writer, recipe=recipe))
    return names


def _fetch(names: Iterable[str]) -> dict[str, Path]:
    """Fetch every model that can be had, and only then fail for those that cannot."""
    folders: dict[str, Path] = {}
    failures: list[InputError | ExternalError] = []
    for name in dict.fromkeys(names):
        try:
            files = locate_any(name)
        except (InputError, ExternalError) as error:
            failures.append(error)
        else:
            folders[name] = files.path
            note(f"{name} is ready, in {files.path}")
    if failures:
        kind = InputError if any(isinstance(error, InputError) for error in failures) else ExternalError
        total = len(folders) + len(failures)
        raise kind("\n".join([f"Could not fetch {len(failures)} of {total} models.", *map(str, failures)]))
    return folders
