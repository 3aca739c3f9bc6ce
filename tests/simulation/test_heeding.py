"""Attending more to the message, and choosing how much."""

import random

import numpy as np
import polars as pl
import pytest
from fixtures.replies import sentence

import ringtrue
from ringtrue.core.errors import ModelUnavailableError
from ringtrue.simulation import heeding
from ringtrue.simulation.engines.engine import Completion, Heed
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.settings import SimulateSettings
from ringtrue.simulation.users import UserSimulation


def test_heed_is_the_models_own_attention_with_a_raised_mask(tiny):
    import torch
    from transformers import AutoModelForCausalLM

    from ringtrue.simulation.engines.attention import PromptTree, forward, sharing_prompts

    model, prompt = AutoModelForCausalLM.from_pretrained(tiny["base"]), list(range(10, 30))
    tokens, mask = torch.tensor([[*prompt, 7, 8]]), torch.full([22, 22], -torch.inf).triu(1)
    with torch.no_grad():
        usual = model(tokens).logits[0, -1]
        mask[20:, 12:17] += 2
        expected = model(tokens, attention_mask=mask[None, None]).logits[0, -1]
    with sharing_prompts(model):
        forward(model, [stem := PromptTree(prompt[:10])])
        forward(model, [tree := PromptTree(prompt, stem, Heed(slice(12, 17), 2))])
        for depth, token in enumerate((7, 8)):
            tree.extend([9, token], [0, 1], depth)
            found = forward(model, [tree])[1]
    assert (found - expected).norm() < 0.01 * (usual - expected).norm()


@pytest.mark.parametrize("cuts", [0, 3])
def test_it_is_the_message_that_is_heeded_and_no_example(replies, tiny, cuts):
    settings = SimulateSettings(model=tiny["base"], recipe="fitted")
    run = UserSimulation(ringtrue.read(replies, quiet=True), settings)
    tokenizer = run.drawing.engine.tokenizer
    for task in run.tasks({}):
        heeded = tokenizer.encode(task.prompt(cuts))[task.message(cuts)]
        assert tokenizer.decode(heeded).strip() == task.parent


@pytest.mark.parametrize(
    ("wanted", "most", "expected"),
    [(0.15, 0.3, 0.5), (0.05, 0.3, -0.5), (0, 0.2, -1), (0.4, 0.3, 2)],
)
def test_the_strength_meets_real_relevance_within_bounds(wanted, most, expected):
    assert heeding.strength(wanted, 0.1, most) == expected


@pytest.fixture
def simulate(make_replies, tiny, tmp_path, monkeypatch):
    """Half of the real replies take up their message. So does one of the model's in two, at strength 1."""
    rng, replies = random.Random(0), make_replies(8, 50)
    taken_up = pl.col("parent_text").str.split(" ").list.slice(1).list.reverse().list.join(" ")
    replies = replies.with_columns(text=pl.when(pl.int_range(400) % 2 == 0).then(taken_up).otherwise("text"))

    def writing(engine, orders, decoding):
        for order in orders:
            words = order.prompt.rpartition("Message: ")[2].split()[:-1]
            share = order.heed.amount / 2 if order.heed else 0
            while seeds := order.seeds():
                texts = (" ".join(words[:0:-1]) if rng.random() < share else sentence(rng) for _ in seeds)
                order.take(list(map(Completion, texts, seeds)))
            yield order

    monkeypatch.setattr(LocalEngine, "run", writing)
    options = {"model": tiny["base"], "recipe": "fitted", "n_replies": 5, "n_candidates": 4}
    return lambda: ringtrue.simulate(replies, **options, lora={"replies": 2}, out=tmp_path / "out")


def test_trial_replies_set_the_strength_and_first_candidates_are_then_as_relevant(simulate, monkeypatch):
    result = simulate()
    (fit,) = result.record["adapters"]
    assert 0.7 <= fit["heed"] <= 1.3
    pairs = result.candidates.select("text", "parent_text").rows()
    found = heeding.leads(pairs, fit["relevance"]["model"], "cpu").mean()
    assert np.isclose(found, fit["relevance"]["real"], rtol=0.3)
    monkeypatch.setattr(LocalEngine, "run", None)
    monkeypatch.setattr(heeding, "locate_embedding", None)
    assert simulate().candidates.equals(result.candidates)


def test_a_heed_without_effect_is_not_tuned_by_noise(simulate, monkeypatch, capsys):
    monkeypatch.setattr("ringtrue.simulation.drawing._Order.heed", None)
    assert simulate().record["adapters"][0]["heed"] == 0
    assert "did not clearly make trial replies more relevant" in " ".join(capsys.readouterr().err.split())


def test_without_the_embedding_model_it_says_so_and_writes(simulate, monkeypatch, capsys):
    def missing(model):
        raise ModelUnavailableError("It is not in the cache.")

    monkeypatch.setattr(heeding, "locate_embedding", missing)
    assert simulate().record["adapters"][0]["heed"] == 0
    assert "replies may stray from it. It is not in the cache." in " ".join(capsys.readouterr().err.split())
