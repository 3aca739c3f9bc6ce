"""What sbatch is given. The last test needs a SLURM to try it on, which `SLURM_CONF` names."""

import json
import os
import shutil

import pytest

from ringtrue.studies import slurm
from ringtrue.studies.cells import Cell, CellPlace, Cells
from ringtrue.studies.design import Resources
from ringtrue.studies.schedule import Schedule

# Of the job that a study was started in.
INHERITED = {"SLURM_JOB_ID": "99999", "SLURM_MEM_PER_CPU": "3000", "SLURM_CPUS_PER_TASK": "7"}


def run(tmp_path, resources, cells=2):
    cells = [Cell("audit", f"audit-{number}", CellPlace(), {}, (), resources) for number in range(cells)]
    schedule = Schedule(Cells(tmp_path), cells)
    slurm.Cluster(schedule).run()
    return list(schedule.failures.values())


@pytest.fixture
def submitted(tmp_path, monkeypatch):
    """The lines of the script and of the environment, from an sbatch that refuses every job."""
    for name in ("sbatch", "srun"):
        (tmp_path / name).write_text(f'#!/bin/sh\n(cat "$1"; env) > "{tmp_path}/given"\nexit 1\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def submit(**resources):
        run(tmp_path, Resources(**resources))
        return [line.removeprefix("#SBATCH ") for line in (tmp_path / "given").read_text().splitlines()]

    return submit


@pytest.mark.parametrize(
    ("sbatch", "start", "written"),
    [
        ({"mem-per-cpu": "2G"}, "--mem", ["--mem-per-cpu=2G"]),
        ({"mem_per_gpu": "2G"}, "--mem", ["--mem-per-gpu=2G"]),
        ({"mem": False}, "--mem", []),
        ({"cpus-per-task": 4}, "--cpus", ["--cpus-per-task=4"]),
        ({}, "--wckey", []),
        ({"exclusive": True}, "--exclusive", ["--exclusive"]),
        ({"exclusive": False}, "--exclusive", []),
    ],
)
def test_options_that_sbatch_takes(submitted, sbatch, start, written):
    assert [line for line in submitted(sbatch=sbatch) if line.startswith(start)] == written


def test_srun_is_told_the_cores_again_and_the_users_own_values_stand(submitted):
    lines = submitted(cpus=3, sbatch={"wckey": "lab", "nice": 0})
    assert {"--wckey=lab", "--nice=0", "--mem=8G", "--nodes=1"} <= set(lines)
    assert "--cpus-per-task=3" in next(line for line in lines if line.startswith("srun")).split()


def test_a_study_inside_a_job_passes_on_only_the_sites_variables(submitted, monkeypatch):
    site = {"SLURM_CONF": "/site/slurm.conf", "SBATCH_ACCOUNT": "lab"}
    for name, value in (INHERITED | site).items():
        monkeypatch.setenv(name, value)
    names = {line.partition("=")[0] for line in submitted()}
    assert names & {*INHERITED, *site} == site.keys() and os.environ["SLURM_JOB_ID"] == "99999"


@pytest.mark.skipif(not (shutil.which("sbatch") and "SLURM_CONF" in os.environ), reason="needs a SLURM")
@pytest.mark.parametrize(
    ("sbatch", "environment"), [({"mem-per-cpu": "500M"}, {}), ({"exclusive": True}, {}), ({}, INHERITED)]
)
def test_a_real_slurm_runs_the_job_on_its_cores(tmp_path, monkeypatch, sbatch, environment):
    def task(work, cells, outcome):
        said = {
            "format_version": 1,
            "ringtrue": "",
            "failure": f"{os.environ.get('SLURM_CPUS_PER_TASK')} cores",
        }
        (work / "said").write_text(json.dumps(said))
        (work / "said").rename(outcome.with_suffix(".audit-0.json"))

    monkeypatch.setattr(slurm, "_run_task", task)
    monkeypatch.setattr(slurm, "_DISK_LAG", 0)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert run(tmp_path, Resources(cpus=2, memory_gb=1, minutes=5, sbatch=sbatch), cells=1) == ["2 cores"]
