import os
import signal
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from ringtrue.cli.main import main

pytest_plugins = ["fixtures.replies", "fixtures.language_models", "fixtures.faulty_server"]

# Workers that each spin up a thread for every core are many times slower than one.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RINGTRUE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def ringtrue_command(tmp_path):
    """Run the real command in the test's folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "ringtrue", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def command_in_process(tmp_path, monkeypatch, capsys):
    """As `ringtrue_command`, without the seconds that a new process spends on imports."""

    def run(*arguments):
        capsys.readouterr()
        on_interrupt = signal.getsignal(signal.SIGINT)
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.chdir(tmp_path)
            patch.setattr(sys, "argv", ["ringtrue", *map(str, arguments)])
            try:
                main()
            finally:
                signal.signal(signal.SIGINT, on_interrupt)
        return subprocess.CompletedProcess(arguments, ended.value.code or 0, *capsys.readouterr())

    return run
