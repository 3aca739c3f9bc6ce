"""One forward pass over many prompts, in which all continuations of a prompt share its keys and values.

The model sees a single flat row of tokens, each with its position. Only attention mixes tokens, so an
attention function registered with transformers is all that has to know whose they are.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from ringtrue.simulation.engines.engine import Heed

_NAME = "ringtrue_shared_prompt"
_PROMPT = -1  # the owner of the tokens that every continuation sees
# Below this many rows, MKL multiplies by other routines that round differently, and a reply would depend
# on which others happened to be in its batch. And oneDNN compiles and keeps a routine for each number of
# rows, so they are padded to a multiple.
_ROWS = 16
# Tokens of a shared start, and of what follows one. That takes a mask, which grows with the square.
SHARED_MOST = 2048

_trees: ContextVar[Sequence["PromptTree"]] = ContextVar("trees")


class PromptTree:
    """The keys and values of one prompt and of its continuations, in the order that they were fed."""

    def __init__(
        self, prompt: Sequence[int], stem: "PromptTree | None" = None, heed: Heed | None = None
    ) -> None:
        """As far as the prompt starts with the tokens that `stem` was fed, it is not read again."""
        self._prompt_length, self._heed = len(prompt), heed
        known = sum(takewhile(bool, map(eq, stem.tokens, prompt[:-1]))) if stem else 0
        known = known if len(prompt) - known <= SHARED_MOST else 0
        # Views with no room to spare, so that the first tokens to be stored make this tree's own copy.
        self._stored: dict[torch.nn.Module, list[torch.Tensor]] = {
            layer: [states[:, :, :known] for states in stored]
            for layer, stored in (stem._stored if stem else {}).items()
        }
        self._owners, self._positions = torch.full([known], _PROMPT), torch.arange(known)
        self.windows: set[int | None] = set()
        self._queue(prompt[known:], [_PROMPT] * (len(prompt) - known), range(known, len(prompt)))

    def __len__(self) -> int:
        return len(self._owners)

    @property
    def token_bytes(self) -> int:
        return sum(states[:, :, 0].nbytes for layer in self._stored.values() for states in layer)

    @property
    def is_reading_prompt(self) -> bool:
        return len(self) == self._prompt_length

    def extend(self, tokens: Sequence[int], owners: Sequence[int], depth: int) -> None:
        """Queue the next token of each live continuation; `depth` tokens of each came before."""
        self._queue(tokens, owners, [self._prompt_length + depth] * len(tokens))

    def prune(self) -> None:
        """Forget every continuation, and keep the prompt for the next round."""
        self._owners = self._owners[: self._prompt_length]
        self._positions = self._positions[: self._prompt_length]

    def _queue(self, tokens: Sequence[int], owners: Sequence[int], positions: Sequence[int]) -> None:
        self.tokens, self.positions = list(tokens), list(positions)
        self._owners = torch.cat([self._owners, torch.tensor(owners)])
        self._positions = torch.cat([self._positions, torch.tensor(self.positions)])
        self._masks: dict[tuple[int | None, int, torch.device], torch.Tensor] = {}

    def _mask(self, window: int | None, repeats: int, like: torch.Tensor) -> torch.Tensor:
        key = window, repeats, like.device  # a model's layers may lie on several GPUs
        if key not in self._masks:
            new = slice(-len(self.tokens), None)
            behind = self._positions[new, None] - self._positions
            seen = ((self._owners == _PROMPT) | (self._owners == self._owners[new, None])) & (behind >= 0)
            if window is not None:
                seen &= behind < window
            mask = torch.where(seen, 0.0, -torch.inf)
            if self._heed and not self.is_reading_prompt:
                mask[:, self._heed.places] += self._heed.amount
            self._masks[key] = mask.to(like).repeat(repeats, 1)
        return self._masks[key]

    def _store(self, layer: torch.nn.Module, *fresh: torch.Tensor) -> list[torch.Tensor]:
        end = len(self)
        start = end - len(self.tokens)
        stored = self._stored.setdefault(layer, [states[:, :, :0] for states in fresh])
        for index, states in enumerate(fresh):
            if stored[index].shape[2] < end:
                grown = states.new_empty(1, states.shape[1], end + max(128, end // 4), states.shape[3])
                grown[:, :, :start] = stored[index][:, :, :start]
                stored[index] = grown
            stored[index][:, :, start:end] = states
        return [states[:, :, :end] for states in stored]

    def attend(
        self, layer: torch.nn.Module, states: Sequence[torch.Tensor], scale: float | None, window: int | None
    ) -> torch.Tensor:
        query = states[0]
        keys, values = self._store(layer, *states[1:])
        self.windows.add(window)
        if len(self.tokens) == len(self) <= (window or len(self)):
            return scaled_dot_product_attention(
                query, keys, values, is_causal=True, scale=scale, enable_gqa=True
            )
        # Query heads that share a key head become more rows of one product.
        _, heads, rows, width = query.shape
        mask = self._mask(window, heads // keys.shape[1], query)
        query = query.reshape(1, keys.shape[1], -1, width)
        mixed = scaled_dot_product_attention(query, keys, values, attn_mask=mask, scale=scale)
        return mixed.reshape(1, heads, rows, -1)


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **other: Any,
) -> tuple[torch.Tensor, None]:
    if attention_mask is not None or any(
        other.get(name) is not None for name in ("softcap", "s_aux", "position_bias")
    ):
        raise NotImplementedError("this attention has terms of its own")
    output = query.new_zeros(1, query.shape[2], query.shape[1], value.shape[3])
    start = 0
    for tree in _trees.get():
        rows = slice(start, start + len(tree.tokens))
        states = query[:, :, rows], key[:, :, rows], value[:, :, rows]
        output[:, rows] = tree.attend(module, states, scaling, sliding_window).transpose(1, 2)
        start = rows.stop
    return output, None


AttentionInterface.register(_NAME, _attention)


@contextmanager
def sharing_prompts(model: Any) -> Iterator[None]:
    usual = model.config._attn_implementation
    model.set_attn_implementation(_NAME)
    try:
        yield
    finally:
        model.set_attn_implementation(usual)


@torch.inference_mode()
def forward(model: Any, trees: Sequence[PromptTree]) -> torch.Tensor:
    """Feed each tree's queued tokens. One row of logits for a prompt, and one for each continuation."""
    tokens: list[int] = []
    positions: list[int] = []
    wanted: list[int] = []
    for tree in trees:
        start = len(tokens)
        tokens += tree.tokens
        positions += tree.positions
        wanted += range(len(tokens) - 1 if tree.is_reading_prompt else start, len(tokens))

    def padded(values: list[int]) -> list[int]:
        return values + [0] * (-len(values) % _ROWS)

    context = _trees.set(trees)
    try:
        output = model(
            input_ids=torch.tensor([padded(tokens)], device=model.device),
            position_ids=torch.tensor([padded(positions)], device=model.device),
            # A list, since a tensor would be put on the first GPU and then used on the last.
            logits_to_keep=padded(wanted),
            use_cache=False,
        )
    finally:
        _trees.reset(context)
    return output.logits[0, : len(wanted)]


@torch.inference_mode()
def shared_token_bytes(model: Any) -> int | None:
    """The memory that a token takes; None unless sharing gives the model's own logits on a trial."""
    config = model.config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ())
    # Frequencies that follow the longest position would follow the batch.
    follows_batch = any(
        kind in str(getattr(config, "rope_parameters", "")) for kind in ("dynamic", "longrope")
    )
    if not model.is_backend_compatible() or layers - {"full_attention", "sliding_attention"} or follows_batch:
        return None
    expected = (
        model(input_ids=torch.tensor([[15, 16, 17, 18, 19]], device=model.device)).logits[0, -1].float()
    )
    other, tree = PromptTree([11, 12, 13, 14]), PromptTree([15, 16, 17, 18])
    try:
        with sharing_prompts(model):
            forward(model, [other, tree])
            tree.extend([20, 19], [0, 1], depth=0)
            found = forward(model, [tree])[1].float()
    except (NotImplementedError, TypeError, ValueError, RuntimeError, IndexError):
        return None
    window = getattr(config, "sliding_window", None)
    if window and layers != {"full_attention"} and tree.windows == {None}:
        return None  # its window is only in the mask that we skip, and the trial is too short to show it
    tolerance = 1e-3 if model.dtype == torch.float32 else 0.1
    agrees = (found - expected).norm() <= tolerance * (expected - expected.mean()).norm()
    return tree.token_bytes if agrees and tree.token_bytes else None
