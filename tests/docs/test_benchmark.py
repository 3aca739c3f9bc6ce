"""The open benchmark, on invented chats."""

import random

import benchmark
import chats
import polars as pl
import pytest
import standings
from fixtures.replies import sentence

import ringtrue


@pytest.fixture(scope="module")
def invented():
    rng = random.Random(0)

    def chat(people):
        turns = [[{"sender": people[place % 2], "text": sentence(rng)}] for place in range(10)]
        return {"messages": turns}

    return {f"chat{number}": chat(rng.sample("abcdefgh", 2)) for number in range(200)}


@pytest.fixture(scope="module")
def dealt(invented):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chats, "AUTHORS", 6)
        patch.setattr(chats, "EACH", {"reference": 12, "development": 5, "test": 5})
        replies = chats.deal(invented)
        assert chats.deal(dict(reversed(invented.items()))).equals(replies)
    return replies


@pytest.fixture
def observed(dealt):
    return benchmark.posts_of(dealt, "test")


def test_the_parts_share_their_people_and_no_chat_and_show_no_true_reply(dealt, tmp_path):
    assert dealt.group_by("part").agg(pl.n_unique("author"))["author"].to_list() == [6, 6, 6]
    assert dealt.n_unique(["thread_id", "part"]) == dealt.n_unique("thread_id")
    benchmark.write_messages(dealt, tmp_path)
    shown = [ringtrue.read(tmp_path / "reference.csv", quiet=True)["text"]]
    shown += [pl.read_csv(file)["parent_text"] for file in tmp_path.rglob("*.csv")]
    assert set(pl.concat(shown)).isdisjoint(dealt.filter(pl.col("part") != "reference")["text"])
    assert "text" not in pl.read_csv(tmp_path / "test/messages.csv")


def test_another_copy_of_the_chats_is_refused(tmp_path):
    (tmp_path / "chitchat_dataset-0.9.0-py3-none-any.whl").write_text("half a download")
    with pytest.raises(ringtrue.InputError, match="not the benchmark's copy"):
        chats.fetch(tmp_path)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda entry: entry.drop("pair"), "no column `pair`"),
        (lambda entry: entry.with_columns(pair=pl.col("pair") + "0"), "not in this part"),
        (lambda entry: pl.concat([entry, entry.head(1).with_columns(text=pl.lit("Or so."))]), "several"),
        (lambda entry: entry.tail(-1), "no usable reply"),
        (lambda entry: entry.with_columns(pl.col("text").shift()), "no usable reply"),
    ],
)
def test_a_bad_entry_is_refused_by_name(observed, tmp_path, spoil, said):
    spoil(observed.select("pair", "text")).write_csv(tmp_path / "mine.csv")
    with pytest.raises(ringtrue.InputError, match=f"mine.csv has .*{said}"):
        benchmark.read_entry(tmp_path / "mine.csv", observed)


def test_an_entry_cannot_change_the_messages_their_authors_or_the_folds(observed, tmp_path):
    observed.with_columns(author=pl.lit("me"), parent_text="text", block="id").reverse().write_csv(
        tmp_path / "mine.csv"
    )
    entry = benchmark.read_entry(tmp_path / "mine.csv", observed)
    assert entry.equals(observed.select(entry.columns))


def test_relevance_is_the_audits_and_the_true_replies_have_all_of_it(observed):
    echoes = observed.with_columns(text=pl.col("parent_text") + " " + pl.col("text"))
    check = ringtrue.audit(observed, echoes, quiet=True).checks.filter(check="relevance")
    assert standings.leads(echoes).mean() == pytest.approx(check["synthetic"].item(), abs=1e-4)
    share, low, high = standings.relevance(echoes, observed)
    assert low < share == pytest.approx(check["observed"].item() / check["synthetic"].item(), abs=1e-3)
    assert high < 0.5


def test_copied_replies_are_counted(dealt, observed, tmp_path):
    pasted = dealt.filter(part="reference")["text"].head(len(observed))
    observed.with_columns(pasted).write_csv(tmp_path / "mine.csv")
    assert (
        benchmark.table(dealt, "test", {"mine": tmp_path / "mine.csv"}, with_people=False)["mine"]["Copied"]
        == "100%"
    )


def test_it_simulates_once_and_scores_the_file(dealt, tiny, tmp_path, monkeypatch):
    files = benchmark.simulate("baseline", dealt, "test", tmp_path, tiny["base"])
    monkeypatch.setattr("ringtrue.simulation.engines.local.LocalEngine.run", None)
    assert benchmark.simulate("baseline", dealt, "test", tmp_path, tiny["base"]) == files
    head, _, row = standings.markdown(benchmark.table(dealt, "test", files, with_people=False)).splitlines()
    cells = dict(zip(head.split(" | "), row.split(" | "), strict=True))
    assert cells["| Replies"] == "| `baseline`, `first`"
    assert all(" to " in cells[name] for name in ("Reply detector", "Cosine", "`relevance`"))
