import json
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError
from pathlib import Path

import polars as pl
import pytest

import ringtrue
from ringtrue.core.schema import POST_COLUMNS
from ringtrue.simulation import finetune
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.prompts import OURS
from ringtrue.simulation.recipe import ReplyIndex
from ringtrue.simulation.settings import ModelSettings

EVERYTHING = "persona+examples+retrieval+finetune"


@pytest.fixture
def simulate(replies, tiny, tmp_path):
    def run(data=replies, **options):
        usual = {"model": tiny["base"], "out": tmp_path / "out", "n_replies": 2, "n_candidates": 3}
        if "persona" in options.get("recipe", ""):
            usual["persona_model"] = tiny["instruct"]
        return ringtrue.simulate(data, **usual | {"max_new_tokens": 24, "device": "cpu"} | options)

    return run


@pytest.fixture
def generated(monkeypatch):
    """The prompts that reach a local model."""
    prompts, run = [], LocalEngine.run

    def watched(self, orders, decoding):
        for order in run(self, orders, decoding):
            prompts.append(order.prompt)
            yield order

    monkeypatch.setattr(LocalEngine, "run", watched)
    return prompts


def test_the_folder_holds_posts_tables_that_share_their_pairs(simulate):
    result = simulate(recipe="examples")
    for name in ("observed", "reference", "candidates"):
        assert ringtrue.read(result.folder / f"{name}.csv", quiet=True)["text"].equals(
            getattr(result, name)["text"]
        )
        assert tuple(getattr(result, name).columns) == POST_COLUMNS
    assert result.candidates["pair"].to_list() == [pair for pair in result.observed["pair"] for _ in range(3)]
    assert result.candidates["id"].n_unique() == 18
    assert set(result.candidates["source"]) == {"base examples"}
    assert not set(result.reference["id"]) & set(result.observed["id"])
    stored = json.loads((result.folder / "work/messages" / f"{result.prompts['key'][0]}.json").read_text())
    assert stored["prompt"] == result.prompts["prompt"][0] and stored["sampling"]["top_k"] == 50
    assert len({verdict["seed"] for verdict in stored["verdicts"]}) == len(stored["verdicts"])
    assert "18 candidates for 6 messages" in result._repr_html_()
    with pytest.raises(FrozenInstanceError):
        result.candidates = None


@pytest.mark.parametrize("kind", ["base", "instruct"])
def test_each_part_of_a_recipe_switches_alone(simulate, tiny, kind):
    def shown(recipe):
        result = simulate(model=tiny[kind], recipe=recipe, n_authors=1, n_replies=1, n_candidates=1)
        prompt = result.prompts["prompt"][0]
        assert prompt.endswith(f"Message: {result.observed['parent_text'][0]}\nReply:")
        personas = sum(persona in prompt for persona in result.personas["persona"])
        return personas, sum(text in prompt for text in result.reference["text"])

    assert shown("baseline") == (0, 0)
    assert shown("persona") == (1, 0)
    assert shown("examples") == (0, 10)
    assert shown("retrieval") == (0, 3)
    assert shown("Retrieval + examples")[1] in (11, 12, 13)


def test_a_label_names_the_source_and_generates_nothing_again(simulate, generated):
    first, asked = simulate(), len(generated)
    second = simulate(label="run two")
    assert set(second.candidates["source"]) == {"run two"} and len(generated) == asked
    assert second.candidates["text"].equals(first.candidates["text"])


def test_personas_are_reused_across_recipes_and_written_for_the_kind_of_model(simulate, tiny, generated):
    first = simulate(recipe="persona")
    second = simulate(recipe="persona+examples", temperature=1.0, protocol="paper")
    assert first.personas.equals(second.personas)
    assert sum('Begin with "This user"' in prompt for prompt in generated) == 3
    simulate(recipe="persona", model=tiny["instruct"])
    assert sum('begin with "You are"' in prompt for prompt in generated) == 3


@pytest.mark.parametrize("kind", ["base", "instruct"])
def test_marker_words_in_test_replies_reach_nothing(simulate, replies, tiny, monkeypatch, generated, kind):
    rows = {row["id"]: row for row in replies.to_dicts()}
    for name, row in rows.items():
        row["text"] += " xylophone" if int(name.partition("-")[2]) >= 16 else " quagga"
    rows["r1-0"] |= {"parent_id": "p0-19", "text": "another answer, xylophone"}
    rows["r1-1"] |= {"parent_text": rows["r0-18"]["text"]}
    rows["r1-17"] |= {"parent_text": rows["r2-18"]["text"]}
    indexed, taught = [], []
    decode = LocalEngine(ModelSettings(model=tiny[kind])).tokenizer.decode
    build, loss = ReplyIndex.__init__, finetune.reply_loss
    monkeypatch.setattr(
        ReplyIndex,
        "__init__",
        lambda self, own, *more: indexed.append(str(own)) or build(self, own, *more),
    )
    monkeypatch.setattr(
        finetune,
        "reply_loss",
        lambda model, each: taught.append(decode(each.prompt + each.reply)) or loss(model, each),
    )
    data = pl.DataFrame(list(rows.values()))
    result = simulate(data, model=tiny[kind], recipe=EVERYTHING, split="time", n_replies=4, n_examples=3)

    assert result.observed["text"].str.contains("xylophone").all()
    stored = [path.read_text() for path in result.folder.rglob("*.json")]
    for seen in (generated, indexed, taught, stored, result.reference["text"]):
        assert any("quagga" in text for text in seen)
        assert not any("xylophone" in text for text in seen)


def test_fine_tuning_lowers_the_held_out_loss_and_its_adapter_is_reused(simulate, replies, monkeypatch):
    shouting = replies.with_columns(text=pl.col("text").str.replace(r"\.", "!!"))
    options = {"recipe": "finetune", "lora": {"lr": 0.02, "epochs": 2, "authors": 2}, "max_new_tokens": 200}
    first = simulate(shouting, **options)
    assert [adapter["authors"] for adapter in first.record["adapters"]] == [2, 1]
    assert all(each["loss_after"] < each["loss_before"] - 0.1 for each in first.record["adapters"])
    assert not first.candidates["text"].equals(simulate(shouting).candidates["text"])

    shutil.rmtree(first.folder / "work/messages")
    monkeypatch.delattr(finetune, "train")
    second = simulate(shouting, **options)
    assert second.candidates.equals(first.candidates) and second.prompts.equals(first.prompts)


@pytest.mark.parametrize(("kind", "closing"), [("base", " river!\n"), ("instruct", "river!<end>")])
def test_the_loss_covers_the_reply_and_its_end_only(tiny, kind, closing):
    import torch

    engine = LocalEngine(ModelSettings(model=tiny[kind], device="cpu"))
    tokenizer, model = engine.tokenizer, engine.load_model()
    lesson = finetune.Lesson(
        tokenizer.encode("Message: disk\nReply:"), tokenizer.encode_answer("river!", "\n")
    )
    assert tokenizer._tokenizer.decode(lesson.reply) == closing
    labels = torch.tensor([[-100] * len(lesson.prompt) + lesson.reply])
    expected = model(input_ids=torch.tensor([lesson.prompt + lesson.reply]), labels=labels).loss.item()
    assert finetune.reply_loss(model, lesson).item() / len(lesson.reply) == pytest.approx(expected, rel=1e-5)


def test_a_long_prompt_loses_examples_and_never_the_message(simulate, replies, tiny):
    long = pl.when(pl.col("id") == "r0-19").then(pl.lit("river " * 300)).otherwise("parent_text")
    result = simulate(
        replies.with_columns(parent_text=long), recipe="examples", context=170, split="time", n_replies=4
    )
    fitted = result.prompts.filter(~pl.col("too_long")).join(result.observed, on="pair")
    count = LocalEngine(ModelSettings(model=tiny["base"])).count_tokens
    assert all(
        parent in prompt and count(prompt) <= 170 - 24
        for prompt, parent in fitted["prompt", "parent_text"].rows()
    )
    assert fitted["left_out"].is_between(1, 9).all()
    assert (result.record["counts"]["shortened"], result.record["counts"]["too_long"]) == (11, 1)
    assert "11 prompts lose examples" in result.summary and "1 have none" in result.summary
    with pytest.raises(ringtrue.InputError, match="Lower --max-new-tokens"):
        simulate(context=30)


def test_a_killed_run_resumes_without_regenerating(simulate, make_replies, tiny, tmp_path, generated):
    make_replies(authors=10, each=60).write_csv(tmp_path / "replies.csv")
    flags = ["--n-candidates", "10", "--max-new-tokens", "24", "--device", "cpu", "--out", tmp_path / "out"]
    command = [
        sys.executable,
        "-m",
        "ringtrue",
        "simulate",
        tmp_path / "replies.csv",
        "--model",
        tiny["base"],
    ]

    def finished():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/work/messages/[!.]*.json")}

    with subprocess.Popen(command + flags) as process:
        while len(finished()) < 10 and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGKILL)
    before = finished()
    assert 10 <= len(before) < 120

    resumed = simulate(tmp_path / "replies.csv", n_replies=20, n_candidates=10)
    assert len(generated) == 120 - len(before)
    assert before.items() <= finished().items()
    alone = simulate(tmp_path / "replies.csv", n_replies=20, n_candidates=10, out=tmp_path / "alone")
    assert resumed.candidates.equals(alone.candidates) and resumed.candidates["pair"].n_unique() == 120


def test_a_damaged_message_is_written_again(simulate, generated):
    first = simulate()
    next((first.folder / "work/messages").iterdir()).write_text("")
    assert simulate().candidates.equals(first.candidates) and len(generated) == 7


def test_two_runs_into_one_folder_take_turns(simulate, server):
    server.fault = lambda body, answer: time.sleep(0.01)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(simulate, server=server.url, model="model", seed=seed) for seed in (0, 0, 1)]
    results = [run.result() for run in runs]
    assert results[0].candidates.equals(results[1].candidates)
    assert len({body["seed"] for body in server.work}) == len(server.work)
    last = results[2 * json.loads((results[0].folder / "simulation.json").read_text())["settings"]["seed"]]
    for name in ("observed", "candidates"):
        assert (last.folder / f"{name}.csv").read_text() == getattr(last, name).write_csv()


def test_files_that_are_not_ours_are_left_alone(simulate, tmp_path):
    folder = simulate().folder
    with pytest.raises(ringtrue.InputError, match="is an input"):
        simulate(folder / "reference.csv")
    (tmp_path / "observed.csv").write_text("mine")
    with pytest.raises(ringtrue.InputError, match="not written by ringtrue"):
        simulate(out=tmp_path)
    assert (tmp_path / "observed.csv").read_text() == "mine"


def test_a_dry_run_counts_what_a_run_would_send(simulate, tiny, tmp_path, generated):
    plan = simulate(recipe="examples+retrieval", dry_run=True)
    assert not generated and not (tmp_path / "out").exists()
    assert "3 of 3 authors are eligible" in str(plan) and str(plan).endswith(plan.prompt)
    prompts = simulate(recipe="examples+retrieval").prompts["prompt"]
    count = LocalEngine(ModelSettings(model=tiny["base"])).count_tokens
    assert (plan.prompt_tokens, plan.prompt) == (sum(map(count, prompts)), prompts[0])


def test_the_platform_comes_from_its_name_or_from_the_replies(simulate, replies):
    paragraphs = replies.with_columns(pl.col("text") + "\nAnd more.")
    assert "first line break" in str(simulate(dry_run=True))
    assert "first line break" not in str(simulate(paragraphs, dry_run=True))
    assert "Twitter. A post ends within 280 characters" in str(simulate(platform="X", dry_run=True))
    assert "on a knitting forum" in simulate(platform="a knitting forum", dry_run=True).prompt


def test_templates_can_be_replaced_for_one_platform(simulate, replies, tmp_path):
    (tmp_path / "reply_base.txt").write_text("Any: {{ message }}\nAnswer: ")
    (tmp_path / "reply_base.reddit.txt").write_text("Reddit: {{ message }}\nAnswer:")
    braces = replies.with_columns(pl.col("parent_text") + " {{ 6 * 7 }}")
    assert simulate(braces, prompts=tmp_path, dry_run=True).prompt.endswith("{{ 6 * 7 }}\nAnswer:")
    assert simulate(prompts=tmp_path, platform="Reddit", dry_run=True).prompt.startswith("Reddit: ")
    assert simulate(prompts=OURS, dry_run=True) == simulate(dry_run=True)


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("reply_base.txt", "{{ message }}", "never shows `examples`"),
        ("reply_base.txt", "{{ mesage }}", "It can use: message"),
        ("reply_base.txt", "{% if %}", "line 1"),
        ("reply_base.txt", "{{ message.__class__.__mro__ }}", "unsafe"),
        ("replay_base.txt", "", "NAME is one of"),
    ],
)
def test_a_bad_template_is_refused(simulate, tmp_path, name, text, advice):
    Path(tmp_path, name).write_text(text)
    with pytest.raises(ringtrue.InputError, match=advice):
        simulate(prompts=tmp_path, recipe="examples")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"recipe": "persona+exampels"}, "joined by"),
        ({"recipe": "persona", "persona_model": None}, "--persona-model"),
        ({"recipe": "finetune", "server": "http://127.0.0.1:1"}, "does not hand out"),
        ({"n_candidates": 0}, "n_candidates: it should be greater"),
        ({"temperature": float("nan")}, "temperature"),
        ({"lora": {"rank": 4}}, "lora.rank: there is no such setting"),
        ({"server": "localhost:8000"}, "such as http"),
        ({"device": "gpu"}, "no device"),
    ],
)
def test_a_bad_option_is_named(simulate, tmp_path, options, advice):
    with pytest.raises(ringtrue.InputError, match=advice):
        simulate(**options)
    assert not (tmp_path / "out").exists()


def test_a_setting_without_effect_is_said_to_have_none(simulate):
    assert "--n-examples has no effect" in str(simulate(n_examples=3, dry_run=True))


def test_a_folder_begun_now_splits_by_thread_on_every_rerun(simulate, replies, generated):
    threaded = replies.with_columns(thread_id=pl.int_range(pl.len()) % 20)
    assert simulate(threaded, split="random").record["settings"]["split"] == "random"
    first = simulate(threaded)
    assert first.record["settings"]["split"] == "thread"
    assert not set(first.observed["thread"]) & set(first.reference["thread"])
    generated.clear()
    assert simulate(threaded).candidates.equals(first.candidates) and not generated


def test_a_folder_of_prompts_without_the_personas_template_says_so(simulate, tmp_path):
    shutil.copy(OURS / "reply_base.txt", tmp_path)
    said = str(simulate(recipe="persona", prompts=tmp_path, dry_run=True))
    assert "holds no persona.txt" in said and "holds no reply_base.txt" not in said


@pytest.fixture
def with_retweets(replies):
    """In chains of replies, which a filter on `kept` breaks."""
    row = pl.int_range(pl.len())
    return replies.with_columns(
        text=pl.when(row % 4 == 0).then("RT @ann: " + pl.col("text")).otherwise("text"),
        id=pl.format("p{}", row),
        parent_id=pl.format("p{}", row - 12),
        time=pl.datetime(2024, 1, 1) + pl.duration(hours=row),
        training=(row % 5 > 0).cast(pl.Int8),
        kept=row % 7 > 0,
    )


@pytest.fixture
def begin_earlier(simulate, with_retweets, generated):
    def begin(split):
        with pytest.MonkeyPatch.context() as earlier:
            earlier.setattr("ringtrue.posts.joining.reading.mark_real", lambda parts: None)
            earlier.setattr("ringtrue.posts.joining.reading.find_whole_threads", lambda *_: None)
            earlier.setattr(sys.modules["ringtrue.workflows.simulate"], "remember_begun", lambda *_: None)
            first = simulate(with_retweets, split=split, recipe="examples", where="kept=true")
        generated.clear()
        assert first.reference["text"].str.starts_with("RT @").any()
        return first

    return begin


@pytest.mark.parametrize("split", ["random", "time", "thread", "given"])
@pytest.mark.parametrize("is_finished", [True, False])
def test_an_earlier_releases_folder_resumes_on_the_posts_that_it_read(
    simulate, with_retweets, begin_earlier, generated, split, is_finished
):
    first = begin_earlier(split)
    if not is_finished:
        (first.folder / "simulation.json").unlink()
        for table in first.folder.glob("*.csv"):
            table.unlink()
    options = {"split": split.replace("random", "auto"), "recipe": "examples", "where": "kept=true"}
    for _ in range(2):
        assert simulate(with_retweets, **options).candidates.equals(first.candidates) and not generated


def test_another_split_in_an_earlier_releases_folder_starts_afresh(simulate, with_retweets, begin_earlier):
    begin_earlier("time")
    assert not simulate(with_retweets, split="thread").reference["text"].str.starts_with("RT @").any()
