"""What large models and their GPUs do, brought about in a tiny model on the CPU."""

import shutil
from types import SimpleNamespace

import pytest
import safetensors.torch
import torch
import transformers

import ringtrue
from ringtrue.core.progress import bar, quietly
from ringtrue.models.files import locate
from ringtrue.models.loading import computing, load, spreading
from ringtrue.simulation.cleaning import Ending, Screen
from ringtrue.simulation.engines.engine import Completion
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.settings import ModelSettings

# As in DeepSeek-R1's distillations: the prompt opens a thought, and a finished turn shows none.
OPENS = (
    "{% for turn in messages %}<{{ turn.role }}>{{ turn.content.split('</think>')[-1] }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<assistant><think>\n{% endif %}"
)
# As in Qwen3.
OPTIONAL = (
    "{{ messages[0].content }}<assistant>"
    "{% if enable_thinking is defined and not enable_thinking %}<think>\n\n</think>\n\n{% endif %}"
)


@pytest.fixture
def simulate(make_replies, tmp_path):
    usual = {"n_candidates": 2, "max_new_tokens": 24, "device": "cpu", "out": tmp_path / "out"}
    return lambda model, **options: ringtrue.simulate(make_replies(2, 8), model=model, **usual | options)


@pytest.fixture
def folder(tiny, tmp_path):
    return shutil.copytree(tiny["instruct"], tmp_path / "model")


def test_a_model_that_overflows_float16_writes_nothing_and_runs_in_bfloat16(simulate, folder, tmp_path):
    # The same function, with activations beyond float16's 65,504, as Gemma 3 has.
    weights = safetensors.torch.load((folder / "model.safetensors").read_bytes())
    weights["model.layers.0.post_attention_layernorm.weight"] *= 2000
    weights["model.layers.0.mlp.up_proj.weight"] *= 2000
    weights["model.layers.0.mlp.gate_proj.weight"] /= 2000
    weights["model.layers.0.mlp.down_proj.weight"] /= 2000**2
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    for recipe in ("baseline", "finetune"):
        with pytest.raises(ringtrue.ExternalError, match=r"not numbers in float16.*--dtype bfloat16"):
            simulate(folder, dtype="float16", recipe=recipe)
    assert {path.parent.name for path in tmp_path.glob("out/work/*/*.json")} <= {"splits"}
    result = simulate(folder, dtype="bfloat16")
    assert result.candidates.height and result.record["engine"]["dtype"] == "bfloat16"


def test_a_local_run_counts_its_tokens(simulate, tiny):
    options = {"temperature": 0, "n_candidates": 1, "max_new_tokens": 60}
    planned, counts = (
        simulate(tiny["base"], dry_run=True, **options),
        simulate(tiny["base"], **options).record["counts"],
    )
    assert counts["usage"]["prompt_tokens"] >= planned.prompt_tokens
    assert counts["drawn"] < counts["usage"]["completion_tokens"] <= 60 * counts["drawn"]


def test_a_lesson_closes_the_thought_that_the_template_opens(folder):
    (folder / "chat_template.jinja").write_text(OPENS)
    vocabulary = LocalEngine(ModelSettings(model=str(folder))).tokenizer
    lesson = vocabulary.decode(vocabulary.encode("Hi") + vocabulary.encode_answer("Hello.", ""))
    assert lesson == "Hi<think>\n\n</think>\n\nHello."


def test_reasoning_effort_reaches_a_local_template_or_is_said_to_have_no_effect(simulate, folder):
    assert "--reasoning-effort has no effect" in str(simulate(folder, reasoning_effort="none", dry_run=True))
    (folder / "chat_template.jinja").write_text(OPTIONAL)
    usual, brief = (LocalEngine(ModelSettings(model=str(folder), reasoning_effort=e)) for e in (None, "none"))
    assert (usual.tokenizer.thinks, brief.tokenizer.thinks) == (True, False)
    assert brief.tokenizer.render("Hi").endswith("</think>\n\n")
    assert brief.describe()["reasoning_effort"] == "none"


@pytest.mark.parametrize("recipe", ["baseline", "finetune"])
def test_models_run_without_cudnn_attention_and_a_full_mps_is_named(simulate, tiny, monkeypatch, recipe):
    def forward(*arguments, **options):
        assert not torch.backends.cuda.cudnn_sdp_enabled()
        raise RuntimeError("MPS backend out of memory (MPS allocated: 17.9 GiB, max allowed: 18.1 GiB).")

    monkeypatch.setattr(transformers.LlamaModel, "forward", forward)
    with pytest.raises(ringtrue.ExternalError, match="ran out of memory"):
        simulate(tiny["base"], recipe=recipe)
    assert torch.backends.cuda.cudnn_sdp_enabled()
    with pytest.raises(RuntimeError, match="shapes"), computing("It is full."):
        raise RuntimeError("shapes differ")


def test_a_model_is_spread_only_if_one_gpu_is_too_small(tiny, monkeypatch):
    files = locate(tiny["base"])
    size = 2 * transformers.AutoModelForCausalLM.from_pretrained(files.path).num_parameters()
    monkeypatch.setattr("torch.cuda.device_count", lambda: 3)

    def options(share, device="cuda"):
        monkeypatch.setattr("torch.cuda.mem_get_info", lambda gpu: (share * size, 0))
        return spreading(files, device, torch.bfloat16)

    assert options(1.2) == options(0.5, "cuda:1") == {}
    assert options(0.5) == {"device_map": "balanced", "max_memory": dict.fromkeys(range(3), int(0.45 * size))}
    with pytest.raises(ringtrue.ExternalError, match="the 3 GPUs here have room for"):
        options(0.3)


def test_a_model_under_accelerates_hooks_trains_and_writes_the_same(simulate, tiny, monkeypatch, tmp_path):
    """Accelerate wraps each layer of a spread model, and moves its inputs."""
    from accelerate import dispatch_model

    from ringtrue.simulation.engines import local

    def load(*arguments, load=local.load):
        model, tokenizer = load(*arguments)
        places = dict.fromkeys(("model.embed_tokens", "model.rotary_emb", "model.norm", "lm_head"), "cpu")
        places |= {"model.layers.0": "cpu", "model.layers.1": "cpu"}
        return dispatch_model(model, places, main_device="cpu", force_hooks=True), tokenizer

    plain = simulate(tiny["base"], recipe="finetune")
    monkeypatch.setattr(local, "load", load)
    assert simulate(tiny["base"], recipe="finetune", out=tmp_path / "hooked").candidates.equals(
        plain.candidates
    )


@pytest.mark.parametrize("quiet", [False, True])
def test_a_log_file_gets_a_line_of_progress_each_minute(monkeypatch, capsys, quiet):
    clock = iter(range(0, 1000, 30))
    monkeypatch.setattr("ringtrue.core.progress.time", SimpleNamespace(monotonic=lambda: next(clock)))
    with quietly(quiet), bar("Fine-tuning", 5) as advance:
        for _ in range(5):
            advance(1)
    lines = ["Fine-tuning: 40% after 1 min.", "Fine-tuning: 80% after 2 min."]
    assert capsys.readouterr().err.splitlines() == ([] if quiet else lines)


@pytest.mark.parametrize(
    ("special", "thought"),
    [
        (["<|channel>", "<channel|>"], "<|channel>thought\nHm.<channel|>"),
        (
            ["<|channel|>", "<|message|>", "<|start|>"],
            "<|channel|>analysis<|message|>Hm.<|start|>assistant<|channel|>final<|message|>",
        ),
    ],
)
def test_marks_of_thinking_that_are_special_tokens_are_seen(folder, special, thought):
    pieces = transformers.AutoTokenizer.from_pretrained(folder)
    pieces.add_tokens(special, special_tokens=True)
    pieces.chat_template += f"{{% if false %}}{thought}{{% endif %}}"
    pieces.save_pretrained(folder)
    tokenizer = LocalEngine(ModelSettings(model=str(folder))).tokenizer
    written = tokenizer.decode(pieces.encode(f"{thought}Hello.<end>"))
    assert tokenizer.thinks and Ending(instruct=True, one_line=True).has_ended(f"{written}\n")
    assert Screen(Ending(instruct=True), "", None, []).judge(Completion(written, 0))["text"] == "Hello."


def rebuild(folder, model_class, config):
    """Put a tiny random model of another architecture under the folder's tokenizer."""
    torch.manual_seed(0)
    model_class.from_config(config).save_pretrained(folder)
    return folder


SHAPE = {"vocab_size": 520, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "head_dim": 8}
SHAPE |= {"num_attention_heads": 4, "num_key_value_heads": 2, "eos_token_id": 0, "bos_token_id": 0}
FEW = {"n_replies": 1, "n_candidates": 1}


def writes(simulate, folder, monkeypatch, **options):
    # A random model ends no sentence, so it would be drawn again and again.
    monkeypatch.setattr(
        "ringtrue.simulation.cleaning.whole_sentences", lambda post, limit: post, raising=False
    )
    return simulate(folder, **FEW, max_new_tokens=6, **options)


@pytest.mark.parametrize("architecture", ["qwen3_moe", "qwen2_moe"])
def test_a_mixture_of_experts_is_fine_tuned(simulate, folder, monkeypatch, tmp_path, architecture):
    experts = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
    config = transformers.AutoConfig.for_model(architecture, **SHAPE, **experts)
    rebuild(folder, transformers.AutoModelForCausalLM, config)
    assert writes(simulate, folder, monkeypatch, recipe="finetune").candidates.height
    adapter = safetensors.torch.load_file(next(tmp_path.glob("out/work/adapters/*/*.safetensors")))
    assert all(".self_attn." in name and weights.any() for name, weights in adapter.items())


def test_a_model_that_also_reads_images_writes_and_is_fine_tuned(simulate, folder, monkeypatch):
    eyes = {"model_type": "pixtral", "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    eyes |= {"num_attention_heads": 2, "head_dim": 8, "image_size": 28, "patch_size": 14}
    config = transformers.Mistral3Config(text_config={"model_type": "mistral", **SHAPE}, vision_config=eyes)
    rebuild(folder, transformers.AutoModelForImageTextToText, config)
    assert writes(simulate, folder, monkeypatch, recipe="finetune").candidates.height


@pytest.mark.parametrize(
    ("architecture", "said"), [("t5", "encoder-decoder"), ("distilbert", "type distilbert")]
)
def test_a_model_that_cannot_write_is_refused_before_its_weights_are_needed(
    simulate, folder, architecture, said
):
    transformers.AutoConfig.for_model(architecture).save_pretrained(folder)
    with pytest.raises(ringtrue.InputError, match=f"{said}. Choose a causal"):
        simulate(folder, dry_run=True)


def test_a_model_for_a_gpu_is_never_whole_in_main_memory(tiny, monkeypatch):
    """PyTorch's `meta` stands for the GPU."""
    loader, places = transformers.AutoModelForCausalLM.from_pretrained, set()

    def watched(*arguments, **options):
        model, report = loader(*arguments, **options)
        places.update(weights.device.type for weights in model.parameters())
        return model, report

    monkeypatch.setattr("ringtrue.models.loading.pick_device", lambda device: "meta")
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", watched)
    model, _ = load(locate(tiny["base"]), "causal", "cuda", "float16")
    assert places == {"meta"} and model.dtype == torch.float16 and not model.use_kernels
