"""A folder written with `--no-examples` holds none of the secrets that were planted in its inputs."""

import polars as pl
import pytest
from fixtures.forum import forum
from pypdf import PdfReader

CHINESE = "我昨天在协和医院确诊了糖尿病"
SECRETS = [
    CHINESE[:6],
    "jolanta",
    "wrzesniak",
    "quenneville",
    "ottoline",
    "zbigniewx",
    "soloword",
    "my clients",
    "5550123",
]


@pytest.fixture
def inputs(tmp_path):
    folder = tmp_path / "my clients"
    folder.mkdir()
    posts = forum(400).drop("pair").with_columns(pl.col("author").replace("writer1", "Ottoline Quenneville"))
    place = pl.int_range(200) % 5
    planted = (
        pl.when(place == 0)
        .then(pl.lit(CHINESE))
        .when(place == 1)
        .then(pl.col("text") + " Write to jolanta.wrzesniak@example.org or call 5550123")
        .when(place == 2)
        .then(pl.col("text") + " Ask Quenneville or Zbigniewx")
        .when(pl.col("author") == "writer2")
        .then(pl.col("text") + " soloword soloword soloword")
        .otherwise("text")
    )
    posts.head(200).with_columns(text=planted).write_csv(folder / "real.csv")
    posts.tail(200).with_columns(pl.col("text") + " How wonderful!").write_csv(folder / "made.csv")
    return folder


def contents(folder):
    """Every byte, and the text that a PDF compresses."""
    for path in folder.rglob("*.*"):
        if "work" not in path.relative_to(folder).parts:
            yield path.name, path.read_bytes().decode(errors="replace").lower()
            if path.suffix == ".pdf":
                yield path.name, PdfReader(path).pages[0].extract_text().lower()


def leaks(folder, tmp_path):
    secrets = [*SECRETS, str(tmp_path).lower(), tmp_path.name.lower()]
    return {(name, secret) for name, text in contents(folder) for secret in secrets if secret in text}


def test_an_audit(inputs, ringtrue_command, tmp_path):
    hiding = "--exclude-author", "Zbigniewx", "--where", "author!=Ottoline"
    files = inputs / "real.csv", inputs / "made.csv"
    run = ringtrue_command(
        "audit", *files, *hiding, "--no-examples", "--no-models", "--latex", "--out", "out"
    )
    assert run.returncode == 0, run.stderr
    assert leaks(tmp_path / "out", tmp_path) == set()
    assert "wonderful" in pl.read_csv(tmp_path / "out/tables/markers.csv")["term"]
    assert "real.csv" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_folders_are_named_without_their_path(inputs, ringtrue_command, tmp_path):
    (inputs / "corpus").mkdir()
    (inputs / "model").mkdir()
    rows = pl.read_csv(inputs / "real.csv").select("text", id=pl.int_range(200).cast(str), speaker="author")
    rows.with_columns(conversation_id="id", **{"reply-to": None}).write_ndjson(
        inputs / "corpus/utterances.jsonl"
    )
    models = "--classifier", f"x={inputs / 'model'}:pos", "--classifier", "y=my clients/model:pos"
    hiding = "--where", "author!=Zbigniewx", "--no-examples"
    run = ringtrue_command(
        "audit", "my clients/corpus", "my clients/made.csv", *models, *hiding, "--no-models", "--out", "out"
    )
    assert run.returncode == 0, run.stderr
    assert leaks(tmp_path / "out", tmp_path) == set()


def test_a_study_which_says_what_to_leave_out(inputs, ringtrue_command, tmp_path, tiny):
    (tmp_path / "study.toml").write_text(
        f"""
        audit = {{ no_models = true, no_examples = true }}
        simulation = {{ n_authors = 8, n_replies = 2, n_candidates = 1, sampling.max_new_tokens = 24 }}
        model = {{ name = "{tiny["base"]}" }}
        [[event]]
        name = "forum"
        observed = "{inputs / "real.csv"}"
        synthetic.made = "{inputs / "made.csv"}"
        exclude_author = ["Zbigniewx"]
        where = "author!=Ottoline"
        """
    )
    run = ringtrue_command("study", "study.toml", "--latex", "--out", "out")
    assert run.returncode == 0, run.stderr
    assert leaks(tmp_path / "out", tmp_path) == set()
    assert not any(tiny["base"].lower() in text for _, text in contents(tmp_path / "out"))
    assert "leave out its folder work/" in run.stdout
