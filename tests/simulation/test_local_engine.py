from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pytest
import torch
import transformers
from scipy.stats import chisquare

from ringtrue.simulation.engines.batching import Decoder, sample
from ringtrue.simulation.engines.engine import Decoding
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.settings import ModelSettings, Sampling

PROMPTS = ["Message: kernel driver disk.\nReply:", "Post:", "river coffee ticket ladder " * 6 + "\nReply:"]
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "initializer_range": 0.3}
GROUPED = SHAPE | {"intermediate_size": 48, "num_key_value_heads": 2}
UNTIED = {"tie_word_embeddings": False}  # or a random Gemma only repeats its last token
# model type -> its settings, and whether its candidates can share a prompt
ARCHITECTURES = {
    "llama": (GROUPED, True),
    "gpt2": (SHAPE, True),
    "qwen2": (GROUPED, True),
    "mistral": (GROUPED | {"sliding_window": 6}, True),
    "gemma3_text": (
        GROUPED
        | UNTIED
        | {"head_dim": 8, "sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"]},
        True,
    ),
    "gemma2": (GROUPED | UNTIED | {"head_dim": 8}, False),  # caps its attention scores
    "bloom": (SHAPE, False),
    "lfm2": (GROUPED | {"layer_types": ["conv", "full_attention"]}, False),
}


@dataclass
class Order:
    prompt: str
    rounds: list
    completions: list = field(default_factory=list)
    shared: str = ""
    bias: None = None
    heed: None = None

    def seeds(self):
        return self.rounds[0] if self.rounds else []

    def take(self, completions):
        self.completions += completions
        self.rounds = self.rounds[1:]


@pytest.fixture(scope="module")
def engine(tiny):
    return LocalEngine(ModelSettings(model=tiny["base"], device="cpu"))


def greedy_by_transformers(model, vocabulary, prompt, tokens):
    ids = torch.tensor([vocabulary.encode(prompt)])
    ends = list(vocabulary.end_tokens)
    output = model.generate(
        ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=tokens, eos_token_id=ends
    )
    return vocabulary.decode(output[0, ids.shape[1] :])


def assert_greedy_output_is_equal(model, vocabulary, tokens):
    expected = [greedy_by_transformers(model, vocabulary, prompt, tokens) for prompt in PROMPTS]
    orders = [Order(prompt, [[1, 2], [3]]) for prompt in PROMPTS]
    decoder = Decoder(model, vocabulary)
    assert len(list(decoder.run(orders, Decoding(Sampling(temperature=0, max_new_tokens=tokens))))) == 3
    assert [[each.text for each in order.completions] for order in orders] == [
        [text] * 3 for text in expected
    ]
    assert len(set(expected)) > 1
    return decoder


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_greedy_output_equals_transformers(name, engine):
    settings, shares = ARCHITECTURES[name]
    torch.manual_seed(0)
    size = engine.files.read_json("config.json")["vocab_size"]
    special = {"eos_token_id": 0, "bos_token_id": 0, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(name, vocab_size=size, **special, **settings)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    assert assert_greedy_output_is_equal(model, engine.tokenizer, 12).shares_prompts == shares


def test_sampled_candidates_equal_those_drawn_without_sharing(engine):
    """Greedy candidates are all alike, so only sampling shows that they cannot see each other."""
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.LlamaConfig(vocab_size=engine.files.read_json("config.json")["vocab_size"], **GROUPED)
    ).eval()
    decoding = Decoding(Sampling(max_new_tokens=10), has_ended=lambda text: "o" in text)
    shared, alone = ([Order(prompt, [list(range(8)), [8, 9]]) for prompt in PROMPTS] for _ in range(2))
    decoder = Decoder(model, engine.tokenizer)
    list(decoder.run(shared, decoding))
    for order in alone:
        decoder._run_alone(order, decoding)
    assert shared == alone
    assert len({len(each.text) for each in shared[0].completions}) > 3


def test_a_candidate_depends_on_its_seed_and_not_on_the_batch(engine):
    decoding = Decoding(Sampling(max_new_tokens=20), has_ended=lambda text: "\n" in text)
    crowd = [Order(PROMPTS[number % 3], [list(range(number, number + 20))]) for number in range(30)]
    single = Order(PROMPTS[0], [[15]])
    assert len(list(engine.run(crowd, decoding))) == 30
    list(engine.run([single], decoding))
    assert single.completions[0] == crowd[0].completions[15] == crowd[12].completions[3]
    assert len({each.text for each in crowd[0].completions}) > 15


def test_the_token_limit_marks_a_completion_as_cut_off(engine):
    order = Order(PROMPTS[0], [[1, 2, 3]])
    list(engine.run([order], Decoding(Sampling(max_new_tokens=2), has_ended=lambda text: "\n" in text)))
    assert [each.cut_off for each in order.completions] == [True] * 3


@pytest.mark.parametrize(
    ("temperature", "top_k", "top_p", "spread"),
    [(0.8, 50, 0.9, 2), (1.0, 0, 0.95, 5), (1.0, 0, 0.95, 1), (1.3, 5, 1.0, 2), (1.0, 0, 1.0, 1)],
)
def test_the_sampler_draws_from_transformers_distribution(temperature, top_k, top_p, spread):
    logits = torch.randn(1, 1500, generator=torch.Generator().manual_seed(0)) * spread
    warped = transformers.TemperatureLogitsWarper(temperature)(None, logits)
    warped = transformers.TopKLogitsWarper(top_k)(None, warped) if top_k else warped
    expected = transformers.TopPLogitsWarper(top_p)(None, warped).softmax(dim=-1)[0].numpy()
    # Evenly spaced uniforms give each token its share to within one draw.
    uniforms = ((np.arange(2000) + 0.5) / 2000).tolist()
    tokens = sample(
        logits.expand(2000, -1), uniforms, Sampling(temperature=temperature, top_k=top_k, top_p=top_p)
    )
    counts = np.bincount(tokens, minlength=1500)
    assert np.abs(counts - 2000 * expected).max() < 1.01
    assert not counts[expected == 0].any()


def test_first_tokens_follow_the_model_over_many_seeds(engine):
    model, vocabulary = engine.load_model(), engine.tokenizer
    top = model(input_ids=torch.tensor([vocabulary.encode(PROMPTS[0])])).logits[0, -1].detach().topk(5)
    order = Order(PROMPTS[0], [list(range(1000))])
    list(engine.run([order], Decoding(Sampling(temperature=1, top_k=5, top_p=1, max_new_tokens=1))))
    counts = Counter(each.text for each in order.completions)
    found = [counts[vocabulary.decode([token])] for token in top.indices.tolist()]
    assert chisquare(found, 1000 * top.values.double().softmax(dim=0).numpy()).pvalue > 0.01


def test_an_instruct_model_gets_its_chat_template_except_under_the_paper_protocol(tiny):
    default = LocalEngine(ModelSettings(model=tiny["instruct"]))
    paper = LocalEngine(ModelSettings(model=tiny["instruct"], protocol="paper"))
    assert default.instruct and paper.instruct
    assert default.tokenizer.render("hello") == "<user>hello<end>\n<assistant>"
    assert paper.tokenizer.render("hello") == "hello"
    assert not LocalEngine(ModelSettings(model=tiny["instruct"], kind="base")).tokenizer.chat


def test_thinking_that_the_template_opened_is_not_ended_by_a_line_break(tiny, tmp_path):
    transformers.AutoModelForCausalLM.from_pretrained(tiny["base"]).save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny["base"])
    tokenizer.chat_template = "{{ messages[0].content.split('</think>')[-1] }}\nReply:<think>"
    tokenizer.save_pretrained(tmp_path)
    order = Order("kernel", [[1]])
    engine = LocalEngine(ModelSettings(model=str(tmp_path)))
    list(engine.run([order], Decoding(Sampling(max_new_tokens=3), has_ended=lambda text: True)))
    assert order.completions[0].text.startswith("<think>") and order.completions[0].cut_off
