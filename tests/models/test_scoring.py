import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue import InputError
from ringtrue.core.settings import EMBEDDING_MODEL, TOXICITY
from ringtrue.measures.classifier import Classifier, classify, parse_classifiers
from ringtrue.measures.embedding import embed
from ringtrue.models import scoring
from ringtrue.models.files import locate
from ringtrue.models.scoring import Entries, ScoreCache, by_length, text_keys
from ringtrue.selection.block import Encoder

# The tiny model reads 16 tokens, two of them special.
POSTS = ["a b c", "z", "q " * 14, "q " * 15, "a b c", "secret words", "q " * 15]


@pytest.fixture
def toxic(tiny_classifier):
    return Classifier("toxicity", str(tiny_classifier()), "toxic")


@pytest.fixture
def computed(monkeypatch):
    texts, compute = [], scoring._compute
    monkeypatch.setattr(scoring, "_compute", lambda new, *rest: texts.extend(new) or compute(new, *rest))
    return texts


@pytest.mark.parametrize("mode", ["cls", None])
def test_another_encoder_is_pooled_as_sentence_transformers_would(mode, tiny_classifier, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = tiny_classifier()
    theirs = SentenceTransformer(str(folder), device="cpu")
    if mode:
        pooling = type(theirs[1])(theirs.encode("ok").size, pooling_mode=mode)
        theirs, folder = SentenceTransformer(modules=[theirs[0], pooling], device="cpu"), tmp_path
        theirs.save(str(folder), create_model_card=False)
    expected = theirs.encode(POSTS, normalize_embeddings=True)
    np.testing.assert_allclose(embed(POSTS, device="cpu", model=str(folder)).values, expected, atol=1e-5)


def test_neural_models_read_meaning_normalised_and_style_as_typed(toxic):
    texts = ["a ｂ c❤\ufe0f don’t", "a b c❤ don't"]
    assert len(set(classify(texts, toxic).values)) == 1
    assert len(set(classify(texts, toxic, form="as_typed").values)) == 2
    assert np.array_equal(*embed(texts, device="cpu").values)
    embedded = Encoder(EMBEDDING_MODEL, "cpu").embed(texts, texts[::-1])
    assert np.array_equal(*embedded.meaning) and np.array_equal(embedded.meaning, embedded.parent)
    assert not np.allclose(*embedded.style, atol=1e-3)


def test_embedding_equals_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    texts = ["ok", "  The Café is shut 😭\n", "", "你好", "a long post, and more. " * 80, "ok"]
    ours = embed(texts, device="cpu")
    theirs = SentenceTransformer(str(locate(EMBEDDING_MODEL).path), device="cpu").encode(texts)
    np.testing.assert_allclose(ours.values, theirs, atol=1e-5)
    assert (ours.values.dtype, ours.record["truncated"], len(ours.record["revision"])) == (np.float32, 1, 40)
    assert embed([]).values.shape == (0, 384)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"problem_type": "multi_label_classification"},
        {"labels": ["toxic"]},
        {"labels": ["toxic"], "problem_type": "regression"},
    ],
)
def test_classifier_equals_the_pipeline(tiny_classifier, settings):
    from transformers import pipeline

    folder = str(tiny_classifier(**settings))
    theirs = pipeline("text-classification", folder, device="cpu")(
        POSTS, top_k=None, truncation=True, max_length=16
    )
    expected = [entry["score"] for post in theirs for entry in post if entry["label"] == "toxic"]
    ours = classify(POSTS, Classifier("x", folder, "Toxic"), device="cpu")
    np.testing.assert_allclose(ours.values, expected, atol=1e-5)
    assert np.std(expected) > 1e-3
    assert ours.record["truncated"] == 2


def test_roberta_without_a_stated_limit_reads_two_fewer_than_its_positions(tiny_classifier):
    from transformers import RobertaConfig, RobertaForSequenceClassification

    folder = tiny_classifier()
    shape = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    RobertaForSequenceClassification(RobertaConfig(max_position_embeddings=66, **shape)).save_pretrained(
        folder
    )
    scored = classify(["a " * 62, "a " * 63], Classifier("x", str(folder), "LABEL_1"))
    assert scored.record["truncated"] == 1


def test_a_wrong_label_lists_the_labels(toxic):
    with pytest.raises(InputError, match="Its labels are: calm, toxic, rude"):
        classify([], Classifier("x", toxic.model, "nasty"))


def test_a_model_without_a_head_is_no_classifier():
    with pytest.raises(InputError, match="not a trained text classifier"):
        classify(["hello"], Classifier("x", EMBEDDING_MODEL, "LABEL_1"))


def test_parsing():
    own = Classifier("toxicity", r"C:\models\mine", "hate speech")
    specs = [TOXICITY, r"Toxicity = C:\models\mine:hate speech", "joy=lab/emotion:joy"]
    assert parse_classifiers(specs) == [own, Classifier("joy", "lab/emotion", "joy")]
    assert parse_classifiers(specs[1::-1]) == [own]


@pytest.mark.parametrize(
    ("specs", "message"),
    [
        (["lab/model:joy"], "NAME=MODEL:LABEL"),
        (["joy=lab/model"], "NAME=MODEL:LABEL"),
        (["Sentiment=lab/model:good"], "has its own 'sentiment'"),
        (["text=lab/model:good"], "has its own"),
        (["../x=lab/model:good"], "cannot name a measure"),
        (["joy=lab/a:joy", "joy=lab/b:joy"], "Two classifiers"),
    ],
)
def test_bad_specifications(specs, message):
    with pytest.raises(InputError, match=message):
        parse_classifiers(specs)


def test_only_new_texts_are_computed_and_cached_truncation_counts(toxic, computed, cache):
    first = classify(POSTS, toxic)
    assert sorted(computed) == sorted(set(POSTS))
    computed.clear()
    second = classify(["new", *POSTS], toxic)
    classify(POSTS, Classifier("x", toxic.model, "rude"))
    assert computed == ["new"]
    assert np.array_equal(second.values[1:], first.values)
    assert second.record == first.record
    assert not any(b"secret" in file.read_bytes() for file in cache.rglob("*.*"))


def test_another_revision_shares_no_scores(toxic, tiny_classifier):
    other = Classifier("x", str(tiny_classifier(seed=1)), "toxic")
    assert not np.allclose(classify(POSTS, toxic).values, classify(POSTS, other).values)


def test_half_precision_never_stands_in_for_full(toxic, computed, monkeypatch):
    import torch

    def on_a_gpu(posts):
        computed.clear()
        with monkeypatch.context() as patch:
            patch.setattr("ringtrue.models.loading._precision", lambda *_: torch.float16)
            return classify(posts, toxic).values

    half = on_a_gpu(POSTS)
    assert np.array_equal(on_a_gpu(POSTS), half) and not computed
    full = classify(POSTS, toxic).values
    assert sorted(computed) == sorted(set(POSTS)) and not np.array_equal(full, half)
    assert np.array_equal(on_a_gpu([*POSTS, "new"])[:-1], half) and computed == ["new"]


def test_a_second_run_does_not_import_torch(toxic):
    expected = classify(POSTS, toxic).values.tolist()
    embed(POSTS)
    script = f"""
import sys
from ringtrue.measures.classifier import Classifier, classify
from ringtrue.measures.embedding import embed
assert classify({POSTS!r}, {toxic!r}).values.tolist() == {expected!r}
embed({POSTS!r})
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_bad_device_is_refused_even_when_all_is_cached(toxic):
    classify(POSTS, toxic)
    with pytest.raises(InputError, match="no device 'gpu'"):
        classify(POSTS, toxic, device="gpu")


def test_a_damaged_cache_is_mended(toxic, cache, computed):
    expected = classify(POSTS, toxic).values
    (file,) = cache.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:200])
    for n_computed in (5, 0):
        computed.clear()
        assert np.array_equal(classify(POSTS, toxic).values, expected)
        assert len(computed) == n_computed


def test_no_flipped_byte_gives_a_wrong_score(cache):
    keys, scores = np.sort(text_keys(["a", "b"])), ScoreCache("model")
    scores.add(Entries(keys, np.float32([[1], [2]]), np.array([False, True])))
    (file,) = cache.rglob("*.npz")
    whole = file.read_bytes()
    for place in range(len(whole)):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        for found in scores.find(keys):
            assert (found.values.tolist(), found.truncated.tolist()) == ([[1], [2]], [False, True])


def test_an_unwritable_cache_warns_and_goes_on(toxic, cache, capsys):
    cache.write_text("a file where the folder should be")
    assert classify(POSTS, toxic).values.shape == (len(POSTS),)
    assert "RINGTRUE_CACHE" in capsys.readouterr().err


def test_writers_at_once_lose_nothing():
    keys = np.sort(text_keys([str(number) for number in range(200)]))
    values = np.arange(200, dtype=np.float32)[:, None]

    def write_and_read(start):
        rows = slice(start, start + 20)
        ScoreCache("model").add(Entries(keys[rows], values[rows], np.zeros(len(keys[rows]), bool)))
        found = list(ScoreCache("model").find(keys[rows]))
        assert {value for entries in found for value in entries.values[:, 0]} == set(values[rows, 0])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_and_read, np.repeat(np.arange(0, 200, 10), 2)))


@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.integers(1, 150), st.integers(0, 40))
def test_batches_keep_the_budget_and_none_are_cheaper(lengths, budget, overhead):
    def cost(batches):
        fits = all(len(batch) == 1 or len(batch) * max(batch) <= budget for batch in batches)
        return sum(len(batch) * max(batch) + overhead for batch in batches) if fits else np.inf

    rows = list(by_length(np.array(lengths), budget=budget, overhead=overhead))
    assert sorted(np.concatenate(rows)) == list(range(len(lengths)))
    cuts = ([0, *np.flatnonzero(cut) + 1, None] for cut in product([0, 1], repeat=len(lengths) - 1))
    best = min(cost([sorted(lengths)[a:b] for a, b in pairwise(cut)]) for cut in cuts)
    assert cost([np.array(lengths)[batch] for batch in rows]) == best
