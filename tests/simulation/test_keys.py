"""A changed setting never reuses old output, and one that only changes the pace always does."""

import shutil
from functools import partial

import pytest

import ringtrue
from ringtrue.simulation.prompts import OURS
from ringtrue.simulation.settings import GenerateSettings, Lora, Sampling, SimulateSettings

PACE = {"concurrency": 3, "timeout": 77}
SHARED = {
    "model": "other",
    "kind": "base",
    "context": 5000,
    "temperature": 0.9,
    "top_p": 0.95,
    "top_k": 0,
    "max_new_tokens": 99,
    "platform": "reddit",
    "protocol": "paper",
    "seed": 1,
    "reasoning_effort": "low",
    "extra_body": {"service_tier": "flex"},
}
SIMULATE = SHARED | {
    "one_line": False,
    "recipe": "persona+examples+retrieval",
    "split": "time",
    "n_candidates": 3,
    "n_examples": 4,
    "persona_model": "other",
}
GENERATE = SHARED | {"one_line": True, "n_posts": 7, "verbalized": 2}
LORA = {"r": 4, "alpha": 8, "dropout": 0.2, "lr": 0.001, "epochs": 2, "batch": 2, "authors": 1, "replies": 3}
# Each has a test of its own below.
OTHERS = {"server", "prompts", "device", "dtype"}
SIMULATE_OTHERS = OTHERS | {"persona_server", "lora", "n_authors", "n_replies"}
BRIEF = {"description": "The bridge over the river is closed for a year.", "language": "en", "n_posts": 5}


def fields(settings):
    return set(settings.model_fields) - {"sampling"} | set(Sampling.model_fields)


def test_no_setting_escapes_these_tests():
    assert fields(SimulateSettings) == {*SIMULATE, *SIMULATE_OTHERS, *PACE}
    assert fields(GenerateSettings) == {*GENERATE, *OTHERS, *PACE}
    assert set(Lora.model_fields) == set(LORA)


@pytest.fixture
def keys(replies, server, tmp_path):
    def run(**options):
        usual = {"model": "model", "server": server.url, "recipe": "persona+examples", "n_candidates": 2}
        return set(ringtrue.simulate(replies, out=tmp_path / "out", **usual | options).prompts["key"])

    return run


def test_each_setting_of_simulate_changes_every_key(keys, server):
    keys = partial(keys, n_authors=1, n_replies=2)
    first = keys()
    sent = len(server.work)
    assert keys(**PACE) == first and len(server.work) == sent
    other_address = server.url.replace("127.0.0.1", "localhost")
    for name, value in (SIMULATE | {"server": other_address}).items():
        if name == "kind":  # a base model cannot write its own personas
            assert not keys(kind=value, recipe="examples") & keys(recipe="examples")
        elif name not in ("recipe", "persona_model"):
            assert not keys(**{name: value}) & first, name
    assert not keys(recipe="examples") & first


def test_the_persona_model_and_its_server_key_the_personas(keys, server, tmp_path):
    for count, change in enumerate(
        [{}, {"persona_model": "other"}, {"persona_server": server.url.replace("127.0.0.1", "localhost")}],
        start=1,
    ):
        keys(**change)
        assert len(list(tmp_path.glob("out/work/personas/*.json"))) == 3 * count


def test_the_sizes_only_choose_which_messages_are_written(keys):
    assert keys(n_authors=1, n_replies=1) < keys(n_authors=1) < keys()


def test_an_edited_template_or_another_served_file_changes_every_key(keys, server, tmp_path):
    first = keys()
    (tmp_path / "reply_instruct.txt").write_text("Be brief. " + (OURS / "reply_instruct.txt").read_text())
    assert not keys(prompts=tmp_path) & first
    server.listed = [{"id": "model", "meta": {"size": 5}}]
    assert not keys() & first


def test_each_setting_of_generate_changes_every_key(server, tmp_path):
    def run(**options):
        try:
            ringtrue.generate(BRIEF, out=tmp_path, **{"model": "model", "server": server.url} | options)
        except ringtrue.ExternalError as error:
            assert "malformed" in str(error)  # this server writes no lists
        return len(server.work)

    sent = run()
    assert run(**PACE) == sent
    for name, value in GENERATE.items():
        assert sent < (sent := run(**{name: value})), name


def test_weights_adapters_and_the_device_change_every_key(make_replies, tiny, tmp_path, monkeypatch):
    import safetensors.torch

    from ringtrue.simulation.engines.local import LocalEngine
    from ringtrue.simulation.settings import ModelSettings

    model = shutil.copytree(tiny["base"], tmp_path / "model")

    def run(**options):
        usual = {"n_candidates": 1, "max_new_tokens": 24, "device": "cpu", "out": tmp_path / "out"}
        return set(ringtrue.simulate(make_replies(2, 8), model=model, **usual | options).prompts["key"])

    tuned = run(recipe="finetune")
    for name, value in LORA.items():
        assert not run(recipe="finetune", lora={name: value}) & tuned, name
    first = run()
    assert not first & run(dtype="bfloat16")
    weights = safetensors.torch.load((model / "model.safetensors").read_bytes())
    weights["model.norm.weight"] *= 1.01
    safetensors.torch.save_file(weights, model / "model.safetensors")
    assert not first & (tuned | run())

    monkeypatch.setattr("ringtrue.simulation.engines.local.pick_device", lambda device: device)
    cpu, gpu = (LocalEngine(ModelSettings(model=str(model), device=name)) for name in ("cpu", "cuda:1"))
    assert (cpu.describe()["device"], gpu.describe()["device"]) == ("cpu", "cuda")
