import polars as pl
import pytest
from empath import Empath
from polars.testing import assert_frame_equal
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import ringtrue
from ringtrue.core.schema import POST_COLUMNS
from ringtrue.core.table_files import read_posts
from ringtrue.measures.catalogue import LEXICAL

POSTS = ["[deleted]", "Love it &amp; you! https://t.co/a", "", "NA", "https://t.co/b", "=war, money and war"]


def score(data=POSTS, **options):
    return ringtrue.score(data, **{"no_models": True} | options)


@pytest.fixture
def posts_file(tmp_path):
    pl.DataFrame({"id": list("fedcba"), "text": POSTS}).write_csv(tmp_path / "posts.csv")
    return tmp_path / "posts.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("model")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "love", "it", "you", "war", "money"]
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)}).save_pretrained(folder)
    transformers.set_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(
        vocab_size=len(words), id2label={0: "calm", 1: "rude"}, initializer_range=0.5, **shape
    )
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    return folder


def test_every_row_keeps_its_place_and_its_text(capsys):
    table = score()
    assert table["text"].to_list() == POSTS
    assert table["dropped"].to_list() == ["deleted", None, "empty", None, "link only", None]
    assert table["word_count"].to_list() == [None, 4, None, 1, None, 4]
    assert table["link_count"].to_list() == [None, 1, None, 0, None, 0]
    assert table["topic_love"].to_list() == [None, 1 / 3, None, 0, None, 0]
    assert table["topic_war"].to_list() == [None, 0, None, 0, None, 0.5]
    assert table["sentiment"][1] == SentimentIntensityAnalyzer().polarity_scores("Love it & you!")["compound"]
    assert table.columns == [*POST_COLUMNS, "dropped", *LEXICAL, *(f"topic_{name}" for name in Empath().cats)]
    said = capsys.readouterr().err
    assert "3 of 6 posts" in said
    assert "Not measured: toxicity." in said


def test_rows_stay_aligned_across_batches():
    with pl.Config(streaming_chunk_size=7):
        table = score(POSTS * 50)
    assert_frame_equal(table.drop("id"), pl.concat([score().drop("id")] * 50))


def test_only_dropped_posts():
    table = score(["[removed]", " "])
    assert table.select("word_count", "sentiment", "topic_war").rows() == [(None, None, None)] * 2
    assert table.schema == score().schema


def test_the_paper_protocol_gives_the_packages_topics():
    row = score(protocol="paper").row(5, named=True)
    assert all(
        row[f"topic_{name}"] == rate for name, rate in Empath().analyze(POSTS[5], normalize=True).items()
    )


def test_an_inputs_column_gives_way_to_a_measure():
    frame = pl.DataFrame({"text": ["good", "bad"], "sentiment": ["positive", "negative"]})
    table = score(frame, where="sentiment=positive")
    assert table.select("input_sentiment", "sentiment").rows() == [("positive", 0.4404)]


def test_scores_can_be_scored_again():
    first = score()
    assert_frame_equal(score(score(first)).select(first.columns), first)


def test_the_command_writes_what_the_function_returns(ringtrue_command, posts_file, tmp_path):
    expected = score(posts_file, out=tmp_path / "scores.parquet")
    done = ringtrue_command("score", posts_file, "--no-models", "--quiet", "--out", "scores.parquet")
    assert (done.returncode, done.stderr) == (0, "")
    assert_frame_equal(pl.read_parquet(tmp_path / "scores.parquet"), expected)
    assert expected["id"].to_list() == list("fedcba")


def test_csv_holds_every_number_and_leaves_dropped_measures_empty(tmp_path):
    table = score(out=tmp_path / "scores.csv")
    assert_frame_equal(read_posts(tmp_path / "scores.csv").cast(table.schema), table)


def test_no_file_but_an_earlier_score_is_replaced(posts_file):
    before = posts_file.read_bytes()
    for data in posts_file, POSTS:
        with pytest.raises(ringtrue.InputError, match=r"posts\.csv"):
            score(data, out=posts_file)
    assert posts_file.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protocol": "papers"}, "no protocol"),
        ({"txet": "body"}, "no option"),
    ],
)
def test_mistaken_options(options, cause):
    with pytest.raises(ringtrue.InputError, match=cause):
        score(**options)


def test_classifiers_score_the_prepared_text_of_kept_rows(model):
    from transformers import pipeline

    table = score(no_models=False, classifier=[f"toxicity={model}:rude", f"calm={model}:calm"], device="cpu")
    labels = pipeline("text-classification", str(model), top_k=None, device="cpu")(["Love it & you!"])[0]
    assert {"rude": table["toxicity"][1], "calm": table["calm"][1]} == pytest.approx(
        {label["label"]: label["score"] for label in labels}, abs=1e-4
    )
    assert table["calm"].is_null().equals(table["dropped"].is_not_null())


def test_a_model_that_cannot_be_had_is_stated_even_when_quiet(ringtrue_command, posts_file, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(posts_file.parent / "no models"))
    done = ringtrue_command("score", posts_file, "--quiet")
    assert done.returncode == 0
    assert "Not measured: toxicity." in done.stderr
    assert "unitary/toxic-bert" in done.stderr
    assert "toxicity" not in pl.read_csv(posts_file.parent / "scores.csv").columns


def test_the_paper_protocol_scores_the_text_as_typed():
    table = ringtrue.score(["I don’t like it", "❤\ufe0f"], protocol="paper", no_models=True, quiet=True)
    assert table["sentiment"].to_list() == [0.3612, 0]  # vaderSentiment 3.3.2
