"""LoRA adapters: what all their training shares, and the recipe part `finetune`.

That part trains an adapter for a batch of authors, on the very prompts that it will be given.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ringtrue.core.errors import ExternalError, InputError, ModelUnavailableError
from ringtrue.core.progress import bar, note
from ringtrue.core.seeds import content_key, derive_seed, generator
from ringtrue.models.loading import computing, not_numbers
from ringtrue.simulation.drawing import METHOD_VERSION, Drawing
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.recipe import Prompter
from ringtrue.simulation.settings import Lora
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store

Summary = dict[str, Any]
# PEFT takes the name of any feed-forward layer for that of the experts too.
_NOT_ATTENTION = {
    "gate",
    "gate_proj",
    "up_proj",
    "down_proj",
    "w1",
    "w2",
    "w3",
    "shared_expert_gate",
    "lm_head",
}


def stored_adapter(
    store: Store, key: str, lora: Lora, train: Callable[[], tuple[Any, Summary]]
) -> tuple[Path, Summary]:
    """The adapter's folder and its record; it is trained only if the store lacks it."""
    if not find_spec("peft"):
        raise ModelUnavailableError("Fine-tuning needs PEFT: pip install 'ringtrue[models]'.")
    folder = store.path("adapters", key).with_suffix("")
    with store.lock(key):
        record = store.get("adapters", key)
        if record and (folder / "adapter_model.safetensors").is_file():
            note(f"Using the adapter in {folder}.")
            return folder, record["training"]
        store.path("adapters", key).unlink(missing_ok=True)
        model, summary = train()
        with store.new_folder("adapters", key) as stage:
            model.save_pretrained(stage, save_embedding_layers=False)
        summary = {"key": key, **summary}
        store.put("adapters", key, {"lora": lora.model_dump(), "training": summary})
    return folder, summary


@contextmanager
def new_adapter(base: Any, lora: Lora, seed: int) -> Iterator[Any]:
    """Yield the model under an untrained adapter. All that is random inside the block follows the seed."""
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers.pytorch_utils import Conv1D

    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.r,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=_adapted_layers(base),
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in base.modules()),
    )
    if base.device.type != "cpu" and base.supports_gradient_checkpointing:
        base.gradient_checkpointing_enable({"use_reentrant": False})
    gpus = list({weights.device for weights in base.parameters() if weights.is_cuda})
    when_full = f"{base.device} ran out of memory in fine-tuning. Free the device, or lower --context."
    with computing(when_full), torch.random.fork_rng(devices=gpus):
        torch.manual_seed(derive_seed(seed, "lora"))
        try:
            yield get_peft_model(base, config)
        except FloatingPointError:
            if base.dtype == torch.float16:
                raise not_numbers(base) from None
            raise ExternalError("Fine-tuning diverged. Lower the rate, as in --lora lr=0.00005.") from None


def _adapted_layers(base: Any) -> str | list[str]:
    """A mixture's experts are no layers but one large weight, to which PEFT can add no dropout."""
    import torch

    if not any("experts" in name and weights.ndim == 3 for name, weights in base.named_parameters()):
        return "all-linear"
    note("This model is a mixture of experts. Its attention is fine-tuned, and its experts are not.")
    linear = (name for name, module in base.named_modules() if isinstance(module, torch.nn.Linear))
    return sorted({name.rpartition(".")[2] for name in linear} - _NOT_ATTENTION)


def take_step(optimiser: Any, weights: Sequence[Any]) -> None:
    import torch

    if not torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite():
        raise FloatingPointError("the gradients are not numbers")
    optimiser.step()
    optimiser.zero_grad()


def describe_training(summary: Summary) -> Iterator[str]:
    if summary["too_long"]:
        yield f"{summary['too_long']:,} training replies are too long to learn from, and were left out."
    if summary["held_out"]:
        before, after = summary["loss_before"], summary["loss_after"]
        yield f"Loss on held-out replies: {before:.3f} before fine-tuning, {after:.3f} after."


_HELD_OUT_SHARE = 0.1
_HELD_OUT_MOST = 64


class Lesson(NamedTuple):
    prompt: list[int]
    reply: list[int]


class Trainer(NamedTuple):
    engine: LocalEngine
    drawing: Drawing
    prompter: Prompter
    lora: Lora

    def adapter(
        self, training: Mapping[str, Sequence[Reply]], personas: Mapping[str, str], store: Store
    ) -> tuple[Path, Summary]:
        # The loss is watched on training replies set aside for it, never on the test part.
        most = max(1, _HELD_OUT_MOST // len(training))
        cuts = {author: min(most, int(len(own) * _HELD_OUT_SHARE + 0.7)) for author, own in training.items()}
        kept = {author: own[cuts[author] :] for author, own in training.items()}
        taught = [reply for own in kept.values() for reply in own[: self.lora.replies]]
        watched = [reply for author, own in training.items() for reply in own[: cuts[author]]]
        lessons, held_out = self.lessons(taught, kept, personas), self.lessons(watched, kept, personas)
        if not lessons:
            raise InputError(
                "No training reply is left to fine-tune on. Add replies, or lower --max-new-tokens."
            )
        seed = self.drawing.seed
        key = content_key(self.engine.describe(), self.lora.model_dump(), seed, lessons, METHOD_VERSION)[:32]

        def trained() -> tuple[Any, Summary]:
            note(f"Fine-tuning on {len(lessons):,} replies by {len(training):,} authors.")
            model, losses = train(self.engine.load_model(), lessons, held_out, self.lora, seed)
            summary = {
                "authors": len(training),
                "replies": len(lessons),
                "too_long": len(taught) - len(lessons),
            }
            return model, {**summary, "held_out": len(held_out), **losses}

        return stored_adapter(store, key, self.lora, trained)

    def lessons(
        self, replies: Sequence[Reply], training: Mapping[str, Sequence[Reply]], personas: Mapping[str, str]
    ) -> list[Lesson]:
        tokenizer, ending = self.engine.tokenizer, self.drawing.ending
        closing = "\n" if ending.one_line or not ending.labels else f"\n\n{ending.labels[0]}"
        lessons = []
        for reply, task in zip(replies, self.prompter.tasks(replies, training, personas), strict=True):
            if (cuts := self.drawing.fit(task)) is not None:
                answer = tokenizer.encode_answer(self.prompter.shown(reply.text), closing)
                answer = answer[: self.drawing.sampling.max_new_tokens]
                lessons.append(Lesson(tokenizer.encode(task.prompt(cuts)), answer))
        return lessons


def reply_loss(model: Any, lesson: Lesson) -> Any:
    """Summed over the reply's tokens. One lesson at a time needs no padding, and little memory."""
    import torch

    tokens = torch.tensor([lesson.prompt + lesson.reply], device=model.device)
    length = len(lesson.reply)
    logits = model(input_ids=tokens[:, :-1], logits_to_keep=length, use_cache=False).logits[0, -length:]
    return torch.nn.functional.cross_entropy(
        logits.float(), tokens[0, -length:].to(logits.device), reduction="sum"
    )


def _mean_loss(model: Any, lessons: Sequence[Lesson]) -> float | None:
    import torch

    if not lessons:
        return None
    with torch.no_grad():
        total = sum(reply_loss(model.eval(), lesson).item() for lesson in lessons)
    return total / sum(len(lesson.reply) for lesson in lessons)


def train(
    base: Any, lessons: Sequence[Lesson], held_out: Sequence[Lesson], lora: Lora, seed: int
) -> tuple[Any, dict[str, float | None]]:
    with new_adapter(base, lora, seed) as model:
        before = _mean_loss(model, held_out)
        _descend(model.train(), lessons, lora, seed)
        return model, {"loss_before": before, "loss_after": _mean_loss(model, held_out)}


def _descend(model: Any, lessons: Sequence[Lesson], lora: Lora, seed: int) -> None:
    import torch

    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=lora.lr, weight_decay=0.0)
    steps = lora.epochs * math.ceil(len(lessons) / lora.batch)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    with bar("Fine-tuning", steps) as advance:
        for epoch in range(lora.epochs):
            order = generator(seed, "lessons", epoch).permutation(len(lessons))
            for start in range(0, len(order), lora.batch):
                batch = [lessons[row] for row in order[start : start + lora.batch]]
                tokens = sum(len(lesson.reply) for lesson in batch)
                for lesson in batch:
                    (reply_loss(model, lesson) / tokens).backward()
                take_step(optimiser, weights)
                schedule.step()
                advance(1)
