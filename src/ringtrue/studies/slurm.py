"""Running cells as SLURM job arrays.

Without accounting, submitit never notices a killed task. So the disk says what is done, and `squeue` what
is still alive; a task that is in neither was killed.
"""

import os
import secrets
import shutil
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ringtrue.core.errors import ExternalError, InputError
from ringtrue.core.files import read_record, write_record
from ringtrue.core.progress import note, warn
from ringtrue.core.words import counted
from ringtrue.studies.cells import Cell, Cells
from ringtrue.studies.design import Resources
from ringtrue.studies.schedule import Schedule
from ringtrue.studies.work import run_cell

ATTEMPTS = 3
_ARRAY = 1000  # SLURM's default MaxArraySize
_LONGEST_PAUSE = 30  # seconds between two looks at the queue
_DISK_LAG = 30  # seconds in which another node's files may not have shown up yet
_PATIENCE = 900  # seconds for a silent controller, or for a task past its time limit
# Reasons for which a pending task will never start.
_HOPELESS = {
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
    "PartitionConfig",
    "PartitionNodeLimit",
    "PartitionTimeLimit",
    "launch failed requeued held",
}


def check_slurm() -> None:
    if not find_spec("submitit"):
        raise InputError("--slurm needs submitit. Install ringtrue with its `slurm` extra.")
    if not (shutil.which("sbatch") and shutil.which("squeue")):
        raise InputError("--slurm needs sbatch and squeue on the PATH. Run it on the cluster's login node.")


def _run_task(work: Path, cell: Cell, outcome: Path) -> None:
    # Jobs hand their neural scores to each other through the cache, so it must be on the shared disk.
    os.environ.setdefault("RINGTRUE_CACHE", str(work / "cache"))
    if (failure := run_cell(Cells(work), cell)) is not None:
        write_record(outcome, {"failure": failure})


@dataclass
class _Task:
    cell: Cell
    job: str
    outcome: Path
    log: Path
    running_since: float | None = None
    gone_since: float | None = None


class Cluster:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._work = schedule.store.work.resolve()
        self._name = f"ringtrue-{secrets.token_hex(4)}"
        self._tasks: list[_Task] = []
        self._attempts: Counter[str] = Counter()
        self._answered = time.monotonic()

    def run(self) -> None:
        pause, again = 1.0, list[Cell]()
        try:
            while self._schedule.waiting or self._tasks or again:
                if ready := again + self._schedule.take_ready():
                    self._submit(ready)
                    pause = 1.0
                time.sleep(pause if self._tasks else 0)
                pause = min(1.2 * pause, _LONGEST_PAUSE)
                again = self._look()
        except BaseException:
            subprocess.run(["scancel", f"--name={self._name}"], check=False)
            raise

    def _submit(self, cells: list[Cell]) -> None:
        import submitit

        groups: dict[str, list[Cell]] = {}
        for cell in cells:
            groups.setdefault(cell.resources.model_dump_json(), []).append(cell)
        folder = self._work / "slurm"
        for array in (
            g[start : start + _ARRAY] for g in groups.values() for start in range(0, len(g), _ARRAY)
        ):
            self._attempts.update(cell.key for cell in array)
            outcomes = [folder / f"{self._name}.{cell.key}.{self._attempts[cell.key]}.json" for cell in array]
            executor = submitit.SlurmExecutor(folder)
            executor.update_parameters(job_name=self._name, **_parameters(array[0].resources))
            try:
                jobs = executor.map_array(_run_task, [self._work] * len(array), array, outcomes)
            except submitit.core.utils.FailedJobError as error:
                for cell in array:
                    self._schedule.finish(cell, f"SLURM refused the job: {' '.join(str(error).split())}")
                continue
            note(f"Submitted {counted(len(array), 'cell')} as job {jobs[0].job_id.partition('_')[0]}.")
            for cell, job, outcome in zip(array, jobs, outcomes, strict=True):
                self._tasks.append(_Task(cell, job.job_id, outcome, job.paths.stderr))

    def _queue(self) -> dict[str, list[str]] | None:
        """The state and reason of each of our tasks that SLURM still has; None if it does not answer."""
        command = ["squeue", "--noheader", "--array", f"--name={self._name}", "--format=%i|%T|%r"]
        try:
            lines = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
        except subprocess.SubprocessError as error:
            if time.monotonic() - self._answered > _PATIENCE:
                raise ExternalError(
                    f"squeue has not answered for {_PATIENCE // 60} minutes. Finished cells are kept, and "
                    "the same command resumes."
                ) from error
            return None
        self._answered = time.monotonic()
        return {job: rest for job, *rest in (line.split("|") for line in lines.splitlines())}

    def _look(self) -> list[Cell]:
        """Settle the tasks that have ended; returns the cells to try again."""
        queue = self._queue() if self._tasks else {}  # before the disk, or a task could end between the two
        alive, again = [], []
        for task in self._tasks:
            cell, failure = task.cell, None
            if task.outcome.is_file():
                failure = read_record(task.outcome)["failure"]
            elif not self._schedule.store.is_done(cell.key):
                if queue is None or not (cause := _loss(task, *queue.get(task.job, ()))):
                    alive.append(task)
                    continue
                subprocess.run(["scancel", task.job], check=False, capture_output=True)
                if self._attempts[cell.key] < ATTEMPTS:
                    warn(f"Job {task.job} ({cell}) {cause}. Trying again.")
                    again.append(cell)
                    continue
                failure = f"Tried {ATTEMPTS} times; the last job {cause}. See {task.log}, and check `slurm`."
            self._schedule.finish(cell, failure)
        self._tasks = alive
        return again


def _loss(task: _Task, state: str | None = None, reason: str | None = None) -> str | None:
    """How a task without a result was lost; None while it may still give one."""
    now = time.monotonic()
    if state is None:
        task.gone_since = task.gone_since or now
        return "ended without a result" if now - task.gone_since > _DISK_LAG else None
    task.gone_since = None
    if state in ("PENDING", "SUSPENDED"):
        task.running_since = None
        return f"cannot start ({reason})" if reason in _HOPELESS else None
    task.running_since = task.running_since or now
    return (
        "outran its time limit"
        if now - task.running_since > 60 * task.cell.resources.minutes + _PATIENCE
        else None
    )


def _parameters(resources: Resources) -> dict[str, Any]:
    parameters = {
        "time": resources.minutes,
        "cpus_per_task": resources.cpus,
        "mem": f"{resources.memory_gb}G",
        "gres": f"gpu:{resources.gpus}" if resources.gpus else None,
        "partition": resources.partition,
        "account": resources.account,
        "array_parallelism": resources.parallel,
        "setup": resources.setup,
        "additional_parameters": resources.sbatch,
    }
    return {name: value for name, value in parameters.items() if value}
