"""Would two further scores help `population`? A trial on held-out training replies, which no audit uses.

    python benchmarks/scores.py DATA OUT [--dtype bfloat16]

OUT is that of `fitted.py` for the pool, whose adapter is reused. The model answers the messages that its fit
set aside. Its likelihood of a reply is tried as a guide to the true reply's meaning, and a fine-tuned MiniLM
as a discriminator, each beside the score that `population` has. Intervals are 95%, by resampling messages.
"""

import argparse
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import torch
from fitted import MODEL, pool_replies
from scipy.special import logit
from scipy.stats import bootstrap, zscore
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

import ringtrue
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.encoder import EncoderDetector
from ringtrue.core.settings import EMBEDDING_MODEL
from ringtrue.selection.block import Encoder, describe_block
from ringtrue.selection.merit import expected_cosine, folds_of, humanness, rarity
from ringtrue.selection.pool import usable
from ringtrue.simulation.drawing import valid
from ringtrue.simulation.fitted import Fitter, set_aside
from ringtrue.simulation.packing import TrainingText
from ringtrue.simulation.settings import SimulateSettings, from_keywords
from ringtrue.simulation.store import Store
from ringtrue.simulation.users import UserSimulation


@torch.no_grad()
def log_likelihoods(model, prompt, replies):
    """Of a token of each reply. All follow the prompt in one row, masked from each other."""
    sizes = torch.tensor([len(prompt) - 1, *(len(reply) for reply in replies)])
    owner = torch.arange(len(sizes)).repeat_interleave(sizes)
    places = torch.cat([torch.arange(sizes[0]), *(sizes[0] + torch.arange(size) for size in sizes[1:])])
    tokens = torch.tensor([*prompt[:-1], *chain(*([prompt[-1], *reply[:-1]] for reply in replies))])
    seen = ((owner == 0) | (owner == owner[:, None])).tril()
    logits = model(tokens[None], position_ids=places[None], attention_mask=seen[None, None]).logits[0]
    losses = torch.nn.functional.cross_entropy(
        logits[sizes[0] :].float(), torch.tensor([*chain(*replies)]), reduction="none"
    )
    return [-part.mean().item() for part in losses.split(sizes[1:].tolist())]


def likelihoods(run, engine, messages, texts):
    """Given the reply's own message, and how far that is above its likelihood given no message."""
    model, encode, rows = engine.load_model(), engine.tokenizer.encode, []
    for message, own in zip(messages, texts, strict=True):
        replies = [encode(f" {text}\n") for text in own]
        given, alone = (
            np.array(
                log_likelihoods(model, encode(run.prompter.render(message, parent, examples=[])), replies)
            )
            for parent in (run.prompter.shown(message.parent_text), "")
        )
        rows.append([given, given - alone])
    return np.array(rows).transpose(1, 0, 2)


def encoder_odds(block, is_true):
    """Trained on the reference and the candidates for half of the messages, and asked about the others."""
    detector = EncoderDetector(block.posts["prepared"].to_list(), EMBEDDING_MODEL)
    odds, real = np.empty(block.n_candidates), np.flatnonzero(block.is_real)
    for tested in (block.messages % 2 == 0, block.messages % 2 == 1):
        fold = Fold(np.append(np.flatnonzero(~tested & ~is_true), real), np.flatnonzero(tested), seed=0)
        odds[tested] = logit(detector.predict(fold, block.is_real, block.authors))
    return odds


def report(title, outcomes):
    """Each score's mean over the messages, and its gain over the first score."""
    (name, base), *others = outcomes.items()
    print(f"{title}\n  {name}: {base.mean():.3f}")
    for name, values in others:
        low, high = bootstrap([values - base], np.mean, rng=0).confidence_interval
        print(f"  {name}: {values.mean():.3f}; gain {low:+.3f} to {high:+.3f}", flush=True)


def best_cosines(cosines, *scores):
    """Of each message's best candidate, by a blend of the scores that other messages fitted."""
    centred = np.stack([score - score.mean(axis=1, keepdims=True) for score in scores], axis=-1)
    messages = np.arange(len(cosines))
    blend = cross_val_predict(
        LinearRegression(positive=True),
        centred.reshape(cosines.size, -1),
        cosines.ravel(),
        groups=messages.repeat(cosines.shape[1]),
        cv=GroupKFold(10),
    )
    return cosines[messages, blend.reshape(cosines.shape).argmax(axis=1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--dtype", default="auto")
    given = parser.parse_args()
    options = {"model": MODEL, "recipe": "fitted", "split": "given", "platform": "chat", "n_candidates": 20}
    settings = from_keywords(SimulateSettings, options | {"max_new_tokens": 64, "dtype": given.dtype})
    run, store = (
        UserSimulation(ringtrue.read(pool_replies(given.data)), settings),
        Store(given.out / "run/work"),
    )
    drawing, _ = Fitter(run.packer, run.drawing).fit(run.split.training, store)
    taught, held_out = set_aside(run.split.training, settings.lora.replies)
    messages, reference = [*chain(*held_out.values())], [*chain(*taught.values())]
    drawn = drawing.draw(run.packer.tasks(messages, taught, TrainingText(reference)), store, "messages")

    # The true reply is scored as one more candidate, the last of its message.
    offered = [
        (number, message.author, message.parent_text, text)
        for number, (message, each) in enumerate(zip(messages, drawn, strict=True))
        for text in (*(verdict["text"] for verdict in valid(each)), message.text)
    ]
    table = pl.DataFrame(offered, ["pair", "author", "parent_text", "text"], orient="row")
    width = settings.n_candidates + 1
    pool = usable(table, "candidates").with_columns(message=pl.col("pair").cast(pl.Int64))
    pool = pool.filter(pl.len().over("message") == width)
    block = describe_block(
        pool, usable(run.split.table(reference), "reference"), Encoder(EMBEDDING_MODEL, "cpu")
    )
    n, kept = len(pool), [messages[number] for number in pool["message"][::width]]
    print(f"{len(kept)} of {len(messages)} messages have all their candidates.")

    meaning = block.embedded.meaning[:n].reshape(len(kept), width, -1)
    cosines = np.einsum("mcd,md->mc", meaning[:, :-1], meaning[:, -1])
    expected = expected_cosine(block, block.embedded).reshape(-1, width)[:, :-1]
    texts = pool["text"].to_numpy().reshape(-1, width)[:, :-1]
    likely, gained = likelihoods(run, drawing.engine, kept, texts)
    report(
        "Mean cosine of the best candidate to the true reply",
        {
            "population's fidelity": best_cosines(cosines, expected),
            "any candidate": cosines.mean(axis=1),
            "likelihood": best_cosines(cosines, likely),
            "likelihood gained from the message": best_cosines(cosines, gained),
            "all three": best_cosines(cosines, expected, likely, gained),
        },
    )

    folds = folds_of(block, np.random.default_rng(0))
    ours = humanness(block, folds, np.column_stack([block.measures, rarity(block, folds)]))[:n]
    tuned = encoder_odds(block, np.arange(n) % width == width - 1)
    odds = {"population's humanness": ours, "fine-tuned encoder": tuned, "both": zscore(ours) + zscore(tuned)}
    rows = {name: values.reshape(-1, width) for name, values in odds.items()}
    report(
        "How often the true reply is scored above a candidate",
        {name: (values[:, -1:] > values[:, :-1]).mean(axis=1) for name, values in rows.items()},
    )


if __name__ == "__main__":
    main()
