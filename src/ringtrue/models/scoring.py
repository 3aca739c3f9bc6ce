"""Running a model over posts: each distinct text once, and none that the cache holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.progress import bar
from ringtrue.core.record import ModelRecord
from ringtrue.models.batches import batch_limits, by_length, padded, token_limit, tokenise
from ringtrue.models.cache import Entries, ScoreCache, text_keys
from ringtrue.models.devices import computing
from ringtrue.models.files import ModelFiles
from ringtrue.models.loading import Kind, check_device, load, precision_on

_FULL = "float32"
_CHUNK = 4096  # posts tokenised and stored at a time, which is the most that a killed run loses

Loaded = dict[tuple[str, Kind, str], tuple[Any, Any]]
_kept: ContextVar[Loaded | None] = ContextVar("kept", default=None)


@dataclass(frozen=True)
class Scored:
    values: NDArray[np.float32]  # one row for each post
    record: ModelRecord


@dataclass(frozen=True)
class Scorer:
    """How a model turns a post into `width` numbers."""

    files: ModelFiles
    kind: Kind
    width: int
    read: Callable[[Any, Any], Any]  # (the model's output, the attention mask) -> posts x width
    limit: int | None = None  # tokens, where that is fewer than the model could read
    layers: tuple[int, ...] = ()  # the inner layers that `read` takes from the output


@contextmanager
def keeping(loaded: Loaded) -> Iterator[None]:
    """For many small calls: models stay in `loaded`, and the cache is left alone."""
    token = _kept.set(loaded)
    try:
        yield
    finally:
        _kept.reset(token)


def score_texts(texts: Sequence[str], scorer: Scorer, *, role: str, device: str) -> Scored:
    check_device(device)
    texts = list(texts)
    keys, first, inverse = np.unique(text_keys(texts), return_index=True, return_inverse=True)
    values = np.zeros((len(keys), scorer.width), dtype=np.float32)
    truncated, known = np.zeros((2, len(keys)), dtype=bool)

    def fill(entries: Entries) -> None:
        rows = np.searchsorted(keys, entries.keys)
        values[rows], truncated[rows], known[rows] = entries.values, entries.truncated, True

    def recall(precision: str) -> ScoreCache:
        known[:] = False  # one result never mixes precisions
        cache = ScoreCache(scorer.files.revision, scorer.kind, scorer.limit, scorer.layers, precision)
        for entries in cache.find(keys):
            fill(entries)
        return cache

    # Full precision serves any device, and is tried first since asking for the device imports torch.
    cache = recall(_FULL) if _kept.get() is None else None
    if cache and not known.all() and (precision := precision_on(device, scorer.kind)) != _FULL:
        cache = recall(precision)
    if not known.all():
        for entries in _compute([texts[row] for row in first[~known]], scorer, role, device):
            if cache:
                cache.add(entries)
            fill(entries)
    files, n_truncated = scorer.files, int(truncated[inverse].sum())
    return Scored(
        values[inverse],
        ModelRecord(role=role, name=files.name, revision=files.revision, truncated=n_truncated),
    )


def _compute(texts: list[str], scorer: Scorer, role: str, device: str) -> Iterator[Entries]:
    loaded, key = _kept.get(), (scorer.files.revision, scorer.kind, device)
    loaded = {} if loaded is None else loaded
    if key not in loaded:
        loaded[key] = load(scorer.files, scorer.kind, device)
    model, tokenizer = loaded[key]
    limit = scorer.limit or token_limit(scorer.files, tokenizer)
    texts = sorted(texts, key=len, reverse=True)
    # The long posts come first, so a bar that counted posts would seem stuck.
    work = np.array([min(len(text), 4 * limit) + 8 for text in texts])
    with bar(f"Measuring {role}", int(work.sum())) as advance:
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            ids, truncated = tokenise(tokenizer, chunk, limit)
            values = np.empty((len(chunk), scorer.width), dtype=np.float32)
            for rows in by_length(np.array([len(row) for row in ids]), **batch_limits(model.device.type)):
                values[rows] = _forward(model, [ids[row] for row in rows], scorer)
                advance(int(work[start + rows].sum()))
            yield Entries(text_keys(chunk), values, truncated)


def _forward(model: Any, ids: list[list[int]], scorer: Scorer) -> NDArray[np.float32]:
    import torch

    batch = padded(ids, model)
    when_full = (
        f"{model.device} ran out of memory for {scorer.files.name}. Free it, or give another --device."
    )
    with computing(when_full), torch.inference_mode():
        output = model(**batch, output_hidden_states=bool(scorer.layers))
        values = scorer.read(output, batch["attention_mask"]).float().cpu().numpy()
    if np.isfinite(values).all():
        return values
    if model.dtype == torch.float32:
        raise ModelUnavailableError(f"{scorer.files.name} gives scores that are not numbers. Choose another.")
    return _forward(model.float(), ids, scorer)  # half precision overflowed
