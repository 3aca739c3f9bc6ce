"""The speed and the memory of the recipe `fitted`, on the open benchmark's development part.

    python benchmarks/fitting.py writing    beside transformers' `generate`, with the benchmark's adapter
    python benchmarks/fitting.py training   beside the recipe part `finetune`
    python benchmarks/fitting.py memory     the peak of a whole run, on texts joined to --characters each

Times are CPU time with loaded models, and every setting has its default. `generate` gets the same prompts,
weights, precision, sampling and leaning, stops at a line break too, and redraws nothing.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import chats
import polars as pl
import torch
from benchmark import DTYPE, FOLDER, MODEL, to_simulate
from transformers import AutoTokenizer

import ringtrue
from ringtrue.simulation import finetune, fitted
from ringtrue.simulation.engines.batching import biased
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.settings import SimulateSettings, from_keywords
from ringtrue.simulation.store import Store
from ringtrue.simulation.users import UserSimulation

USUAL = {"model": MODEL, "recipe": "fitted", "platform": "chat", "device": "cpu", "split": "given"}


def simulation(posts, given, **options):
    settings = from_keywords(SimulateSettings, USUAL | {"dtype": given.dtype} | options)
    return UserSimulation(ringtrue.read(posts, quiet=True), settings)


def timed(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def training(posts, given):
    packed = simulation(posts, given, n_authors=8)
    replies = {author: own[:11] for author, own in packed.split.training.items()}
    pages, load = packed.packer.pages(replies), packed.drawing.engine.load_model
    fitted.train(load(), [pages[:1]], [], packed.settings.lora, 0)  # so that neither pays for the imports
    seconds = timed(fitted.train, load(), [pages], [], packed.settings.lora, 0)
    ours = sum(page.replies for page in pages) / seconds
    print(f"fitted: {ours:.2f} replies a second", flush=True)
    for recipe in ("examples+finetune", "finetune"):
        plain = simulation(posts, given, recipe=recipe, n_authors=8)
        trainer = finetune.Trainer(plain.drawing.engine, plain.drawing, plain.prompter, plain.settings.lora)
        lessons = trainer.lessons([own[0] for own in replies.values()], plain.split.training, {})
        peer = len(lessons) / timed(finetune.train, load(), lessons, [], plain.settings.lora, 0)
        print(f"{recipe}: {peer:.2f} replies a second; ratio {ours / peer:.1f}", flush=True)


def writing(posts, given):
    run = simulation(posts, given)
    store = Store(given.folder / "runs/fitted/work")
    drawing, fit = fitted.Fitter(run.packer, run.drawing).fit(run.split.training, store)
    model = drawing.engine.load_model()
    LocalEngine.load_model = lambda _: model
    authors = list(run.split.training)[:3]
    tasks = [replace(task, heed=fit["heed"]) for task in run.tasks({}) if task.author in authors]
    with tempfile.TemporaryDirectory() as work:
        ours = timed(drawing.draw, tasks, Store(Path(work)), "messages") / len(tasks)
    print(f"fitted in {model.dtype}: {ours:.2f} s for each of {len(tasks)} messages", flush=True)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    ends = [token for token in range(len(tokenizer)) if "\n" in tokenizer.decode([token])]
    options = {"do_sample": True, "num_return_sequences": tasks[0].wanted, **drawing.sampling.model_dump()}
    options |= {"eos_token_id": [tokenizer.eos_token_id, *ends], "pad_token_id": tokenizer.eos_token_id}

    def generate(task):
        bias, prompt = drawing.bias(task.author), tokenizer(task.prompt(0), return_tensors="pt")
        return timed(model.generate, **prompt, **options, logits_processor=[lambda _, row: biased(row, bias)])

    tasks.sort(key=lambda task: drawing.engine.count_tokens(task.prompt(0)))
    torch.manual_seed(0)
    # Evenly spaced by length, so that a few stand for all.
    each = [generate(tasks[int((n + 0.5) * len(tasks) / given.peers)]) for n in range(given.peers)]
    peer = sum(each) / len(each)
    print(f"generate: {peer:.1f} s a message ({min(each):.1f} to {max(each):.1f}); ratio {peer / ours:.1f}")


def memory(posts, given):
    texts = cycle(posts["text"])

    def joined():
        text = next(texts)
        while len(text) < given.characters:
            text += f" {next(texts)}"
        return text

    rows = [
        (f"author {author}", joined(), joined(), row < given.replies)
        for author in range(given.authors)
        for row in range(given.replies + 2)
    ]
    posts = pl.DataFrame(rows, ["author", "parent_text", "text", "training"], orient="row")
    with tempfile.TemporaryDirectory() as out:
        print(ringtrue.simulate(posts, **USUAL, dtype=given.dtype, out=out))
    print(f"Peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")


def main():
    parts = {part.__name__: part for part in (writing, training, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--dtype", default=DTYPE)
    parser.add_argument("--peers", type=int, default=2, help="messages that `generate` answers")
    parser.add_argument("--characters", type=int, default=3400)
    parser.add_argument("--authors", type=int, default=1)
    parser.add_argument("--replies", type=int, default=5, help="of each author")
    given = parser.parse_args()
    parts[given.part](to_simulate(chats.deal(chats.fetch(given.folder)), "development"), given)


if __name__ == "__main__":
    main()
