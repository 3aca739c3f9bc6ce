"""Time the recipe `fitted` beside `finetune` in training, and beside transformers' `generate` in writing.

    python benchmarks/fitting.py DATA [--messages 16] [--peer-messages 1]

All figures are CPU time, on replies/ubuntu.csv, with loaded models and five examples in every prompt (and,
for `fitted`, its usual ten on a training page). `generate` gets the same prompts, weights and sampling, stops
at a line break too, and redraws nothing. Where `fitted` takes bfloat16, the peers run in that and in float32.
"""

import argparse
import tempfile
import time
from itertools import chain, product
from pathlib import Path

import torch
from transformers import AutoTokenizer

import ringtrue
from ringtrue.simulation import finetune, fitted
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.settings import SimulateSettings, from_keywords
from ringtrue.simulation.store import Store
from ringtrue.simulation.users import UserSimulation

MODEL = "HuggingFaceTB/SmolLM2-135M"


def simulation(posts, **options):
    usual = {"model": MODEL, "platform": "chat", "max_new_tokens": 64, "device": "cpu", "split": "random"}
    return UserSimulation(posts, from_keywords(SimulateSettings, usual | options))


def timed(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def precisions(model):
    return list(dict.fromkeys([model.dtype, torch.float32]))


def time_training(posts):
    packed = simulation(posts, recipe="fitted", n_authors=8)
    replies = {author: own[:11] for author, own in packed.split.training.items()}
    pages, load = packed.packer.pages(replies), packed.drawing.engine.load_model
    fitted.train(load(), [pages[:1]], [], packed.settings.lora, 0)  # so that neither pays for the imports
    seconds = timed(fitted.train, load(), [pages], [], packed.settings.lora, 0)
    ours = sum(page.replies for page in pages) / seconds
    print(f"fitted: {ours:.2f} replies a second", flush=True)
    for recipe, dtype in product(("examples+finetune", "finetune"), precisions(load())):
        plain = simulation(posts, recipe=recipe, n_authors=8, n_examples=5)
        trainer = finetune.Trainer(plain.drawing.engine, plain.drawing, plain.prompter, plain.settings.lora)
        some = list(chain(*(own[:2] for own in replies.values())))
        lessons = trainer.lessons(some, plain.split.training, {})
        peer = len(lessons) / timed(finetune.train, load().to(dtype), lessons, [], plain.settings.lora, 0)
        print(f"{recipe} in {dtype}: {peer:.2f} replies a second; ratio {ours / peer:.1f}", flush=True)


def time_writing(posts, given):
    run = simulation(
        posts, recipe="fitted", n_authors=4, n_replies=given.messages, n_examples=5, temperature=1
    )
    engine = run.drawing.engine
    model = (engine.with_adapter(given.adapter) if given.adapter else engine).load_model()
    LocalEngine.load_model = lambda _: model
    tasks = run.tasks({})
    with tempfile.TemporaryDirectory() as work:
        ours = timed(run.drawing.draw, tasks, Store(Path(work)), "messages") / len(tasks)
    print(f"fitted: {ours:.2f} s for each of {len(tasks)} messages", flush=True)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    prompts = sorted((task.prompt(0) for task in tasks), key=engine.count_tokens)
    some = [prompts[int((n + 0.5) * len(prompts) / given.peer_messages)] for n in range(given.peer_messages)]
    ends = [token for token in range(len(tokenizer)) if "\n" in tokenizer.decode([token])]
    options = {"do_sample": True, "num_return_sequences": 20, **run.settings.sampling.model_dump()}
    options |= {"eos_token_id": [tokenizer.eos_token_id, *ends], "pad_token_id": tokenizer.eos_token_id}
    print(f"Prompts of {sum(map(engine.count_tokens, some)) / len(some):.0f} tokens")
    for dtype in precisions(model):
        torch.manual_seed(0)
        generate = model.to(dtype).generate
        peer = sum(timed(generate, **tokenizer(each, return_tensors="pt"), **options) for each in some) / len(
            some
        )
        print(f"generate in {dtype}: {peer:.2f} s a message; ratio {peer / ours:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=16, help="of each of four authors, at most")
    parser.add_argument("--peer-messages", type=int, default=2)
    parser.add_argument("--adapter", type=Path, help="a folder in a fitted run's work/adapters, for both")
    given = parser.parse_args()
    posts = ringtrue.read(given.data / "replies/ubuntu.csv", quiet=True)
    time_training(posts)
    time_writing(posts, given)


if __name__ == "__main__":
    main()
