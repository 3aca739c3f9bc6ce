import io
import sys

from ringtrue.core.progress import warn
from ringtrue.core.streams import Shown, accept_any_text

TEXT, SPELLED = "é 你 −0.5 → 2", "é \\u4f60 -0.5 -> 2"


def redirected(monkeypatch, name, encoding="cp1252"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, newline="", write_through=True)
    monkeypatch.setattr(sys, name, stream)
    return lambda: stream.buffer.getvalue().decode(encoding).strip()


def test_the_command_writes_utf8_to_a_file_whatever_the_locale(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    redirected(monkeypatch, "stdout"), redirected(monkeypatch, "stderr")
    accept_any_text()
    for stream in (sys.stdout, sys.stderr):
        print(TEXT, "\udcff", file=stream)
        assert stream.buffer.getvalue().decode() == f"{TEXT} \\udcff\n"


def test_the_command_can_print_anything_in_an_encoding_that_was_asked_for(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    out, _ = redirected(monkeypatch, "stdout"), redirected(monkeypatch, "stderr")
    accept_any_text()
    print(TEXT)
    assert out() == SPELLED


def test_a_script_can_print_results_and_warnings_to_a_cp1252_file(monkeypatch):
    out, err = redirected(monkeypatch, "stdout"), redirected(monkeypatch, "stderr")
    print(Shown(TEXT))
    warn(TEXT)
    assert (out(), err(), sys.stdout.errors) == (SPELLED, SPELLED, "strict")


def test_utf8_is_left_alone(monkeypatch):
    out = redirected(monkeypatch, "stdout", "utf-8")
    print(Shown(TEXT))
    assert out() == TEXT
