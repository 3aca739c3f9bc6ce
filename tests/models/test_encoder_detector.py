import numpy as np
import pytest
import torch

from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.encoder import EncoderDetector, TrainingSchedule, schedule
from ringtrue.core.seeds import generator
from ringtrue.models.files import locate
from ringtrue.models.loading import load


def posts(n, share=0.5):
    random = np.random.default_rng(0)
    labels = random.random(n) < share
    letters = [random.choice(list("abcd" if label else "wxyz"), random.integers(1, 14)) for label in labels]
    return [" ".join(row) for row in letters], labels


def fold(n_train, n_test, seed=0):
    return Fold(np.arange(n_train), np.arange(n_train, n_train + n_test), seed)


def test_paper_settings_turn_at_5000_rows():
    assert schedule("paper", fold(4000, 1000), 768) == TrainingSchedule(3, 2e-5, 32, 375, 300, 0.01)
    assert schedule("paper", fold(3999, 1000), 384) == TrainingSchedule(6, 3e-5, 16, 1500, 150, 0.1)


def test_training_equals_a_plain_loop_over_padded_batches(tiny_classifier, monkeypatch):
    from transformers import get_linear_schedule_with_warmup

    folder = str(tiny_classifier(("a", "b"), hidden_dropout_prob=0, attention_probs_dropout_prob=0))
    texts, labels = posts(60, share=0.3)
    monkeypatch.setattr(
        "ringtrue.comparison.detectors.encoder.batch_limits", lambda _: {"budget": 40, "overhead": 1}
    )
    monkeypatch.setattr(
        "ringtrue.comparison.detectors.encoder.schedule", lambda *_: TrainingSchedule(2, 3e-3, 16, 6, 1, 0.1)
    )
    ours = EncoderDetector(texts, folder, device="cpu").predict(fold(40, 20), labels, np.arange(60))

    model, tokenizer = load(locate(folder), "detector", "cpu")

    def logits(rows):
        return model(**tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")).logits

    before = logits(range(40, 60)).softmax(1)[:, 1].detach().numpy()
    groups = [
        {"params": [p], "weight_decay": 0.0 if "bias" in name or "LayerNorm" in name else 0.1}
        for name, p in model.named_parameters()
    ]
    optimiser = torch.optim.AdamW(groups, lr=3e-3)
    scheduler = get_linear_schedule_with_warmup(optimiser, 1, 6)
    loss = torch.nn.CrossEntropyLoss(weight=torch.tensor(20 / np.bincount(labels[:40])).float())
    random = generator(0, "encoder batches")
    for _ in range(2):
        for rows in np.split(random.permutation(40), [16, 32]):
            loss(logits(rows), torch.tensor(labels[rows]).long()).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            scheduler.step()
            optimiser.zero_grad()
    plain = logits(range(40, 60)).softmax(1)[:, 1].detach().numpy()
    assert np.abs(plain - before).max() > 0.05
    np.testing.assert_allclose(ours, plain, atol=1e-4)


def test_learns_under_a_new_head_and_never_reads_test_labels(tiny_classifier):
    folder = tiny_classifier(problem_type="multi_label_classification", initializer_range=0.05)
    texts, labels = posts(200, share=0.25)
    detector = EncoderDetector([*texts, "a " * 50], str(folder), device="cpu")
    labels, groups = np.append(labels, True), np.arange(201)
    state = torch.get_rng_state()
    probabilities = detector.predict(fold(150, 51), labels, groups)
    assert np.mean((probabilities > 0.5) == labels[150:]) > 0.95
    assert torch.equal(state, torch.get_rng_state())
    assert detector.record["truncated"] == 1

    assert 0 < detector.estimate_seconds([fold(150, 51)]) < 60
    labels[150:] ^= True
    assert np.array_equal(detector.predict(fold(150, 51), labels, groups), probabilities)


def test_an_estimate_needs_only_one_batch(tiny_classifier):
    detector = EncoderDetector(posts(4)[0], str(tiny_classifier()), device="cpu", training="paper")
    assert detector.estimate_seconds([fold(3, 1)]) > 0
    assert detector.estimate_seconds([]) == pytest.approx(0)
