"""The recipe `fitted`: an adapter trained on packed pages, and sampled as its authors write.

Held-out replies decide when training stops, the temperature, and how far to lean to each author's words.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ringtrue.core.errors import InputError
from ringtrue.core.progress import bar, note, warn
from ringtrue.core.seeds import content_key, generator
from ringtrue.simulation.drawing import METHOD_VERSION, Drawing
from ringtrue.simulation.engines.engine import Bias
from ringtrue.simulation.finetune import Summary, new_adapter, stored_adapter, take_step
from ringtrue.simulation.packing import Packer, Page
from ringtrue.simulation.settings import Lora
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store

_HELD_OUT_SHARE = 0.1
_HELD_OUT_MOST = 200

Replies = Mapping[str, Sequence[Reply]]


def set_aside(training: Replies, most: int) -> tuple[Replies, Replies]:
    """The replies to learn from, at most so many of each author; and those to watch the loss on."""
    total = sum(map(len, training.values()))
    share = min(_HELD_OUT_SHARE, _HELD_OUT_MOST / max(total, 1))
    taught, watched, owed = {}, {}, 0.5
    for author, own in training.items():
        cut, owed = divmod(owed + share * len(own), 1)
        watched[author], taught[author] = own[: int(cut)], own[int(cut) :][:most]
    return taught, watched


@dataclass(frozen=True)
class Fitter:
    packer: Packer
    drawing: Drawing

    def fit(self, training: Replies, store: Store) -> tuple[Drawing, Summary]:
        """Nothing here sees a test reply: `training` is the split's larger part."""
        engine, lora, seed = self.packer.engine, self.packer.settings.lora, self.drawing.seed
        taught, watched = set_aside(training, lora.replies)
        passes = [self.packer.pages(taught, number) for number in range(lora.epochs)]
        held_out = self.packer.pages(watched)
        if not passes[0]:
            raise InputError(
                "No training reply is left to fit the model on. Add replies, raise --context, or let more "
                "authors share an adapter with --lora authors=N."
            )
        leanings = Leanings(passes[0])

        def trained() -> tuple[Any, Summary]:
            replies = sum(page.replies for page in passes[0])
            tokens = sum(len(page.tokens) for page in passes[0])
            note(f"Fitting on {replies:,} replies by {len(training):,} authors, in {tokens:,} tokens.")
            model, losses = train(engine.load_model(), passes, held_out, lora, seed)
            return model, {
                "authors": len(training),
                "replies": replies,
                "too_long": sum(map(len, taught.values())) - replies,
                "held_out": sum(page.replies for page in held_out),
                "tokens": tokens,
                **losses,
                **likeliest_sampling(model, held_out, leanings),
            }

        key = content_key(engine.describe(), lora.model_dump(), seed, passes, held_out, METHOD_VERSION)[:32]
        adapter, summary = stored_adapter(store, key, lora, trained)
        if not summary["passes"]:
            warn("Warning: fitting raised the loss on held-out replies, and is undone. Lower --lora lr.")
        elif summary["passes"] < lora.epochs:
            note(f"Stopped after pass {summary['passes']} of {lora.epochs}: more no longer helped.")
        sampling = self.drawing.sampling
        if self.packer.settings.chooses_temperature:
            sampling = sampling.model_copy(update={"temperature": summary["likeliest_temperature"]})
            reason = (
                f"under which {summary['held_out']:,} held-out training replies are likeliest"
                if summary["held_out"]
                else "since there are too few replies to choose another by"
            )
            note(f"Sampling at temperature {sampling.temperature:g}, {reason}.")
        if strength := summary["leaning"]:
            note(f"Leaning towards each author's own words with strength {strength:g}, by held-out replies.")
        bias = partial(leanings.of, strength=strength) if strength else self.drawing.bias
        drawing = replace(self.drawing, engine=engine.with_adapter(adapter), sampling=sampling, bias=bias)
        return drawing, summary | {"temperature": sampling.temperature}


_WARM_UP = 0.05  # of a pass
_WORTH_ANOTHER_PASS = 0.02  # the fall in held-out loss
_PADDING = -1
_SHAPES = 16  # lengths are padded to a multiple, since oneDNN compiles and keeps a routine for each shape
# On a CPU, a page's tokens times the bytes of a number, up to which every layer keeps its activations for
# the backward pass. That is under 1 GB in a model of 135M weights.
_KEPT = 1024
_ROWS = 64  # of logits, whose loss is taken at once


def predictions(model: Any, page: Page) -> tuple[Any, Any]:
    """The logits for each token of the replies, and that token."""
    import torch

    def padded(values: list[int], filler: int) -> Any:
        return torch.tensor(values + [filler] * (-len(values) % _SHAPES), device=model.device)

    room = getattr(model.config, "max_position_embeddings", None)
    # PEFT would copy each layer's input to the adapter's float32, and keep the copy.
    with torch.autocast("cpu", enabled=model.device.type == "cpu" and model.dtype == torch.bfloat16):
        logits = model(
            input_ids=padded(page.tokens, 0)[None, :room],
            logits_to_keep=padded([place - 1 for place in page.taught], 0).tolist(),  # for any GPU
            use_cache=False,
        ).logits.squeeze(0)
    return logits, padded([page.tokens[place] for place in page.taught], _PADDING)


def summed_loss(logits: Any, targets: Any) -> Any:
    """A few rows at a time, since the loss takes several copies of its logits."""
    from torch.nn.functional import cross_entropy
    from torch.utils.checkpoint import checkpoint

    def loss(rows: Any, wanted: Any) -> Any:
        return cross_entropy(rows.float(), wanted, ignore_index=_PADDING, reduction="sum")

    parts = zip(logits.split(_ROWS), targets.split(_ROWS), strict=True)
    return sum(checkpoint(loss, *part, use_reentrant=False) for part in parts)


def learn(model: Any, page: Page, weight: float) -> None:
    """Add the page's gradient. The longer it is, the more layers compute twice instead of keeping."""
    from peft.helpers import disable_input_dtype_casting
    from transformers import GradientCheckpointingLayer

    import torch

    is_half = model.device.type == "cpu" and model.dtype == torch.bfloat16
    if model.device.type == "cpu" and model.supports_gradient_checkpointing:
        # The other kind leaves small records between the freed tensors, whose memory then goes unused.
        model.activation_checkpointing_enable({"use_reentrant": True})
        layers = [layer for layer in model.modules() if isinstance(layer, GradientCheckpointingLayer)]
        for layer in layers[: len(layers) * _KEPT // (len(page.tokens) * model.dtype.itemsize)]:
            layer.gradient_checkpointing = False
    with disable_input_dtype_casting(model, active=is_half):
        (summed_loss(*predictions(model.train(), page)) * weight).backward()


def mean_loss(model: Any, pages: Sequence[Page]) -> float:
    """The loss of a token of the replies."""
    import torch

    tokens = sum(len(page.taught) for page in pages)
    with torch.no_grad():
        return sum(summed_loss(*predictions(model.eval(), page)).item() / tokens for page in pages)


def train(
    base: Any, passes: Sequence[Sequence[Page]], held_out: Sequence[Page], lora: Lora, seed: int
) -> tuple[Any, Summary]:
    """The rate falls to zero in each pass, so that the adapter is a finished one wherever training stops."""
    import torch

    with new_adapter(base, lora, seed) as model:
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, weight_decay=0.0, betas=(0.9, 0.99))
        before = best = mean_loss(model, held_out)
        kept = 0
        for number, pages in enumerate(passes):
            earlier = [weight.detach().clone() for weight in weights]
            steps = list(_steps(pages, lora.batch, seed, number))
            with bar(f"Fitting, pass {number + 1}", len(steps)) as advance:
                for place, step in enumerate(steps):
                    done = (place + 0.5) / len(steps)
                    optimiser.param_groups[0]["lr"] = lora.lr / 2**number * min(done / _WARM_UP, 1 - done)
                    tokens = sum(len(page.taught) for page in step)
                    for page in step:
                        learn(model, page, 1 / tokens)
                    take_step(optimiser, weights)
                    advance(1)
            loss = mean_loss(model, held_out)
            gain = best - loss
            if gain < 0:
                for weight, value in zip(weights, earlier, strict=True):
                    weight.data = value
                break
            best, kept = loss, kept + 1
            if gain < _WORTH_ANOTHER_PASS:
                break
    if not held_out:
        return model, {"loss_before": None, "loss_after": None, "passes": kept}
    return model, {"loss_before": before, "loss_after": best, "passes": kept}


def _steps(pages: Sequence[Page], replies: int, seed: int, number: int) -> Iterator[list[Page]]:
    """Whole pages in random order, with at least so many replies in each step but the last."""
    step: list[Page] = []
    for row in generator(seed, "pages", number).permutation(len(pages)):
        step.append(pages[row])
        if sum(page.replies for page in step) >= replies:
            yield step
            step = []
    if step:
        yield step


_TEMPERATURES = (1.0, 0.8, 0.9, 0.95, 1.05, 1.1, 1.2)
_STRENGTHS = (0.0, 0.25, 0.5, 0.75, 1.0)


class Leanings:
    """One adapter serves all authors, and ten examples show little of a person's tokenizer."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._written: dict[str, list[int]] = {}
        for page in pages:
            self._written.setdefault(page.author, []).extend(page.tokens[place] for place in page.taught)
        self._tokens, counts = np.unique(np.concatenate(list(self._written.values())), return_counts=True)
        self._shares = counts / counts.sum()

    def of(self, author: str, strength: float = 1.0) -> Bias:
        """The log of how often the author wrote a token over how often anyone would have, with one added."""
        written = self._written.get(author, [])
        own = np.bincount(np.searchsorted(self._tokens, written), minlength=len(self._tokens))
        return Bias(self._tokens, strength * np.log((own + 1) / (len(written) * self._shares + 1)))


def likeliest_sampling(model: Any, held_out: Sequence[Page], leanings: Leanings) -> Summary:
    """The temperature and the leanings' strength under which the held-out replies are likeliest."""
    import torch

    from ringtrue.simulation.engines.batching import biased

    # With no replies to judge by, the first of each wins.
    losses = dict.fromkeys(product(_STRENGTHS, _TEMPERATURES), 0.0)
    with torch.no_grad():
        for page in held_out:
            logits, targets = predictions(model.eval(), page)
            for strength in _STRENGTHS:
                bias = leanings.of(page.author, strength)
                for rows, wanted in zip(logits.split(_ROWS), targets.split(_ROWS), strict=True):
                    leaning = biased(rows, bias)
                    for temperature in _TEMPERATURES:
                        losses[strength, temperature] += summed_loss(leaning / temperature, wanted).item()
    strength, temperature = min(losses, key=losses.__getitem__)
    return {"likeliest_temperature": temperature, "leaning": strength}
