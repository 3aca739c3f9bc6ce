"""Decoding many orders at once: finished continuations leave the batch, and new prompts take their place.

Each row brings its own random number, so its neighbours never affect which token it draws.
"""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic

import torch

from ringtrue.simulation.engines.attention import (
    SHARED_MOST,
    PromptTree,
    forward,
    shared_token_bytes,
    sharing_prompts,
)
from ringtrue.simulation.engines.engine import Bias, Completion, Decoding, OrderT, Usage
from ringtrue.simulation.engines.tokenizer import PromptTokenizer
from ringtrue.simulation.settings import Sampling

Sampler = Callable[[torch.Tensor, list[float], Sampling], list[int]]

_LIKELIEST = 1024  # nearly always hold the whole nucleus, which spares sorting the vocabulary


def _require_numbers(logits: torch.Tensor) -> None:
    # A row's maximum is NaN if any of it is. Sampling would go on regardless, and give random words.
    if not logits.amax(dim=-1).isfinite().all():
        raise FloatingPointError("the logits are not numbers")


def biased(logits: torch.Tensor, bias: Bias | None) -> torch.Tensor:
    if bias is None:
        return logits
    amounts = torch.zeros(logits.shape[-1])
    amounts[bias.tokens] = torch.from_numpy(bias.amounts).float()
    return logits + amounts.to(logits.device)


def sample(logits: torch.Tensor, uniforms: list[float], sampling: Sampling) -> list[int]:
    """Temperature, then top-k, then top-p, as transformers applies them."""
    _require_numbers(logits)
    if sampling.temperature == 0:
        return logits.argmax(dim=-1).tolist()
    vocabulary = logits.shape[-1]
    scores, tokens = logits.topk(min(sampling.top_k or _LIKELIEST, vocabulary))
    scores = scores.float() / sampling.temperature
    if sampling.top_k:
        probabilities = scores.softmax(dim=-1)
    else:
        total = (logits.float() / sampling.temperature).logsumexp(dim=-1, keepdim=True)
        probabilities = (scores - total).exp()
        if vocabulary > _LIKELIEST and (probabilities.sum(dim=-1) < sampling.top_p + 1e-4).any():
            scores, tokens = logits.sort(dim=-1, descending=True)
            probabilities = (scores.float() / sampling.temperature - total).exp()
    cumulative = probabilities.cumsum(dim=-1)
    last = (cumulative < sampling.top_p).sum(dim=-1, keepdim=True).clamp(max=cumulative.shape[-1] - 1)
    points = torch.tensor(uniforms, device=logits.device)[:, None] * cumulative.gather(1, last)
    return tokens.gather(1, (cumulative < points).sum(dim=-1, keepdim=True)).flatten().tolist()


def sample_unsorted(logits: torch.Tensor, uniforms: list[float], sampling: Sampling) -> list[int]:
    """The same distribution, though other draws: where nothing is cut, nothing has to be sorted."""
    if sampling.top_k or sampling.top_p < 1 or sampling.temperature == 0:
        return sample(logits, uniforms, sampling)
    _require_numbers(logits)
    cumulative = (logits.float() / sampling.temperature).softmax(dim=-1).cumsum_(dim=-1)
    points = torch.tensor(uniforms, device=logits.device)[:, None] * cumulative[:, -1:]
    return torch.searchsorted(cumulative, points).flatten().tolist()


# Tokens in one step. A CPU multiplies at full speed from about 128 rows, and a larger batch only delays
# the moment at which a message is safe on disk.
_ROWS = {"cuda": 1024, "other": 160}
_CPU_BYTES = 2**30, 3 * 2**30  # for keys and values: as much as the weights take, within these bounds


@dataclass
class _Continuation:
    seed: int
    tokens: list[int] = field(default_factory=list)
    completion: Completion | None = None

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)


class _Round:
    """The continuations of one prompt that are drawn together."""

    def __init__(self, seeds: list[int], prompt: str, tokenizer: PromptTokenizer, decoding: Decoding) -> None:
        self._tokenizer, self._decoding = tokenizer, decoding
        self._opening = tokenizer.opening(prompt)
        self._prompt_tokens = len(tokenizer.encode(prompt)) if seeds else 0
        self.continuations = [_Continuation(seed) for seed in seeds]
        self.live = list(range(len(seeds)))
        self.depth = 0

    def uniforms(self) -> list[float]:
        return [self.continuations[index].random.random() for index in self.live]

    def append(self, tokens: list[int]) -> None:
        self.depth += 1
        at_limit = self.depth >= self._decoding.sampling.max_new_tokens
        for index, token in zip(self.live, tokens, strict=True):
            continuation = self.continuations[index]
            ended = token in self._tokenizer.end_tokens
            continuation.tokens += [] if ended else [token]
            text = self._opening + self._tokenizer.decode(continuation.tokens)
            ended = ended or (self._tokenizer.is_answer(text) and self._decoding.has_ended(text))
            if ended or at_limit:
                read = self._prompt_tokens if index == 0 else 0
                usage = Usage(prompt_tokens=read, completion_tokens=self.depth)
                continuation.completion = Completion(text, continuation.seed, cut_off=not ended, usage=usage)
        self.live = [index for index in self.live if self.continuations[index].completion is None]

    def completions(self) -> list[Completion]:
        return [each.completion for each in self.continuations if each.completion]


@dataclass
class _Slot(Generic[OrderT]):
    order: OrderT
    tree: PromptTree
    round: _Round
    first_logits: torch.Tensor | None = None  # kept, so that a redraw does not read the prompt again


class Decoder:
    def __init__(self, model: Any, tokenizer: PromptTokenizer, sample: Sampler = sample) -> None:
        self._model, self._tokenizer, self._sample = model, tokenizer, sample
        self._stem: tuple[str, PromptTree | None] = "", None
        self._token_bytes = shared_token_bytes(model)
        self.shares_prompts = self._token_bytes is not None

    def run(self, orders: Iterable[OrderT], decoding: Decoding) -> Iterator[OrderT]:
        if self._token_bytes is None:
            yield from (self._run_alone(order, decoding) for order in orders)
            return
        gpus = {weights.device for weights in self._model.parameters() if weights.is_cuda}
        # Each GPU holds its own layers' part of a token, so the fullest sets the limit.
        free = min((torch.cuda.mem_get_info(gpu)[0] for gpu in gpus), default=0)
        on_cpu = min(max(self._model.get_memory_footprint(), _CPU_BYTES[0]), _CPU_BYTES[1])
        memory = free * len(gpus) // 2 if gpus else on_cpu
        rows, room = _ROWS["cuda" if gpus else "other"], memory // self._token_bytes
        slots: list[_Slot[OrderT]] = []
        with sharing_prompts(self._model):
            for order in orders:
                tokens, first = self._tokenizer.encode(order.prompt), self._round(order, decoding)
                needed = len(tokens) + len(first.live) * decoding.sampling.max_new_tokens
                while not _has_room(slots, rows, room - needed, decoding):
                    yield from self._advance(slots, decoding)
                slots.append(_Slot(order, PromptTree(tokens, self._read(order.shared), order.heed), first))
            while slots:
                yield from self._advance(slots, decoding)

    def _advance(self, slots: list[_Slot[OrderT]], decoding: Decoding) -> list[OrderT]:
        """Take a step. The orders that it finishes leave `slots`."""
        self._step(slots, decoding)
        finished = [slot.order for slot in slots if not slot.round.live]
        slots[:] = [slot for slot in slots if slot.round.live]
        return finished

    def _read(self, shared: str) -> PromptTree | None:
        """Only the latest is kept, since orders that share a start come one after another."""
        if shared != self._stem[0]:
            tokens = self._tokenizer.encode(shared)[:SHARED_MOST] if shared else []
            tree = PromptTree(tokens) if tokens else None
            if tree:
                forward(self._model, [tree])
            self._stem = shared, tree
        return self._stem[1]

    def _round(self, order: OrderT, decoding: Decoding) -> _Round:
        return _Round(order.seeds(), order.prompt, self._tokenizer, decoding)

    def _step(self, slots: list[_Slot[OrderT]], decoding: Decoding) -> None:
        logits = forward(self._model, [slot.tree for slot in slots])
        sizes = [1 if slot.tree.is_reading_prompt else len(slot.round.live) for slot in slots]
        for slot, rows in zip(slots, logits.split(sizes), strict=True):
            rows = biased(rows, slot.order.bias)
            if slot.first_logits is None:
                slot.first_logits = rows.clone()
            while slot.round.live:
                rows = rows.expand(len(slot.round.live), -1)
                slot.round.append(self._sample(rows, slot.round.uniforms(), decoding.sampling))
                if live := slot.round.live:
                    tokens = [slot.round.continuations[index].tokens[-1] for index in live]
                    slot.tree.extend(tokens, live, slot.round.depth - 1)
                    break
                slot.order.take(slot.round.completions())
                slot.tree.prune()
                slot.round, rows = self._round(slot.order, decoding), slot.first_logits

    def _run_alone(self, order: OrderT, decoding: Decoding) -> OrderT:
        """For any other architecture: the model's own `generate`, steered by our sampler."""
        from transformers import GenerationConfig

        end = min(self._tokenizer.end_tokens, default=0)
        # Nothing of the model's own generation settings may apply, and our rounds say when a row ends.
        self._model.generation_config = GenerationConfig(pad_token_id=end)
        prompt = torch.tensor([self._tokenizer.encode(order.prompt)], device=self._model.device)
        while (current := self._round(order, decoding)).live:
            prompts = prompt.repeat(len(current.live), 1)
            self._model.generate(
                prompts,
                attention_mask=torch.ones_like(prompts),
                max_new_tokens=decoding.sampling.max_new_tokens,
                logits_processor=[
                    lambda _, logits, current=current: self._steer(
                        current, biased(logits, order.bias), decoding
                    )
                ],
                stopping_criteria=[
                    lambda ids, *_, current=current, **__: ids.new_full((len(ids),), not current.live).bool()
                ],
            )
            order.take(current.completions())
        return order

    def _steer(self, current: _Round, logits: torch.Tensor, decoding: Decoding) -> torch.Tensor:
        forced = torch.zeros_like(logits)
        if live := current.live:
            tokens = self._sample(logits[live], current.uniforms(), decoding.sampling)
            current.append(tokens)
            forced[live, tokens] = 1.0
        return forced


def _has_room(slots: list[_Slot[OrderT]], rows: int, room: int, decoding: Decoding) -> bool:
    limit = decoding.sampling.max_new_tokens
    at_worst = sum(len(slot.tree) + len(slot.round.live) * (limit - slot.round.depth) for slot in slots)
    busy = sum(max(len(slot.tree.tokens), len(slot.round.live)) for slot in slots)
    return not slots or (busy < rows and at_worst < room)
