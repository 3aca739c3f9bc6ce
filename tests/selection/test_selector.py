import json
import random
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from fixtures.replies import sentence

import ringtrue
from ringtrue.posts.text.prepare import prepare
from ringtrue.selection.quick_features import prepared

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def messages(data):
    return data[0].group_by("pair", maintain_order=True).agg(pl.first("parent_text", "author"), "text").rows()


def selector(data, **options):
    return ringtrue.Selector(data[1], **{"no_models": True, "quiet": True} | options)


def answer(chooser, messages):
    return [chooser.choose(texts, parent=to, author=who, pair=pair) for pair, to, who, texts in messages]


@pytest.fixture(scope="module")
def finished(data, messages):
    answer(chooser := selector(data), messages)
    return chooser


def test_its_choices_match_a_share_and_hold_no_copy(finished, messages):
    chosen = finished.choices()
    assert all(text in offered for text, (*_, offered) in zip(chosen["text"], messages, strict=True))
    assert chosen["text"].str.ends_with("?").mean() == pytest.approx(0.3, abs=0.1)
    assert chosen["text"].str.contains("WOW").sum() <= 3
    assert not (chosen["text"] == chosen["parent_text"]).any()
    assert chosen["block"].n_unique() == 5 and chosen.n_unique(["author", "block"]) == 10


def test_an_audit_takes_its_table_as_optimised_and_refuses_its_reference(finished, data):
    with pytest.raises(ringtrue.InputError, match="learned from 300 of the observed posts"):
        ringtrue.audit(data[1], finished.choices(), no_models=True, quiet=True)
    fair = ringtrue.audit(data[2], finished.choices(), no_models=True, quiet=True)
    assert fair.record["split_by"] == {"synthetic": "block"}
    assert fair.detection.filter(comparison="synthetic")["optimised"].all()


def test_a_loaded_selector_goes_on_as_if_it_had_never_stopped(data, messages, finished, tmp_path):
    answer(first := selector(data), messages[:45])
    first.save(tmp_path / "selector.zip")
    answer(second := ringtrue.Selector.load(tmp_path / "selector.zip"), messages[45:])
    assert second.choices().equals(finished.choices())


@pytest.mark.parametrize(
    "candidates",
    [[], ["", " ", None], ["[deleted]"], "one text", [{"content": "x"}], {"content": "x"}, ["a \ud83d", "b"]],
)
def test_nothing_to_choose_is_an_error_that_changes_nothing(data, messages, finished, candidates):
    chooser = selector(data)
    with pytest.raises(ringtrue.InputError, match="candidate"):
        chooser.choose(candidates, parent="hello", author="user0")
    assert chooser.choices().is_empty()
    assert answer(chooser, messages[:12]) == finished.choices()["text"][:12].to_list()


def test_an_unknown_author_no_parent_and_another_script_work_and_no_text_is_repeated(data):
    chooser, texts = selector(data), ["", " 你好，世界 ", "🙂", "x" * 5000]
    chosen = [chooser.choose(texts, author=author) for author in (7, None, "nobody")]
    assert sorted(chosen) == sorted(texts[1:])
    assert chooser.choices()["author"].to_list() == ["7", None, "nobody"]


def test_a_parent_that_the_reference_answers_is_warned_of_once(data, capsys):
    chooser = selector(data)
    for parent in ["something new", *data[1]["parent_text"][:2]]:
        chooser.choose(["yes", "no", "maybe"], parent=parent)
    said = capsys.readouterr().err
    assert "in choice 2, the reference holds" in said and said.count("Warning") == 1


@pytest.mark.parametrize("others", [[], ["host"]])
def test_an_author_of_nearly_all_is_spread_over_blocks(data, messages, others):
    names = others + ["bot"] * len(messages)
    spoken = [(*each[:2], name, each[3]) for each, name in zip(messages, names, strict=False)]
    answer(chooser := selector(data, method="first"), spoken)
    assert chooser.choices()["block"].n_unique() == 5


def test_threads_leave_the_state_that_their_order_would_have(data, messages):
    chooser, again = selector(data), selector(data)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda message: answer(chooser, [message]), messages[:40]))
    by_pair = {message[0]: message for message in messages}
    answer(again, [by_pair[pair] for pair in chooser.choices()["pair"]])
    assert len(again.choices()) == 40 and again.choices().equals(chooser.choices())


def test_files_that_are_not_its_own_are_neither_loaded_nor_replaced(finished, tmp_path):
    (other := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ringtrue.InputError, match="is not a saved Selector"):
        finished.save(other)
    with pytest.raises(ringtrue.InputError, match="is not a saved Selector"):
        ringtrue.Selector.load(other)
    assert other.read_text() == "mine"
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        archive.writestr("selector.json", json.dumps({"format_version": 999}))
    with pytest.raises(ringtrue.InputError, match="Upgrade ringtrue"):
        ringtrue.Selector.load(tmp_path / "later.zip")


def test_with_embeddings_it_prefers_the_reply_that_answers(data):
    things = ["printer", "bicycle", "garden", "coffee"]
    real = data[1].head(60).with_columns(text=pl.format("about {}", pl.col("parent_text").str.head(20)))
    chooser = ringtrue.Selector(real, quiet=True)
    for thing in things:
        texts = [f"about that {each} then" for each in things]
        assert thing in chooser.choose(texts, parent=f"my {thing} has a problem")
    assert "similarity" in chooser.choices()["optimised"][0].split()


def test_its_shortcut_prepares_text_as_an_audit_does():
    rng = random.Random(0)
    parts = [
        *"ab /\\\n\r<>[]()&;:.@’…é\u200b",
        "amp;",
        "http://",
        "www.",
        "t.co",
        "x.com",
        "RT ",
        "<b>",
        "Ã©",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randint(0, 6))) for _ in range(20_000)] + ["[deleted]", None]
    expected = [None if dropped else text for text, _, dropped in prepare(pl.Series(texts)).rows()]
    assert prepared(texts) == expected


def test_a_selector_that_a_release_saved_goes_on(messages):
    stored = ringtrue.Selector.load(ROOT / "tests/released/selector/0.2.0.zip")
    before = stored.choices()
    assert not any("WOW" in text for text in answer(stored, messages[20:30]))
    assert len(before) == 20 and stored.choices()["text"][:20].equals(before["text"])


def test_the_manuals_agent_loop_runs(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data[1].write_csv("reference.csv")
    data[2].write_csv("observed.csv")
    (loop,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/selector.md").read_text(), re.DOTALL)
    rng = random.Random(0)
    names = {"draft_reply": lambda agent, message: sentence(rng)}
    exec(loop, names)
    assert len(ringtrue.Selector.load("selector.zip").choices()) == len(names["thread"]) - 1 == 60
    assert names["result"].record["split_by"] == {"synthetic": "block"}
