"""Running a model over posts, in batches of like length: each distinct text once, and none that is cached."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ringtrue.core.errors import ExternalError, ModelUnavailableError
from ringtrue.core.files import atomic_path, cache_folder
from ringtrue.core.progress import bar, warn
from ringtrue.core.record import ModelRecord
from ringtrue.core.seeds import content_key
from ringtrue.core.version import FORMAT_VERSION
from ringtrue.models.files import ModelFiles
from ringtrue.models.loading import Kind, check_device, computing, load, precision_on

_FULL = "float32"
_CHUNK = 4096  # posts tokenised and stored at a time, which is the most that a killed run loses

Loaded = dict[tuple[str, Kind, str], tuple[Any, Any]]
_kept: ContextVar[Loaded | None] = ContextVar("kept", default=None)


@dataclass(frozen=True)
class ModelScores:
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


@dataclass(frozen=True)
class Entries:
    keys: NDArray[np.bytes_]
    values: NDArray[np.float32]  # one row for each key
    truncated: NDArray[np.bool_]


@contextmanager
def keeping(loaded: Loaded) -> Iterator[None]:
    """For many small calls: models stay in `loaded`, and the cache is left alone."""
    token = _kept.set(loaded)
    try:
        yield
    finally:
        _kept.reset(token)


def score_texts(texts: Sequence[str], scorer: Scorer, *, role: str, device: str) -> ModelScores:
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
    return ModelScores(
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


def token_limit(files: ModelFiles, tokenizer: Any) -> int:
    """The longest input that the model reads."""
    config = files.read_json("config.json")
    positions = config.get("max_position_embeddings") or config.get("n_positions") or 0
    if positions > 0 and (positions - 2) % 64 == 0:
        positions -= 2  # RoBERTa and its kin (514, 130) number their tokens from 2
    # A tokenizer that was saved without a limit claims 1e30.
    return int(
        min((limit for limit in (positions, tokenizer.model_max_length) if 0 < limit < 1e9), default=512)
    )


def tokenise(tokenizer: Any, texts: Sequence[str], limit: int) -> tuple[list[list[int]], NDArray[np.bool_]]:
    """Each text's ids, cut to `limit`, and whether it was cut."""

    def encode(some: list[str], length: int) -> list[list[int]]:
        options = {"return_attention_mask": False, "return_token_type_ids": False}
        return tokenizer(some, truncation=True, max_length=length, **options)["input_ids"] if some else []

    ids = encode(list(texts), limit + 1)
    truncated = np.array([len(row) > limit for row in ids], dtype=bool)
    rows = np.flatnonzero(truncated).tolist()
    # Encoded again, since slicing would cut off the closing special token.
    for row, shorter in zip(rows, encode([texts[row] for row in rows], limit), strict=True):
        ids[row] = shorter
    return ids, truncated


def by_length(lengths: NDArray[np.intp], *, budget: int, overhead: int) -> Iterator[NDArray[np.intp]]:
    """Split rows into the batches that cost least, longest first so that a lack of memory shows at once.

    A batch costs its padded tokens, at most `budget` unless it is one row, plus `overhead` for the call.
    """
    order = np.argsort(lengths, kind="stable")
    widths = np.maximum(lengths[order], 1)
    cost = np.zeros(len(order) + 1)
    start = np.zeros(len(order) + 1, dtype=np.intp)
    for end, width in enumerate(widths, start=1):
        first = max(end - max(budget // width, 1), 0)
        options = cost[first:end] + np.arange(end - first, 0, -1) * width
        start[end] = first + options.argmin()
        cost[end] = options.min() + overhead
    end = len(order)
    while end:
        yield order[start[end] : end]
        end = start[end]


def batch_limits(device: str) -> dict[str, int]:
    """A CPU is fastest while a batch fits its caches, and a GPU when it is called seldom."""
    return {"budget": 1024, "overhead": 48} if device == "cpu" else {"budget": 16_384, "overhead": 2048}


def padded(rows: Sequence[Sequence[int]], model: Any) -> dict[str, Any]:
    """A batch as the model's keyword arguments."""
    import torch

    if model.config.pad_token_id is None:
        # A decoder finds a post's last token by this id, and takes no batch without one.
        end = getattr(model.config, "eos_token_id", None)
        model.config.pad_token_id = end if isinstance(end, int) else 0
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    ids = np.full(mask.shape, model.config.pad_token_id, dtype=np.int64)
    ids[mask] = [token for row in rows for token in row]
    if getattr(model.config, "summary_type", None) == "last":  # XLNet classifies from the last position
        shift = (np.arange(mask.shape[1]) + lengths[:, None]) % mask.shape[1]
        ids, mask = np.take_along_axis(ids, shift, 1), np.take_along_axis(mask, shift, 1)
    return {
        "input_ids": torch.from_numpy(ids).to(model.device),
        "attention_mask": torch.from_numpy(mask).long().to(model.device),
    }


def text_keys(texts: Sequence[str]) -> NDArray[np.bytes_]:
    digests = (hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="S16")


class ScoreCache:
    """A model's scores, by hash of the text.

    Each batch of new scores is one file that is renamed into place and never changed. So processes
    share the cache without locks, which network disks do not honour.
    """

    def __init__(self, *identity: object) -> None:
        """`identity` is all but the text that decides a score: the revision, and how the model is read."""
        self._folder = cache_folder() / "scores" / content_key(FORMAT_VERSION, *identity)[:32]
        self._writable = True

    def find(self, wanted: NDArray[np.bytes_]) -> Iterator[Entries]:
        """The stored entries for those of the sorted keys `wanted` that have one."""
        try:
            paths = sorted(self._folder.glob("[0-9a-f]*.npz")) if len(wanted) else []
        except OSError:
            return
        for path in paths:
            if entries := _read_entries(path, wanted):
                yield entries

    def add(self, entries: Entries) -> None:
        if not self._writable:
            return
        name = hashlib.blake2b(entries.keys.tobytes(), digest_size=16).hexdigest()
        try:
            with atomic_path(self._folder / f"{name}.npz") as temporary:
                np.savez(temporary, format_version=FORMAT_VERSION, **vars(entries))
        except ExternalError:
            self._writable = False
            warn(
                f"Cannot write to {self._folder.parent}, so the next run computes these scores again. "
                "Set RINGTRUE_CACHE to a folder that can be written."
            )


def _read_entries(path: Path, wanted: NDArray[np.bytes_]) -> Entries | None:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            keys = stored["keys"]
            hits = wanted[np.minimum(np.searchsorted(wanted, keys), len(wanted) - 1)] == keys
            if stored["format_version"] != FORMAT_VERSION or not hits.any():
                return None
            return Entries(keys[hits], stored["values"][hits], stored["truncated"][hits])
    except Exception:  # the archive's checksums catch damage, as many kinds of error; it is computed again
        return None
