"""The `study` verb: one file, one command, one report."""

import os
from collections import Counter
from collections.abc import Iterator

from ringtrue.comparison.tables import STUDY_TABLES
from ringtrue.core import options as option
from ringtrue.core.files import expanded
from ringtrue.core.folders import Folder
from ringtrue.core.options import ProtocolName, with_help
from ringtrue.core.progress import note, quietly, warn
from ringtrue.core.record import STUDY_FILE
from ringtrue.report.study.page import write_study
from ringtrue.simulation.engines.spending import Size, total
from ringtrue.simulation.public import Brief
from ringtrue.simulation.settings import GenerateSettings, SimulateSettings
from ringtrue.studies.cells import Cell, Cells
from ringtrue.studies.collect import collect
from ringtrue.studies.design import read_design
from ringtrue.studies.identity import Revisions
from ringtrue.studies.plan import CellPlan
from ringtrue.studies.schedule import Schedule, run_here
from ringtrue.studies.sharing import work_folder
from ringtrue.studies.slurm import Cluster, check_slurm, local_servers
from ringtrue.workflows.generate import plan_generation
from ringtrue.workflows.results import StudyPlan, StudyResult, file_names, saving
from ringtrue.workflows.simulate import plan_simulation
from ringtrue.workflows.simulation_results import WORK


@with_help(option.STUDY)
def study(
    file: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] = option.STUDY_OUT.default,
    slurm: bool = False,
    dry_run: bool = False,
    latex: bool = False,
    protocol: ProtocolName | None = None,
    no_models: bool = False,
    seed: int | None = None,
    device: str | None = None,
    quiet: bool = False,
) -> StudyResult | StudyPlan:
    """Run the study that a TOML file describes, and write its report and tables to `out`.

    Finished cells are kept, so the same call resumes and a new model computes only its own. A cell that
    fails stops no other: it is in the result's `cells`, and the next call tries it again.
    """
    flags = {"protocol": protocol, "no_models": no_models, "seed": seed, "device": device}
    design, folder = read_design(expanded(file), flags), Folder(expanded(out), STUDY_FILE)
    if not dry_run:
        given = (
            paths for event in design.study.event for paths in (event.observed, *event.synthetic.values())
        )
        folder.claim(
            [*file_names(STUDY_TABLES), f"{WORK}/.ours"],
            [design.place(path) for paths in given for path in paths],
        )
        if slurm:
            check_slurm()
    with quietly(quiet):
        work = work_folder(folder.path, is_shared=design.study.audit.no_examples, moves=not dry_run)
        plan = CellPlan(design, Cells(work), Revisions(download=not dry_run), splits_scoring=slurm)
        plan.make()
        unfinished = [cell for cell in plan.cells if not plan.store.is_done(cell.key)]
        for url in local_servers(unfinished) if slurm else ():
            warn(
                f"Warning: under --slurm, {url} is each task's own node. Unless the server runs there, name "
                "the host that it runs on, or start it in `slurm.setup`."
            )
        if dry_run:
            keys = {cell.key for cell in plan.cells}
            lines = *_describe(plan), *_on_servers(plan, unfinished)
            return StudyPlan("\n".join(lines), len(keys), sum(not plan.store.is_whole(key) for key in keys))
        for cell in (*(read.cell for read in plan.reads), *plan.cells):
            plan.store.discard_damaged(cell)
        note("\n".join(_describe(plan)))
        _store_posts(plan)
        plan.remember_splits()
        schedule = Schedule(plan.store, plan.cells)
        if slurm:
            Cluster(schedule).run()
        else:
            run_here(schedule)
        results = collect(plan, schedule)
        with saving(folder, results) as stage:
            write_study(results, stage, latex=latex)
    return StudyResult(results)


def _store_posts(plan: CellPlan) -> None:
    for read in plan.reads:
        with plan.store.making(read.cell) as folder:
            if folder:
                for name, table in read.tables.items():
                    table.write_parquet(folder / f"{name}.parquet")
    for event in plan.events:
        for read in filter(None, (event.sides, event.real)):
            read.tables.clear()  # cells read them from the disk, so the memory is theirs


def _on_servers(plan: CellPlan, cells: list[Cell]) -> Iterator[str]:
    """What each served model will be asked for, since a service charges for it."""
    posts = {read.cell.key: read.tables["observed"] for read in plan.reads}
    sizes: dict[str | None, list[Size]] = {}
    for cell in {cell.key: cell for cell in cells}.values():
        settings = cell.task.get("settings", {})
        if cell.obstacle or not (settings.get("server") or settings.get("persona_server")):
            continue
        if cell.kind == "generate":
            run = plan_generation(Brief(**cell.task["brief"]), GenerateSettings(**settings))
        else:
            run = plan_simulation(posts[cell.task["posts"]], SimulateSettings(**settings))
        size = Size(run.max_requests, run.max_prompt_tokens, run.max_completion_tokens)
        sizes.setdefault(cell.place.model, []).append(size)
    for model, own in sizes.items():
        yield f"{model}, on a server, with redrawing: at most {total(own)}."


def _describe(plan: CellPlan) -> Iterator[str]:
    cells = list({cell.key: cell for cell in plan.cells}.values())
    waiting = [cell for cell in cells if not plan.store.is_whole(cell.key)]
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(cell.kind for cell in waiting).items())
    yield f"Cells: {len(cells):,}. Finished: {len(cells) - len(waiting):,}. To run: {kinds or 'none'}."
    for event, messages in plan.messages.items():
        own = [cell for cell in waiting if cell.kind == "simulate" and cell.place.event == event]
        if candidates := sum(messages * cell.task["settings"]["n_candidates"] for cell in own):
            yield f"{event}: {messages:,} messages, and up to {candidates:,} candidates to write."
    if posts := sum(cell.task["brief"]["n_posts"] for cell in waiting if cell.kind == "generate"):
        yield f"From briefs: up to {posts:,} posts to write."
    yield from plan.notes
    yield from plan.revisions.unavailable.values()
