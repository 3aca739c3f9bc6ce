import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def _files(tmp_path, make_replies):
    make_replies(6, 5).write_csv(tmp_path / "real.csv")
    (tmp_path / "deleted.csv").write_text("text\n[deleted]\n[removed]\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["real.csv", "absent.csv"], "absent.csv"),
        (["real.csv", "deleted.csv", "--text", "tweet"], "tweet"),
        (["real.csv", "deleted.csv"], "has no post to audit"),
        (["real.csv", "deleted.csv", "--out", "real.csv/report"], "real.csv is a file"),
        (["real.csv"], "--source"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(ringtrue_command, tmp_path, arguments, message):
    run = ringtrue_command("audit", *arguments, "--no-models", "--quiet")
    assert run.returncode == 2 and message in run.stderr and len(run.stderr.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["deleted.csv", "real.csv"]


def test_help_imports_nothing_heavy():
    heavy = {"torch", "polars", "numpy", "sklearn"}
    code = f"import sys, ringtrue.cli.commands; print(*{heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
