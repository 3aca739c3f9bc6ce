"""A detector that fine-tunes a Hugging Face encoder."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ringtrue.comparison.detectors.detector import Fold
from ringtrue.core.errors import ExternalError
from ringtrue.core.progress import bar
from ringtrue.core.record import ModelRecord
from ringtrue.core.seeds import generator
from ringtrue.models.files import locate
from ringtrue.models.loading import computing, has_bfloat16, load, load_tokenizer, pick_device
from ringtrue.models.scoring import batch_limits, by_length, padded, token_limit, tokenise

Training = Literal["default", "paper"]

_MAX_TOKENS = 512


@dataclass(frozen=True)
class TrainingSchedule:
    """AdamW, linear warm-up and decay, gradients clipped to norm 1. The test fold picks no epoch."""

    epochs: int
    learning_rate: float
    batch: int
    steps: int
    warmup_steps: int
    weight_decay: float


def schedule(training: Training, fold: Fold, hidden_size: int) -> TrainingSchedule:
    n_train = len(fold.train)
    if training == "paper" and n_train + len(fold.test) >= 5000:
        return TrainingSchedule(3, 2e-5, 32, 3 * math.ceil(n_train / 32), 300, 0.01)
    per_epoch = math.ceil(n_train / 16)
    if training == "paper":
        return TrainingSchedule(6, 3e-5, 16, 6 * per_epoch, math.ceil(6 * per_epoch / 10), 0.1)
    # Fine-tuning fails when it has too few steps, and a narrower model needs larger ones.
    epochs = min(max(3, math.ceil(200 / per_epoch)), 10)
    steps = epochs * per_epoch
    return TrainingSchedule(epochs, 3e-5 * 768 / hidden_size, 16, steps, math.ceil(steps / 10), 0.01)


class EncoderDetector:
    def __init__(
        self, texts: Sequence[str], model: str, *, device: str = "auto", training: Training = "default"
    ) -> None:
        self._files = locate(model)
        self._device = pick_device(device)
        self._training = training
        tokenizer = load_tokenizer(self._files)
        limit = min(token_limit(self._files, tokenizer), _MAX_TOKENS)
        self._ids, truncated = tokenise(tokenizer, texts, limit)
        self._lengths = np.array([len(row) for row in self._ids], dtype=np.intp)
        self.record = ModelRecord(
            role="detector", name=model, revision=self._files.revision, truncated=int(truncated.sum())
        )

    def predict(self, fold: Fold, labels: NDArray[np.bool_], groups: NDArray[np.intp]) -> NDArray[np.float64]:
        with self._fresh_model(fold.seed) as model:
            plan = self._schedule(fold, model)
            with bar(f"Training {self._files.name}", plan.steps) as advance:
                for _ in self._train(model, fold, labels, plan):
                    advance(1)
            return self._probabilities(model, fold.test)

    def estimate_seconds(self, folds: Sequence[Fold]) -> float:
        """Time a few real steps on a model that is then thrown away, and scale by tokens."""
        if not folds:
            return 0.0
        with self._fresh_model(0) as model:
            plans = [self._schedule(fold, model) for fold in folds]
            steps = self._train(model, folds[0], np.arange(len(self._ids)) % 2 == 0, plans[0])
            next(steps)  # also allocates the optimiser
            start = time.perf_counter()
            timed = [rows for _, rows in zip(range(2), steps, strict=False)]
            seconds = time.perf_counter() - start
        # A test post is read once and forwards only, at about a third of the cost.
        tokens = sum(
            plan.epochs * self._lengths[fold.train].sum() + self._lengths[fold.test].sum() / 3
            for fold, plan in zip(folds, plans, strict=True)
        )
        return float(seconds * tokens / self._lengths[np.concatenate(timed)].sum())

    def _schedule(self, fold: Fold, model: Any) -> TrainingSchedule:
        return schedule(self._training, fold, getattr(model.config, "hidden_size", 768))

    @contextmanager
    def _fresh_model(self, seed: int) -> Iterator[Any]:
        import torch

        when_full = (
            f"{self._device} ran out of memory in training {self._files.name}. "
            "Choose a smaller --detector, or another --device."
        )
        with computing(when_full), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield load(self._files, "detector", self._device)[0]

    def _train(
        self, model: Any, fold: Fold, labels: NDArray[np.bool_], plan: TrainingSchedule
    ) -> Iterator[Any]:
        """Yields each step's rows once the step is taken."""
        import torch

        optimiser, scheduler = _optimiser(model, plan)
        kept: Any = _sparse_word_gradients(model) if self._device == "cpu" else None
        weights = 1 / np.maximum(np.bincount(labels[fold.train], minlength=2), 1)
        random = generator(fold.seed, "encoder batches")
        model.train()
        for _ in range(plan.epochs):
            order = random.permutation(fold.train)
            for start in range(0, len(order), plan.batch):
                rows = order[start : start + plan.batch]
                self._backward(model, rows, labels[rows].astype(np.int64), weights)
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimiser.step()
                scheduler.step()
                for parameter in model.parameters():
                    parameter.grad = parameter.grad.zero_() if parameter is kept else None
                yield rows

    def _backward(
        self, model: Any, rows: NDArray[np.intp], targets: NDArray[np.int64], weights: NDArray[np.float64]
    ) -> None:
        """The gradient of a random batch's weighted mean loss, summed over parts of like length."""
        import torch

        shares = torch.tensor(weights / weights[targets].sum(), dtype=torch.float32, device=model.device)
        for part, logits in self._logits(model, rows):
            truth = torch.from_numpy(targets[part]).to(model.device)
            torch.nn.functional.cross_entropy(logits, truth, weight=shares, reduction="sum").backward()

    def _logits(self, model: Any, rows: NDArray[np.intp]) -> Iterator[tuple[NDArray[np.intp], Any]]:
        import torch

        limits = batch_limits(self._device)
        if model.training:
            limits["budget"] = min(limits["budget"], 4096)  # the backward pass keeps every activation
        half = has_bfloat16(self._device)
        for part in by_length(self._lengths[rows], **limits):
            with torch.autocast("cuda", dtype=torch.bfloat16, enabled=half):
                logits = model(**padded([self._ids[row] for row in rows[part]], model)).logits
            yield part, logits.float()

    def _probabilities(self, model: Any, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        import torch

        margins = np.empty(len(rows))
        with torch.inference_mode():
            for part, logits in self._logits(model.eval(), rows):
                margins[part] = (logits[:, 1] - logits[:, 0]).cpu().numpy()
        if not np.isfinite(margins).all():
            raise ExternalError(f"Training {self._files.name} diverged. Choose another --detector.")
        return expit(margins)


def _optimiser(model: Any, plan: TrainingSchedule) -> tuple[Any, Any]:
    import torch
    from transformers import get_linear_schedule_with_warmup

    # As in transformers' Trainer, biases and layer norms do not decay.
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": plan.weight_decay},
        {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, lr=plan.learning_rate, fused=True)
    return optimiser, get_linear_schedule_with_warmup(optimiser, plan.warmup_steps, plan.steps)


def _sparse_word_gradients(model: Any) -> Any:
    """Have each backward pass add its few words to one standing gradient, not build a vocabulary's worth."""
    import torch

    words = model.get_input_embeddings()
    words.sparse = True
    words.weight.grad = torch.zeros_like(words.weight)
    return words.weight
