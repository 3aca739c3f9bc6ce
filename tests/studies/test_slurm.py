"""What the command does when SLURM loses or holds a task. A scripted queue injects each fault."""

import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import pytest

import ringtrue
from ringtrue.studies import slurm, work
from ringtrue.studies.cells import Cell, CellPlace, Cells
from ringtrue.studies.design import Resources
from ringtrue.studies.schedule import Schedule
from ringtrue.studies.squeue import Status

DONE = "done"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Each argument is one job's course: what squeue says at each look, which are 400 seconds apart."""
    store, cell = Cells(tmp_path), Cell("simulate", "simulate-1", CellPlace(event="forum"))
    cluster = SimpleNamespace(now=0.0, jobs=[], commands=[], others="")

    def sleep(seconds):
        cluster.now += 400
        assert cluster.now < 100_000, "it waits for ever"

    def submit(executor, function, works, batches, outcomes):
        (tmp_path / "slurm").mkdir(exist_ok=True)
        cluster.jobs.append((list(cluster.courses[len(cluster.jobs)]), outcomes[0]))
        return [SimpleNamespace(job_id=f"{len(cluster.jobs)}_0", paths=SimpleNamespace(stderr="log.err"))]

    def command(words, **options):
        cluster.commands.append(words)
        if words[0] != "squeue" or any(word.startswith("--user") for word in words):
            return SimpleNamespace(stdout=cluster.others)
        course, outcome = cluster.jobs[-1]
        said = course.pop(0) if len(course) > 1 else course[0]
        if isinstance(said, Exception):
            raise said
        if said == DONE:
            with store.making(cell):
                pass
        if said.endswith("+"):  # it has stored some work
            slurm._progress_mark(outcome).touch()
        # As for a job in a hidden partition.
        shown = "|" in said and "--all" in words
        return SimpleNamespace(stdout=f"{len(cluster.jobs)}_0|{said.rstrip('+')}\n" if shown else "")

    monkeypatch.setattr(slurm, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: cluster.now))
    monkeypatch.setattr("submitit.SlurmExecutor.affinity", lambda executor: 2)
    monkeypatch.setattr("submitit.SlurmExecutor.map_array", submit)
    monkeypatch.setattr(subprocess, "run", command)

    def run(*courses, others=""):
        cluster.courses, cluster.others, schedule = courses, others, Schedule(store, [cell])
        slurm.Cluster(schedule).run()
        assert len(cluster.jobs) == len(courses)
        return schedule.failures.get(cell.key)

    run.commands = cluster.commands
    return run


def test_work_that_advances_gets_as_many_jobs_as_it_needs(run, capsys):
    assert run(*[["RUNNING|None+", "TIMEOUT|TimeLimit"]] * 5, ["RUNNING|None"] * 4 + [DONE]) is None
    assert capsys.readouterr().err.count("reached its time limit. Its finished work is kept") == 5


@pytest.mark.parametrize(
    ("course", "message"),
    [
        (["TIMEOUT|TimeLimit", ""], "reached its time limit. See log.err, and raise `slurm.minutes`"),
        (["OUT_OF_MEMORY|OutOfMemory"], "raise `slurm.memory_gb`"),
        (["RUNNING|None+", "CANCELLED|None"], "was cancelled"),
        (["RUNNING|None", ""], "ended without a result"),
        (["RUNNING|None"], "outran its time limit"),
        (["PENDING|launch failed requeued held"], "could not start"),
    ],
)
def test_three_jobs_that_get_nowhere_fail_the_cell(run, course, message):
    assert message in run(course, course, course)


@pytest.mark.parametrize(
    "reason",
    [
        "QOSMaxWallDurationPerJobLimit",
        "AssocMaxGRESPerJob",
        "QOSMaxMemoryPerNode",
        "QOSMinGRES",
        "QOSNotAllowed",
        "PartitionTimeLimit",
        "QOSMaxGRESPerUser",
    ],
)
def test_a_request_that_can_never_be_met_fails_without_a_second_job(run, reason):
    assert f"can never start ({reason})" in run([f"PENDING|{reason}"], others="7|PENDING|Priority\n")
    assert ["scancel", "1_0"] in run.commands


@pytest.mark.parametrize(
    ("reason", "warnings"),
    [
        ("Priority", 0),
        ("QOSMaxGRESPerUser", 0),
        ("QOSMaxJobsPerUserLimit", 0),
        ("AssocGrpGRES", 1),
        ("PartitionNodeLimit", 1),
    ],
)
def test_a_limit_that_may_lift_is_waited_for(run, capsys, reason, warnings):
    assert run([f"PENDING|{reason}"] * 60 + [DONE], others="7|RUNNING|None\n") is None
    assert capsys.readouterr().err.count(f"minutes ({reason})") == warnings


def test_a_silent_controller_is_waited_for_and_then_given_up(run):
    silence = subprocess.CalledProcessError(1, "squeue")
    with pytest.raises(ringtrue.ExternalError, match="squeue has not answered"):
        run([silence, "RUNNING|None", silence])
    assert [words[0] for words in run.commands] == ["squeue"] * 5 + ["scancel"]


def test_a_limit_on_queued_jobs_is_kept_to(run, tmp_path, monkeypatch):
    import submitit

    store, queued, sizes = Cells(tmp_path), [], []

    def submit(executor, function, works, batches, outcomes):
        if len(queued) + len(batches) > 5:
            raise submitit.core.utils.FailedJobError("sbatch: error: QOSMaxSubmitJobPerUserLimit")
        queued.extend(cell for (cell,) in batches)
        sizes.append(len(queued))
        return [SimpleNamespace(job_id=cell.key, paths=SimpleNamespace(stderr="")) for (cell,) in batches]

    def finish_one(name):
        with store.making(queued.pop(0)):
            return {cell.key: Status("PENDING", "Priority") for cell in queued}

    monkeypatch.setattr("submitit.SlurmExecutor.map_array", submit)
    monkeypatch.setattr("ringtrue.studies.squeue.tasks_named", finish_one)
    schedule = Schedule(store, [Cell("audit", f"audit-{number}", CellPlace()) for number in range(20)])
    slurm.Cluster(schedule).run()
    assert all(store.is_done(cell.key) for cell in schedule.cells) and max(sizes) == 5


def test_cells_that_share_a_job_do_not_share_a_failure(run, tmp_path, monkeypatch):
    class TimeIsUp(BaseException):
        pass

    def audit(store, task, folder):
        if task["name"] == "endless":
            raise TimeIsUp
        if task["name"] == "wrong":
            raise ringtrue.InputError("It is wrong.")

    def submit(executor, function, works, batches, outcomes):
        for arguments in zip(works, batches, outcomes, strict=True):
            jobs.append([cell.key for cell in arguments[1]])
            with suppress(TimeIsUp):
                function(*arguments)
        return [SimpleNamespace(job_id="1", paths=SimpleNamespace(stderr="log.err"))] * len(batches)

    monkeypatch.setitem(work._WORK, "audit", audit)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("submitit.SlurmExecutor.map_array", submit)
    monkeypatch.setattr("ringtrue.studies.squeue.tasks_named", lambda _: {"1": Status("TIMEOUT", "")})
    jobs, names = [], ["a", "wrong", "endless", "b", "c"]
    cells = [
        Cell("audit", name, CellPlace(), {"name": name}, (), Resources(cells_per_job=4)) for name in names
    ]
    schedule = Schedule(Cells(tmp_path), cells)
    slurm.Cluster(schedule).run()
    assert jobs == [names[:4], ["c"], *[["endless", "b"]] * 3, ["b"]]
    assert [name for name in names if schedule.store.is_done(name)] == ["a", "b", "c"]
    assert schedule.failures.keys() == {"wrong", "endless"} and schedule.failures["wrong"] == "It is wrong."
    assert "reached its time limit" in schedule.failures["endless"]


TASK = """
import os, signal, sys
from pathlib import Path
from ringtrue.simulation.store import Store
from ringtrue.studies import slurm, work
from ringtrue.studies.cells import Cell, CellPlace

def interrupted(store, task, folder):
    os.kill(os.getpid(), signal.SIGUSR2)
    Store(store.work).put("messages", "first", {})
    os.kill(os.getpid(), signal.SIGTERM)

# As submitit sets them.
signal.signal(signal.SIGUSR2, lambda *_: 1 / 0)
signal.signal(signal.SIGTERM, lambda *_: None)
work._WORK["simulate"] = interrupted
slurm._run_task(Path(sys.argv[1]), [Cell("simulate", "key", CellPlace())], Path(sys.argv[1], "outcome.json"))
"""


def test_the_time_limit_is_no_failure_of_the_cell(tmp_path):
    assert subprocess.run([sys.executable, "-c", TASK, tmp_path]).returncode == -signal.SIGTERM
    assert [path.name for path in tmp_path.glob("outcome.*")] == ["outcome.advanced"]


def test_a_server_on_each_tasks_own_node_is_pointed_out(replies, server, tmp_path, capsys):
    replies.write_csv(tmp_path / "replies.csv")
    study = tmp_path / "study.toml"
    text = (
        f'event = {{ name = "a", observed = "replies.csv" }}\n[model]\nname = "m"\nserver = "{server.url}"\n'
    )
    for more, on_slurm, warned in (
        ("", True, True),
        ("", False, False),
        ('slurm.setup = "serve &"', True, False),
    ):
        study.write_text(text + more)
        ringtrue.study(study, out=tmp_path / "out", slurm=on_slurm, dry_run=True, no_models=True, quiet=True)
        assert ("each task's own node" in capsys.readouterr().err) == warned
