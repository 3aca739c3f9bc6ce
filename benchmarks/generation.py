"""Time the local engine beside transformers' `generate` and, if given one, a server.

    python benchmarks/generation.py DATA [--messages 25] [--server http://127.0.0.1:8080/v1]

Twenty one-line candidates for each message of replies/ubuntu.csv, with five examples in the prompt. Our time
is all of `simulate`, with loading and redraws. `generate` gets the same prompts and a loaded model, stops at
a line break too, and redraws nothing.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from transformers import AutoModelForCausalLM, AutoTokenizer

import ringtrue

MODEL = "HuggingFaceTB/SmolLM2-135M"
CANDIDATES = 20
SAMPLING = {"temperature": 0.8, "top_p": 0.9, "top_k": 50, "max_new_tokens": 64}


def simulate(data, messages, **engine):
    options = {
        "recipe": "examples",
        "n_examples": 5,
        "n_authors": messages,
        "n_replies": 1,
        "split": "random",
        "platform": "chat",
    }
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        result = ringtrue.simulate(
            data / "replies/ubuntu.csv",
            model=MODEL,
            out=out,
            n_candidates=CANDIDATES,
            quiet=True,
            **options | SAMPLING | engine,
        )
        return (time.perf_counter() - start) / messages, result


def generate(prompts, tokenizer):
    import torch

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32, use_kernels=False)
    ends = [token for token in range(len(tokenizer)) if "\n" in tokenizer.decode([token])]
    torch.manual_seed(0)
    start = time.perf_counter()
    for prompt in prompts:
        model.generate(
            **tokenizer(prompt, return_tensors="pt"),
            do_sample=True,
            num_return_sequences=CANDIDATES,
            eos_token_id=[tokenizer.eos_token_id, *ends],
            pad_token_id=tokenizer.eos_token_id,
            **SAMPLING,
        )
    return (time.perf_counter() - start) / len(prompts)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--messages", type=int, default=25)
    parser.add_argument("--peer-messages", type=int, default=3, help="for the slower ones")
    parser.add_argument("--server", help="one that serves the same model")
    given = parser.parse_args()
    ours, result = simulate(given.data, given.messages)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    prompts = sorted(result.prompts["prompt"], key=lambda prompt: len(tokenizer.encode(prompt)))
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # Evenly spaced by length, so that a few stand for all.
    some = [prompts[int((n + 0.5) * len(prompts) / given.peer_messages)] for n in range(given.peer_messages)]
    tokens = [np.mean([len(tokenizer.encode(prompt)) for prompt in own]) for own in (prompts, some)]
    print(
        f"ringtrue: {ours:.2f} s a message, {gigabytes:.1f} GB, prompts of {tokens[0]:.0f} tokens", flush=True
    )
    peer = generate(some, tokenizer)
    print(f"generate: {peer:.2f} s a message, prompts of {tokens[1]:.0f} tokens; ratio {peer / ours:.1f}")
    if given.server:
        served, _ = simulate(given.data, given.peer_messages, server=given.server, kind="base")
        print(f"server: {served:.2f} s a message")


if __name__ == "__main__":
    main()
