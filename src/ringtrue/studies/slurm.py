"""Running cells as SLURM job arrays.

Without accounting, submitit never notices a killed task. So the disk says what is done, and `squeue` what
is still alive; a task that is in neither was killed.
"""

import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import read_record, write_record
from ringtrue.core.progress import note, warn
from ringtrue.core.words import counted
from ringtrue.simulation.settings import is_this_machine
from ringtrue.simulation.store import marking_progress
from ringtrue.studies import squeue
from ringtrue.studies.cells import Cell, Cells
from ringtrue.studies.design import Resources
from ringtrue.studies.schedule import Schedule
from ringtrue.studies.squeue import ENDINGS, Status
from ringtrue.studies.work import run_cell

ATTEMPTS = 3  # in a row that finish no work
_ARRAY = 1000  # SLURM's default MaxArraySize
_LONGEST_PAUSE = 30  # seconds between two looks at the queue
_DISK_LAG = 30  # seconds in which another node's files may not have shown up yet
_PATIENCE = 900  # seconds for a silent controller, a task past its time limit, or one that a limit holds
_QUEUE_FULL = re.compile("SubmitJob")  # as in QOSMaxSubmitJobPerUserLimit; each task of an array counts
# sbatch refuses any of these beside the option that we would give.
_RIVALS = {"mem": ("mem_per_cpu", "mem_per_gpu"), "cpus_per_task": ("cpus_per_gpu",)}
_OF_THE_SITE = re.compile("SBATCH_|SLURM_(?:CONF|CLUSTERS|JWT)")  # variables that no job sets
_FIXES = {"TIMEOUT": "raise `slurm.minutes`", "OUT_OF_MEMORY": "raise `slurm.memory_gb`"}

_Item = TypeVar("_Item")


def check_slurm() -> None:
    if not find_spec("submitit"):
        raise InputError("--slurm needs submitit. Install ringtrue with its `slurm` extra.")
    if not (shutil.which("sbatch") and shutil.which("squeue")):
        raise InputError("--slurm needs sbatch and squeue on the PATH. Run it on the cluster's login node.")


def local_servers(cells: list[Cell]) -> list[str]:
    """Servers that a task would look for on its own node, where no `setup` can have started them."""
    named = (
        cell.task.get("settings", {}).get(key)
        for cell in cells
        if not cell.resources.setup
        for key in ("server", "persona_server")
    )
    return sorted({url for url in named if url and is_this_machine(url)})


def _run_task(work: Path, cells: list[Cell], outcome: Path) -> None:
    # Jobs hand their neural scores to each other through the cache, so it must be on the shared disk.
    os.environ.setdefault("RINGTRUE_CACHE", str(work / "cache"))
    # At the time limit submitit would raise an error, which passes for the cell's own, and it ignores the
    # request to end. Every write is atomic, so a task may simply work until SLURM ends it.
    signal.signal(signal.SIGUSR2, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with marking_progress(_progress_mark(outcome)):
        for cell in cells:
            note(f"Starting: {cell}.")
            if (failure := run_cell(Cells(work), cell)) is not None:
                write_record(_failure_file(outcome, cell), {"failure": failure})


def _failure_file(outcome: Path, cell: Cell) -> Path:
    return outcome.with_suffix(f".{cell.key}.json")


def _progress_mark(outcome: Path) -> Path:
    return outcome.with_suffix(".advanced")


class _Loss(NamedTuple):
    cause: str
    is_final: bool = False


@dataclass
class _Task:
    cells: list[Cell]  # in the order in which it runs them
    job: str
    outcome: Path  # what its marks are named after
    log: Path
    ending: str = "FAILED"  # until squeue names another
    _phase: object = None
    _since: float = 0.0

    def time_in(self, *phase: object) -> float:
        """For how many seconds the task has been in this phase."""
        if phase != self._phase:
            self._phase, self._since = phase, time.monotonic()
        return time.monotonic() - self._since


class Cluster:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._work = schedule.store.work.resolve()
        self._name = f"ringtrue-{secrets.token_hex(4)}"
        self._tasks: list[_Task] = []
        self._numbers = count(1)
        self._fruitless: Counter[str] = Counter()
        self._most_queued = sys.maxsize  # until SLURM refuses an array for its size
        self._announced: set[str] = set()
        # When squeue last answered, and when a limit for each user could last be blamed on other jobs.
        self._answered = self._busy = time.monotonic()

    def run(self) -> None:
        pause, ready = 1.0, list[Cell]()
        try:
            while self._schedule.waiting or self._tasks or ready:
                ready += self._schedule.take_ready()
                if ready and (room := max(0, self._most_queued - len(self._tasks))):
                    batches = _batches(ready)
                    ready = [
                        cell for batch in self._submit(batches[:room]) + batches[room:] for cell in batch
                    ]
                    pause = 1.0
                time.sleep(pause if self._tasks else 0)
                pause = min(1.2 * pause, _LONGEST_PAUSE)
                ready = self._look() + ready
        except BaseException:
            subprocess.run(["scancel", f"--name={self._name}"], check=False)
            raise

    def _submit(self, batches: list[list[Cell]]) -> list[list[Cell]]:
        """One task for each batch. Returns those that must wait for room in the queue."""
        import submitit

        later: list[list[Cell]] = []
        folder = self._work / "slurm"
        for resources, alike in groupby(batches, lambda batch: batch[0].resources):
            for array in _in_slices(list(alike), _ARRAY):
                outcomes = [folder / f"{self._name}.{next(self._numbers)}.json" for _ in array]
                executor = submitit.SlurmExecutor(folder)
                executor.update_parameters(job_name=self._name, signal_delay_s=0, **_parameters(resources))
                cells = [cell for batch in array for cell in batch]
                try:
                    with _outside_any_job():
                        jobs = executor.map_array(_run_task, [self._work] * len(array), array, outcomes)
                except submitit.core.utils.FailedJobError as error:
                    if _QUEUE_FULL.search(str(error)) and (len(array) > 1 or self._tasks):
                        self._most_queued = len(self._tasks) + len(array) // 2
                        later += array
                        continue
                    for cell in cells:
                        self._schedule.finish(cell, f"SLURM refused the job: {' '.join(str(error).split())}")
                    continue
                note(f"Submitted {counted(len(cells), 'cell')} as job {jobs[0].job_id.partition('_')[0]}.")
                for batch, job, outcome in zip(array, jobs, outcomes, strict=True):
                    self._tasks.append(_Task(batch, job.job_id, outcome, job.paths.stderr))
        return later

    def _queue(self) -> dict[str, Status] | None:
        """Each of our tasks that SLURM still knows; None if it does not answer."""
        try:
            queue = squeue.tasks_named(self._name)
            limited = any(status.waits_for_own_jobs for status in queue.values())
            if not limited or squeue.user_holds_resources():
                self._busy = time.monotonic()
        except subprocess.SubprocessError as error:
            if time.monotonic() - self._answered > _PATIENCE:
                raise ExternalError(
                    f"squeue has not answered for {_PATIENCE // 60} minutes. Finished cells are kept, and "
                    "the same command resumes."
                ) from error
            return None
        self._answered = time.monotonic()
        return queue

    def _look(self) -> list[Cell]:
        """Settle the tasks that have ended; returns the cells to try again."""
        queue = self._queue() if self._tasks else {}  # before the disk, or a task could end between the two
        alive, again = [], []
        for task in self._tasks:
            results = self._results(task)
            if left := [cell for cell in task.cells if cell.key not in results]:
                if queue is None or not (loss := self._loss(task, queue.get(task.job))):
                    # Its finished cells wait too, so that those which need them can fill a task.
                    alive.append(task)
                    continue
                subprocess.run(["scancel", task.job], check=False, capture_output=True)
                results |= self._giving_up(task, left, loss)
            for cell in task.cells:
                if cell.key in results:
                    self._schedule.finish(cell, results[cell.key])
                else:
                    again.append(cell)
        self._tasks = alive
        return again

    def _results(self, task: _Task) -> dict[str, str | None]:
        """For the key of each cell that the task is through with, why it failed, if it did."""
        results: dict[str, str | None] = {}
        for cell in task.cells:
            if (file := _failure_file(task.outcome, cell)).is_file():
                results[cell.key] = read_record(file)["failure"]
            elif self._schedule.store.is_done(cell.key):
                results[cell.key] = None
            else:
                break  # spares a shared disk the looks at cells that have not begun
        return results

    def _loss(self, task: _Task, status: Status | None) -> _Loss | None:
        """How a task without a result was lost; None while it may still give one."""
        if status is not None and status.state in ENDINGS:
            task.ending, status = status.state, None
        waited = task.time_in(status and status.is_running, status and status.reason)
        if status is None:
            return _Loss(ENDINGS[task.ending]) if waited >= _DISK_LAG else None
        if status.is_running:
            overdue = waited > 60 * task.cells[0].resources.minutes + _PATIENCE
            return _Loss("outran its time limit") if overdue else None
        if status.failed_to_launch:
            return _Loss(f"could not start ({status.reason})")
        # A limit that holds although the user runs nothing else is below what one task asks for.
        alone = min(waited, time.monotonic() - self._busy) > _PATIENCE
        if status.can_never_start or (status.waits_for_own_jobs and alone):
            return _Loss(f"can never start ({status.reason})", is_final=True)
        if status.waits_for_others and waited > _PATIENCE and status.reason not in self._announced:
            self._announced.add(status.reason)
            warn(
                f"SLURM has held job {task.job} for {_PATIENCE // 60} minutes ({status.reason}). It goes on "
                "waiting. If that will not lift, stop with Ctrl-C and ask for other resources in `slurm`."
            )
        return None

    def _giving_up(self, task: _Task, left: list[Cell], loss: _Loss) -> dict[str, str]:
        """Why each of these cells fails; one that is not named gets another task."""
        if loss.is_final:
            why = f"Job {task.job} {loss.cause}. In `slurm`, ask for what this partition and account allow."
            return {cell.key: why for cell in left}
        cell = left[0]  # the others had not begun
        # Work that resumes may need any number of tasks, so only those that got nowhere count.
        advanced = len(left) < len(task.cells) or _progress_mark(task.outcome).exists()
        advanced &= task.ending != "CANCELLED"
        self._fruitless[cell.key] = 0 if advanced else self._fruitless[cell.key] + 1
        if self._fruitless[cell.key] < ATTEMPTS:
            plan = "Its finished work is kept, and a new job resumes it" if advanced else "Trying again"
            warn(f"Job {task.job} ({cell}) {loss.cause}. {plan}.")
            return {}
        fix = _FIXES.get(task.ending, "check `slurm`")
        return {cell.key: f"Tried {ATTEMPTS} times; the last job {loss.cause}. See {task.log}, and {fix}."}


def _in_slices(items: list[_Item], size: int) -> list[list[_Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _batches(cells: list[Cell]) -> list[list[Cell]]:
    """The cells of each task. Tasks that ask for the same resources are neighbours."""
    groups: dict[str, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(cell.resources.model_dump_json(), []).append(cell)
    return [
        batch for alike in groups.values() for batch in _in_slices(alike, alike[0].resources.cells_per_job)
    ]


def _parameters(resources: Resources) -> dict[str, Any]:
    given = {name.lstrip("-").replace("-", "_"): value for name, value in resources.sbatch.items()}
    ours = {
        "time": resources.minutes,
        "nodes": 1,
        "cpus_per_task": resources.cpus,
        "mem": f"{resources.memory_gb}G",
        "gres": f"gpu:{resources.gpus}" if resources.gpus else None,
        "partition": resources.partition,
        "account": resources.account,
        "wckey": None,  # or submitit gives its own, which a cluster that checks keys refuses
    }
    for name, rivals in _RIVALS.items():
        if any(given.get(rival) for rival in rivals):
            ours[name] = None
    chosen = ours | {name: None if value is False else value for name, value in given.items()}
    return {name: chosen[name] for name in ours} | {
        "additional_parameters": {
            n: value for n, value in chosen.items() if n not in ours and value is not None
        },
        "array_parallelism": resources.parallel,
        "setup": resources.setup or None,
        # SLURM 22.05 to 23.02 do not pass it on, and the task would get one core.
        "srun_args": [f"--cpus-per-task={chosen['cpus_per_task']}"] if chosen["cpus_per_task"] else [],
    }


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """A job that is submitted from another would inherit its memory, cores and GPUs, and clash with them."""
    from submitit.helpers import clean_env

    kept = {name: value for name, value in os.environ.items() if _OF_THE_SITE.match(name)}
    with clean_env() if "SLURM_JOB_ID" in os.environ else nullcontext():
        os.environ.update(kept)
        yield
