import json
import math

import numpy as np
import polars as pl
import pytest
import typer
from typer.testing import CliRunner

import ringtrue
from ringtrue.cli.flags import with_flags
from ringtrue.core.options import SAMPLING
from ringtrue.simulation.engines.engine import Completion
from ringtrue.simulation.engines.local import LocalEngine
from ringtrue.simulation.fitted import Leanings
from ringtrue.simulation.packing import Page, TrainingText
from ringtrue.simulation.settings import Sampling, SimulateSettings, from_keywords
from ringtrue.simulation.split import Reply
from ringtrue.simulation.users import UserSimulation


@pytest.fixture
def simulate(replies, tiny, tmp_path):
    def run(data=replies, **options):
        usual = {"model": tiny["base"], "out": tmp_path / "out", "n_replies": 2, "n_candidates": 3}
        usual |= {"recipe": "fitted", "max_new_tokens": 24, "device": "cpu"}
        return ringtrue.simulate(data, **usual | options)

    return run


def simulation(replies, model, **settings):
    settings = SimulateSettings(model=model, recipe="fitted", n_replies=2, device="cpu", **settings)
    return UserSimulation(ringtrue.read(replies, quiet=True), settings)


def test_it_learns_says_its_temperature_and_shares_each_authors_examples(simulate, replies, capsys):
    shouted = replies.with_columns(pl.col("text").str.replace(r"\.", " ok"))
    result = simulate(shouted, lora={"epochs": 3, "lr": 0.01})
    (fit,) = result.record["adapters"]
    assert fit["loss_after"] < fit["loss_before"] - 0.3
    assert f"Sampling at temperature {fit['temperature']:g}, under which" in capsys.readouterr().err
    assert result.record["settings"]["sampling"].items() >= {"top_p": 1.0, "top_k": 0}.items()
    prompts = result.prompts.join(result.observed, on="pair")
    assert len({prompt.rpartition("Message:")[0] for prompt in prompts["prompt"]}) == 3
    assert not any(text in prompt for text in result.observed["text"] for prompt in prompts["prompt"])


def test_a_leaning_compares_an_authors_count_with_everyones_rate():
    pages = [
        Page(np.array([9, 1, 1, 1, 2]), np.arange(1, 5), 1, "ann"),
        Page(np.array([9, 2, 2]), np.arange(1, 3), 1, "bo"),
    ]
    tokens, amounts = Leanings(pages).of("ann", 0.5)
    assert tokens.tolist() == [1, 2]
    # Each token is half of all, so two of Ann's four are expected.
    assert amounts == pytest.approx([0.5 * math.log(4 / 3), 0.5 * math.log(2 / 3)])
    assert not Leanings(pages).of("nobody").amounts.any()


def test_each_author_leans_towards_their_own_words(simulate, replies):
    own = {"user0": " disk", "user1": " garden", "user2": " pencil"}
    habit = pl.col("author").replace_strict(own).repeat_by(3).list.join("")
    # The examples show each habit too, but a model that has hardly trained cannot use them.
    result = simulate(
        replies.with_columns(text=habit + " " + pl.col("text")), n_candidates=20, lora={"lr": 0.01}
    )
    assert result.record["adapters"][0]["leaning"] > 0
    for author, word in own.items():
        written = "".join(result.candidates.filter(author=author)["text"])
        assert written.count(word) > sum(written.count(other) for other in own.values() if other != word)


def test_a_given_setting_is_kept_even_where_it_is_the_usual_default(simulate):
    record = simulate(temperature=0.8, top_k=50, n_authors=1).record
    assert record["adapters"][0]["temperature"] == 0.8
    assert record["settings"]["sampling"].items() >= {"top_p": 1.0, "top_k": 50}.items()


@pytest.mark.parametrize(("one_line", "end"), [(True, "\n"), (False, "\nMessage:")])
def test_the_loss_covers_each_reply_once_with_its_end_and_no_message(replies, tiny, one_line, end):
    run = simulation(replies, tiny["base"], one_line=one_line)
    decode, own = run.drawing.engine.tokenizer.decode, run.split.training["user0"]
    pages = run.packer.pages({"user0": own})
    taught = "".join(decode(page.tokens[page.taught]) for page in pages)
    assert sorted(taught.split(end)[:-1]) == sorted(f" {reply.text}" for reply in own)
    assert all(decode(page.bare.tokens).count("Message: ...\n") == page.replies for page in pages)


@pytest.mark.parametrize(
    ("is_able", "asked", "used"), [(True, "auto", 2), (True, "float32", 4), (False, "auto", 4)]
)
def test_it_takes_half_the_bytes_only_where_that_is_quicker(replies, tiny, monkeypatch, is_able, asked, used):
    monkeypatch.setattr("ringtrue.models.linear.multiplies_bfloat16", lambda: is_able)
    engine = simulation(replies, tiny["base"], dtype=asked).drawing.engine
    assert engine.load_model().dtype.itemsize == used
    assert (engine.describe().get("dtype") == "bfloat16") == (used == 2)


def test_a_shared_start_changes_no_logit(replies, tiny):
    import torch

    from ringtrue.simulation.engines.attention import PromptTree, forward, sharing_prompts

    model = simulation(replies, tiny["base"], dtype="float32").drawing.engine.load_model()
    prompts = [[*range(10, 40), 7, 8], [*range(10, 30), 9], list(range(10, 40)), [5, 6]]
    with torch.no_grad():
        expected = torch.stack([model(torch.tensor([prompt])).logits[0, -1] for prompt in prompts])
    with sharing_prompts(model):
        forward(model, [stem := PromptTree(range(10, 40))])
        found = forward(model, [PromptTree(prompt, stem) for prompt in prompts])
    assert torch.allclose(found, expected, atol=1e-4)


def test_uncut_sampling_follows_the_distribution():
    import torch

    from ringtrue.simulation.engines.batching import sample_unsorted

    logits, uniforms = torch.tensor([0.0, 2, -1, 1]), [(place + 0.5) / 1000 for place in range(1000)]
    drawn = sample_unsorted(logits.expand(1000, 4), uniforms, Sampling(temperature=2, top_p=1, top_k=0))
    assert torch.allclose(torch.tensor(drawn).bincount() / 1000, (logits / 2).softmax(0), atol=0.002)


def test_training_text_is_recognised_whole_or_in_part_but_stock_phrases_are_free():
    long = "you should really back up your whole home folder before you try any of that"
    texts = [("a", long), ("a", "blame the router"), ("a", "I don't know"), ("b", "i don't know.")]
    known = TrainingText(Reply("", "", who, text, None, "hello", None, None, None) for who, text in texts)
    copies = [long.upper(), "Blame the router!", "back up your whole home", f"{long[:50]} {'or not ' * 9}"]
    assert all(post in known for post in copies)
    assert not any(
        post in known for post in ["I don't know", "hello", "back up your whole home, or else pray"]
    )


def test_another_authors_training_reply_is_rejected_and_counted(simulate, replies, tiny, monkeypatch):
    recited = simulation(replies, tiny["base"]).split.training["user2"][0].text

    def reciting(engine, orders, decoding):
        for order in orders:
            while seeds := order.seeds():
                order.take([Completion(recited if seed % 2 else f"new {seed}", seed) for seed in seeds])
            yield order

    monkeypatch.setattr(LocalEngine, "run", reciting)
    result = simulate()
    counted = result.record["counts"]["rejected"]["copies_training"]
    assert counted == result.rejected.filter(reason="copies_training").height > 0
    assert recited not in result.candidates["text"]


def test_a_fit_that_dies_while_saving_leaves_no_adapter_and_starts_again(simulate, tmp_path, monkeypatch):
    from peft import PeftModel

    save = PeftModel.save_pretrained

    def dying(model, folder, **options):
        save(model, folder, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PeftModel, "save_pretrained", dying)
        simulate()
    adapters = tmp_path / "out/work/adapters"
    assert [path.name[:9] for path in adapters.iterdir()] == [".partial."]
    again = simulate()
    assert not list(adapters.glob(".partial*"))
    assert again.candidates.equals(simulate(out=tmp_path / "whole").candidates)
    monkeypatch.setattr("ringtrue.simulation.fitted.new_adapter", None)
    assert simulate(n_candidates=2).record["adapters"] == again.record["adapters"]


def test_an_author_table_reaches_the_output_and_the_templates(simulate, tmp_path, capsys):
    table = pl.DataFrame({"User": ["USER0", "user1"], "values": ["thrift", "luck"], "time": ["a", None]})
    (prompts := tmp_path / "prompts").mkdir()
    (prompts / "reply_base.txt").write_text("Likes {{ attributes.values }}.\nMessage: {{ message }}\nReply:")
    result = simulate(recipe="baseline", author_table=table, prompts=prompts)
    assert "says nothing of 1 simulated author." in capsys.readouterr().err
    for posts in (result.observed, result.reference, result.candidates):
        rows = set(posts.select("author", "values", "author_time").rows())
        assert rows == {("user0", "thrift", "a"), ("user1", "luck", None), ("user2", None, None)}
    starts = result.prompts["prompt"].str.split("\n").list.first()
    assert starts.to_list() == [f"Likes {value}." for value in ("thrift", "luck", "") for _ in range(2)]
    assert "values" in ringtrue.select(result.folder / "candidates.csv", method="first")
    with pytest.raises(ringtrue.InputError, match="no --author-table gives the column 'values'"):
        simulate(recipe="baseline", prompts=prompts)


def test_a_study_can_use_it_and_takes_its_defaults(replies, tiny, tmp_path):
    replies.write_csv(tmp_path / "replies.csv")
    (tmp_path / "study.toml").write_text(
        '[audit]\nno_models = true\n[simulation]\nrecipes = ["fitted"]\nselections = ["first"]\n'
        "n_candidates = 2\nsampling = { max_new_tokens = 24 }\nlora = { r = 2 }\n"
        f'[[event]]\nname = "forum"\nobserved = "replies.csv"\n[[model]]\nname = "{tiny["instruct"]}"\n'
    )
    result = ringtrue.study(tmp_path / "study.toml", out=tmp_path / "study")
    assert set(result.detection["recipe"]) == {"fitted"}
    assert "sentence-transformers/all-MiniLM-L6-v2" in ringtrue.download(tmp_path / "study.toml")
    (record,) = (json.loads(path.read_text()) for path in tmp_path.rglob("simulation.json"))
    assert record["settings"]["lora"].items() >= {"r": 2, "dropout": 0}.items()
    assert record["settings"]["sampling"] == {"top_p": 1, "top_k": 0, "max_new_tokens": 24}


@pytest.mark.parametrize("flags", [[], ["--temperature", "0.8"]])
def test_the_shell_tells_a_given_temperature_from_the_default(flags):
    given, app = {}, typer.Typer()
    app.command()(with_flags(lambda **values: given.update(values), SAMPLING))
    assert CliRunner().invoke(app, flags).exit_code == 0
    settings = from_keywords(SimulateSettings, {"model": "any", "recipe": "fitted", **given})
    assert settings.chooses_temperature == (not flags) and settings.sampling.top_k == 0


def test_a_folder_of_prompts_without_its_template_is_said_to_be_unused(simulate, tmp_path):
    (tmp_path / "reply_base.txt").write_text("Message: {{ message }}\nReply:")
    assert "holds no reply_fitted.txt" in str(simulate(prompts=tmp_path, dry_run=True))
