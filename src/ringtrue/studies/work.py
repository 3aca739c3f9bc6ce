"""The work of each kind of cell. It reads finished cells, and fills its own folder."""

import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ringtrue.comparison.case import Audit
from ringtrue.comparison.corpus.alignment import align
from ringtrue.comparison.detectors.trials import answers
from ringtrue.comparison.runner import measured
from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import write_record
from ringtrue.core.folders import Folder
from ringtrue.core.options import options_of
from ringtrue.core.progress import warn
from ringtrue.core.record import AUDIT_FILE
from ringtrue.core.seeds import content_key
from ringtrue.core.settings import AuditSettings
from ringtrue.core.table_files import write_posts
from ringtrue.measures.own import OwnMeasures
from ringtrue.posts.joining.parts import read_part
from ringtrue.posts.joining.sides import Sides
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.request import Request
from ringtrue.posts.text.prepare import prepare
from ringtrue.selection.method import SelectionSettings
from ringtrue.selection.methods import method_named
from ringtrue.selection.selecting import select_posts
from ringtrue.simulation.public import Brief
from ringtrue.simulation.settings import GenerateSettings, SimulateSettings
from ringtrue.studies.cells import Cell, Cells
from ringtrue.studies.design import in_keys
from ringtrue.studies.sides import Task, sides_of, stored_inputs, stored_posts, stored_table
from ringtrue.workflows.audit import audit_sides
from ringtrue.workflows.generate import run_generation
from ringtrue.workflows.results import saving
from ringtrue.workflows.simulate import run_simulation


def run_cell(store: Cells, cell: Cell) -> str | None:
    """Returns why the cell failed, if it did."""
    try:
        with store.making(cell) as folder:
            if folder:
                _WORK[cell.kind](store, cell.task, folder)
    except (InputError, ExternalError) as error:
        return in_keys(str(error))
    except Exception as error:  # whatever went wrong in one cell, the others go on
        warn(traceback.format_exc())
        return f"{type(error).__name__}: {error}"
    return None


def _simulate(store: Cells, task: Task, folder: Path) -> None:
    posts, settings = stored_table(store, task["posts"], "observed"), SimulateSettings(**task["settings"])
    known = task.get("attributes")
    attributes = (
        pl.DataFrame(known, schema=dict.fromkeys(known, pl.String)).select("author", pl.exclude("author"))
        if known
        else None
    )
    run_simulation(
        posts,
        settings,
        folder,
        attributes=attributes,
        work=store.work,
        inputs=stored_inputs(store, task["posts"]),
    )


def _generate(store: Cells, task: Task, folder: Path) -> None:
    result = run_generation(
        Brief(**task["brief"]), GenerateSettings(**task["settings"]), folder, work=store.work
    )
    # What chose the real posts must choose these too, or it becomes a tell.
    # It may leave none. The audit then goes on without this event, and says so.
    part = read_part(result.posts, "posts", "posts", Request(ReadOptions.of(task["filters"])))
    write_posts(part.posts, folder / "kept.csv")
    write_record(folder / "kept.json", {"input": part.record})


def _select(store: Cells, task: Task, folder: Path) -> None:
    settings, simulation = SelectionSettings(**task["settings"]), task["simulation"]
    sees_answers = method_named(settings.method).sees_answers(settings.protocol)
    reference = stored_posts(store, simulation, "observed" if sees_answers else "reference")
    chosen = select_posts(stored_posts(store, simulation, "candidates"), reference, settings)
    write_posts(chosen, folder / "chosen.csv")


def _settings(task: Task) -> AuditSettings:
    given = {name: tuple(each) if isinstance(each, list) else each for name, each in task["settings"].items()}
    files = (
        name for name, each in options_of(AuditSettings).items() if each.kind == list[Path] and given[name]
    )
    settings: dict[str, Any] = given | {name: tuple(map(Path, given[name])) for name in files}
    return AuditSettings(**settings)


def _score(store: Cells, task: Task, folder: Path) -> None:
    sides, settings = sides_of(store, task), _settings(task)
    aligned = align(sides.observed, sides.synthetic, origins=("the study", "the study"), seed=settings.seed)
    # It leaves its share of the neural scores in the cache, where the audit finds them.
    measured(aligned, replace(settings, focus=(), margins={}), OwnMeasures(), slice(*task["share"]))


def _audit(store: Cells, task: Task, folder: Path) -> None:
    sides, settings = sides_of(store, task), _settings(task)
    reading = ReadOptions.of(task["reading"], settings.protocol)
    models = [task["source"]] if "simulation" in task else [source for *_, source in task["parts"]]
    typed = [*models, *sides.observed["event"].unique()]
    results, cases = audit_sides(sides, settings, reading, OwnMeasures.of(settings, reading.encoding), typed)
    results.record["reading"] = {}  # each event has its own
    with saving(Folder(folder, AUDIT_FILE), results):
        pass  # a cell needs no report
    if "simulation" in task:
        _messages(sides, cases[0].audit).write_parquet(folder / "messages.parquet")
        if not (found := cases[0].detected.headline).trial.obstacle:
            answers(found).write_parquet(folder / "answers.parquet")


def _messages(sides: Sides, audit: Audit) -> pl.DataFrame:
    """Each message's author, parent and thread as codes, its half of the authors, and its reply's cosine."""
    authors = sorted(
        sides.observed["author"].unique(), key=lambda name: content_key(audit.settings.seed, "half", name)
    )
    # Rows and codes as the audit has them, so that placeholders join nothing here either.
    coded = audit.corpus.posts.filter(side=0)
    messages = coded.select(
        "pair",
        author="author_code",
        parent="parent_code",
        thread="thread_code",
        tuning=pl.col("author").is_in(authors[1::2]).fill_null(False),
        real="prepared",
    )
    chosen = sides.synthetic.select("pair", chosen=prepare(sides.synthetic["text"])["prepared"])
    messages = messages.join(chosen, on="pair", maintain_order="left")
    cosines = np.full(len(messages), np.nan)
    if embeddings := audit.corpus.measured.embeddings:
        vectors = embeddings.of([*messages["real"], *messages["chosen"]])
        cosines = np.einsum("ij,ij->i", vectors[: len(messages)], vectors[len(messages) :], dtype=float)
    return messages.drop("real", "chosen").with_columns(
        cosine=pl.Series(cosines.clip(-1, 1), nan_to_null=True)
    )


_WORK: dict[str, Callable[[Cells, Task, Path], None]] = {
    "simulate": _simulate,
    "generate": _generate,
    "select": _select,
    "score": _score,
    "audit": _audit,
    "rank": _audit,
}
