"""What bounds the memory of a fit, on a model that is small, but deep and with many tokens."""

from copy import deepcopy
from itertools import accumulate, product

import numpy as np
import pytest

import ringtrue
from ringtrue.simulation import fitted
from ringtrue.simulation.finetune import new_adapter
from ringtrue.simulation.packing import Page
from ringtrue.simulation.settings import Lora, SimulateSettings
from ringtrue.simulation.users import UserSimulation

TOKENS = np.random.default_rng(0).integers(4000, size=1024)
LONGEST = Page(TOKENS, np.arange(1, 1024), 1, "ann")
PAGES = (40, "ann"), (1000, "bo"), (50, "ann")


@pytest.fixture(scope="module")
def base():
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 96, "num_attention_heads": 2, "num_hidden_layers": 12}
    return LlamaForCausalLM(LlamaConfig(vocab_size=4000, **shape))


def peak(work):
    """The most bytes that tensors made by `work` held at once."""
    import torch

    with torch.profiler.profile(profile_memory=True) as profile:
        work()
    events = [each for each in profile.profiler.kineto_results.events() if each.name() == "[memory]"]
    return max(accumulate(each.nbytes() for each in sorted(events, key=lambda each: each.start_ns())))


def test_a_long_page_gives_the_usual_gradient_in_under_half_the_memory(base):
    import torch

    def gradient_and_peak(work):
        with new_adapter(deepcopy(base), Lora(dropout=0), 0) as model:
            most = peak(lambda: work(model.train()))
        return torch.cat([each.grad.flatten() for each in model.parameters() if each.requires_grad]), most

    tokens = torch.from_numpy(TOKENS)[None]
    usual, usual_peak = gradient_and_peak(lambda model: model(tokens, labels=tokens).loss.backward())
    found, found_peak = gradient_and_peak(lambda model: fitted.learn(model, LONGEST, 1 / 1023))
    assert (found - usual).norm() < 1e-4 * usual.norm()
    assert found_peak < 0.4 * usual_peak


def test_tokens_count_by_how_much_their_message_helps(base):
    import torch

    bare = Page(TOKENS[20:60], np.arange(10, 40), 1, "ann")
    page = Page(TOKENS[:60], np.arange(30, 60), 1, "ann", bare)

    def losses(model, each):
        logits = model(torch.from_numpy(each.tokens)[None]).logits[0, each.taught - 1]
        return -logits.log_softmax(dim=1)[range(30), each.tokens[each.taught]]

    def by_hand(model, power):
        weights = (power * (losses(model, bare) - losses(model, page))).exp().detach()
        (weights / weights.mean() @ losses(model, page)).backward()

    def gradient(work, *arguments):
        with new_adapter(deepcopy(base), Lora(dropout=0), 0) as model:
            work(model, *arguments)
        return torch.cat([each.grad.flatten() for each in model.parameters() if each.requires_grad])

    expected, plain = gradient(by_hand, 0.2), gradient(by_hand, 0)
    assert (gradient(fitted.learn, page, 1.0) - expected).norm() < 0.01 * (plain - expected).norm()


def test_choosing_the_sampling_holds_one_copy_of_a_pages_logits(base):
    leanings = fitted.Leanings([LONGEST])
    assert peak(lambda: fitted.likeliest_sampling(base, [LONGEST], leanings)) < 1.5 * 1024 * 4000 * 4


def test_no_text_makes_a_page_longer(replies, tiny):
    long = replies.with_columns(replies["parent_text"] + " and so on" * 200, replies["text"] + " yes" * 50)
    run = UserSimulation(
        ringtrue.read(long, quiet=True), SimulateSettings(model=tiny["base"], recipe="fitted")
    )
    pages = run.packer.pages(run.split.training)
    assert sum(page.replies for page in pages) == run.split.counts["training"]
    assert max(len(page.tokens) for page in pages) <= len(TOKENS)


def test_a_long_message_after_shared_examples_takes_no_square_of_memory(tiny):
    from transformers import AutoModelForCausalLM

    from ringtrue.simulation.engines.attention import PromptTree, forward, sharing_prompts

    model = AutoModelForCausalLM.from_pretrained(tiny["base"])
    with sharing_prompts(model):
        forward(model, [stem := PromptTree([5] * 50)])
        assert peak(lambda: forward(model, [PromptTree([5] * 50 + [6] * 4000, stem)])) < 4000**2


def test_the_likeliest_sampling_is_that_of_the_whole_vocabulary(base):
    import torch

    from ringtrue.simulation.engines.batching import biased

    ann, bo, held_out = (Page(TOKENS[:n] % 300, np.arange(1, n), 1, who) for n, who in PAGES)
    leanings, ((logits, targets),) = fitted.Leanings([ann, bo]), fitted.predictions(base, held_out)

    def loss(pair):
        return fitted.summed_loss(biased(logits, leanings.of("ann", pair[0])) / pair[1], targets)

    with torch.no_grad():
        strength, temperature = min(product((0, 0.25, 0.5, 0.75, 1), (0.8, 0.9, 1, 1.1, 1.2)), key=loss)
    expected = {"likeliest_temperature": temperature, "leaning": strength}
    assert strength and fitted.likeliest_sampling(base, [held_out], leanings) == expected
