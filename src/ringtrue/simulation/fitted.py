"""The recipe `fitted`: an adapter trained on packed pages, and sampled as its authors write.

Held-out replies decide when training stops, the temperature, how far to lean to each author's words, and how
much to heed the message.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, product
from typing import Any

import numpy as np

from ringtrue.core.errors import InputError
from ringtrue.core.progress import bar, note, warn
from ringtrue.core.seeds import content_key, generator
from ringtrue.simulation.drawing import METHOD_VERSION, Drawing
from ringtrue.simulation.engines.engine import Bias
from ringtrue.simulation.finetune import Summary, new_adapter, stored_adapter, take_step
from ringtrue.simulation.heeding import choose_heed
from ringtrue.simulation.packing import Packer, Page
from ringtrue.simulation.settings import Lora
from ringtrue.simulation.split import Reply
from ringtrue.simulation.store import Store
from ringtrue.stats.arrays import Codes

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

        digests = [[page.digest() for page in pages] for pages in (*passes, held_out)]
        key = content_key(engine.describe(), lora.model_dump(), seed, digests, METHOD_VERSION)[:32]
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
        trials = self.packer.tasks(list(chain(*watched.values())), taught)
        heed = choose_heed(drawing, trials, list(chain(*training.values())), store, engine.device)
        return drawing, summary | {"temperature": sampling.temperature} | heed


_WARM_UP = 0.05  # of a pass
_WORTH_ANOTHER_PASS = 0.02  # the fall in held-out loss
_PADDING = -1
_SHAPES = 16  # lengths are padded to a multiple, since oneDNN compiles and keeps a routine for each shape
# On a CPU, a page's tokens times the bytes of a number, up to which every layer keeps its activations for
# the backward pass. That is under 1 GB in a model of 135M weights.
_KEPT = 1024
_ROWS = 64  # of logits, whose loss is taken at once
# A small model's replies stray from their messages. At 0.3 they keep closer to them than people do.
_EMPHASIS, _MOST_EMPHASIS = 0.2, 4


def _logits(model: Any, page: Page) -> Any:
    """A row for each token of the replies, and some to pad."""
    import torch

    def padded(values: Codes) -> list[int]:
        return [*values.tolist(), *[0] * (-len(values) % _SHAPES)]

    room = getattr(model.config, "max_position_embeddings", None)
    return model(
        input_ids=torch.tensor([padded(page.tokens)[:room]], device=model.device),
        logits_to_keep=padded(page.taught - 1),  # a list, for any GPU
        use_cache=False,
    ).logits.squeeze(0)


def _in_parts(logits: Any, page: Page) -> Iterator[tuple[Any, Any]]:
    """A few rows at a time, with their tokens, since a loss takes several copies of its logits."""
    import torch

    targets = torch.full([len(logits)], _PADDING, device=logits.device)
    targets[: len(page.taught)] = torch.from_numpy(page.tokens[page.taught])
    return zip(logits.split(_ROWS), targets.split(_ROWS), strict=True)


def summed_loss(logits: Any, targets: Any) -> Any:
    return _losses([(logits, targets)]).sum()


@contextmanager
def _in_its_precision(model: Any) -> Iterator[None]:
    """In bfloat16, PEFT would copy each layer's input to the adapter's float32, and keep the copy."""
    import torch
    from peft.helpers import disable_input_dtype_casting

    is_half = model.device.type == "cpu" and model.dtype == torch.bfloat16
    with disable_input_dtype_casting(model, active=is_half), torch.autocast("cpu", enabled=is_half):
        yield


def predictions(model: Any, page: Page) -> Iterator[tuple[Any, Any]]:
    """Logits for the tokens of the replies, and those tokens, in parts."""
    import torch

    with torch.no_grad(), _in_its_precision(model):
        return _in_parts(_logits(model.eval(), page), page)


def _losses(parts: Iterable[tuple[Any, Any]]) -> Any:
    """Of each token, and 0 for padding."""
    import torch
    from torch.nn.functional import cross_entropy

    each = partial(cross_entropy, ignore_index=_PADDING, reduction="none")
    return torch.cat([each(logits.float(), targets) for logits, targets in parts])


def emphases(helps: Any) -> Any:
    """A token counts more, the more its message `helps` to foresee it. They average 1."""
    weights = (_EMPHASIS * helps).exp().clamp(1 / _MOST_EMPHASIS, _MOST_EMPHASIS)
    return weights / weights.mean()


def learn(model: Any, page: Page, weight: float) -> None:
    """Add the gradient of the page's loss. The longer it is, the more layers compute twice."""
    import torch
    from transformers import GradientCheckpointingLayer

    bare = _losses(predictions(model, page.bare)) if page.bare else None
    if model.device.type == "cpu" and model.supports_gradient_checkpointing:
        # The other kind leaves small records between the freed tensors, whose memory then goes unused.
        model.activation_checkpointing_enable({"use_reentrant": True})
        layers = [layer for layer in model.modules() if isinstance(layer, GradientCheckpointingLayer)]
        for layer in layers[: len(layers) * _KEPT // (len(page.tokens) * model.dtype.itemsize)]:
            layer.gradient_checkpointing = False
    with _in_its_precision(model):
        logits = _logits(model.train(), page)
        origin = torch.autograd.graph.get_gradient_edge(logits)
        weights, n = torch.full([len(logits)], weight, device=logits.device), len(page.taught)
        if bare is not None:
            weights[:n] *= emphases((bare - _losses(_in_parts(logits.detach(), page)))[:n])
        # The logits are the largest tensor of all, so their gradient is written over them.
        for (rows, targets), own in zip(_in_parts(logits.detach(), page), weights.split(_ROWS), strict=True):
            part = rows.detach().requires_grad_()
            rows.copy_(*torch.autograd.grad(_losses([(part, targets)]), part, own))
        torch.autograd.backward([origin], [logits.detach()])


def mean_loss(model: Any, pages: Sequence[Page]) -> float:
    """The loss of a token of the replies."""
    tokens = sum(len(page.taught) for page in pages)
    return sum(summed_loss(*part).item() / tokens for page in pages for part in predictions(model, page))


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
    """One adapter serves all authors, and ten examples show little of a person's vocabulary."""

    def __init__(self, pages: Sequence[Page]) -> None:
        """Each author's pages come one after another."""
        self._written: dict[str, Codes] = {
            author: np.concatenate([page.tokens[page.taught] for page in own])
            for author, own in groupby(pages, lambda page: page.author)
        }
        self._tokens, counts = np.unique(np.concatenate(list(self._written.values())), return_counts=True)
        self._shares = counts / counts.sum()

    def of(self, author: str, strength: float = 1.0) -> Bias:
        """The log of how often the author wrote a token over how often anyone would have, with one added."""
        written = self._written.get(author, self._tokens[:0])
        own = np.bincount(np.searchsorted(self._tokens, written), minlength=len(self._tokens))
        return Bias(self._tokens, strength * np.log((own + 1) / (len(written) * self._shares + 1)))


def likeliest_sampling(model: Any, held_out: Sequence[Page], leanings: Leanings) -> Summary:
    """The temperature and the leanings' strength under which the held-out replies are likeliest."""
    import torch

    from ringtrue.simulation.engines.batching import biased

    # With no replies to judge by, the first of each wins.
    losses = dict.fromkeys(product(_STRENGTHS, _TEMPERATURES), 0.0)
    for page in held_out:
        for logits, targets in predictions(model, page):
            # Most tokens neither lean nor are written, so one column stands for them all.
            kept = torch.tensor([*leanings.of(page.author).tokens, *targets.clamp(min=0).tolist()]).unique()
            kept, logits = kept.to(logits.device), logits.float()
            rest, places = logits.index_fill(1, kept, -torch.inf), torch.searchsorted(kept, targets)
            rests = {each: (rest / each).logsumexp(dim=1, keepdim=True) for each in _TEMPERATURES}
            for strength in _STRENGTHS:
                leaning = biased(logits, leanings.of(page.author, strength))[:, kept]
                for temperature, others in rests.items():
                    scores = torch.cat([leaning / temperature, others], dim=1)
                    loss = summed_loss(scores, places.where(targets != _PADDING, _PADDING))
                    losses[strength, temperature] += loss.item()
    strength, temperature = min(losses, key=losses.__getitem__)
    return {"likeliest_temperature": temperature, "leaning": strength}
