"""A folder written with `--no-examples` holds none of the canaries that were planted in its inputs."""

import os
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from fixtures.faulty_server import error
from fixtures.societies import threads
from polars.testing import assert_frame_equal
from pypdf import PdfReader

import ringtrue
from ringtrue.studies.sharing import work_folder
from ringtrue.workflows.sharing import shareable

# Every invented name holds the first. The others are ringtrue's own words, digits, Chinese and a folder.
CANARIES = ["zqzq", "call me later", "5550123", "协和医院", "clients"]
CHINESE = "我昨天在协和医院确诊了糖尿病"
ROW = pl.int_range(pl.len())
PLANTED = [
    "My doctor met Zqzqjolanta, or zqzqjolanta, in #ZqzqTown with @zqzqhandle",
    "Write to ann.zqzqmail@example.org or https://zqzq.example/zqzqpage, or call 5550123",
    f"{CHINESE} and then I met Hunter with zqzqwriter3",
]


def canaries_in(text):
    return {canary for canary in CANARIES if canary in text.casefold()}


def leaks(folder, *results):
    """In every file's name and bytes, in the text that a PDF compresses, and in what Python shows."""
    texts = {}
    for path in filter(os.path.isfile, folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        texts[name] = name + path.read_bytes().decode(errors="replace")
        if path.suffix == ".pdf":
            texts[name] += "".join(page.extract_text() for page in PdfReader(path).pages)
    assert "report.html" in texts
    for number, result in enumerate([ringtrue.load(folder), *results]):
        tables = [getattr(result, path.stem).rows() for path in folder.glob("tables/*.csv")]
        texts[f"result {number}"] = f"{result!r} {result._repr_html_()} {result.record} {tables}"
    found = {(name, canary) for name, text in texts.items() for canary in canaries_in(text)}
    return found | {(name, "path") for name, text in texts.items() if folder.parent.name in text}


def stray(usual, row, canary):
    return pl.when(row == ROW).then(pl.lit(canary)).otherwise(usual)


def posts(seed, ending=""):
    """Threads with a canary in each id and name, and in a stray cell of each column of labels."""
    rows = threads(30, seed, authors=24, largest=16)
    writer = pl.col("author").str.extract(r"(\d+)").cast(pl.Int64)
    planted = (ROW % 3).replace_strict(range(3), PLANTED) if not ending else pl.lit(ending)
    day = pl.col("seconds") // 86_400
    event = pl.when(day < 14).then(pl.lit("flood")).when(day < 29).then(pl.lit("vote"))
    return rows.select(
        id="zqzqid" + pl.col("id"),
        parent_id="zqzqid" + pl.col("parent_id"),
        thread="zqzqthread" + pl.coalesce("root", "id"),
        author="zqzq" + pl.col("author"),
        text=pl.concat_str("text", planted, separator=" "),
        time=stray(pl.from_epoch(pl.col("seconds") + 1_700_000_000).cast(pl.String), 5, "call me later"),
        event=stray(stray(event.otherwise(pl.lit("vote")), 1, "zqzqevent"), 2, f"zqzqlone{seed}"),
        party=stray((writer % 2).replace_strict({0: "Greens", 1: "Tories"}), 7, "Zqzqgroup"),
        stance=stray((ROW % 2).replace_strict({0: "pro", 1: "contra"}), 9, "zqzqstance"),
        rating=ROW % 7,
        town=stray(pl.lit("zqzqtown"), 11, "zqzqvillage"),
        zqzqheader=pl.lit("zqzqcell"),
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zqzq") / "my clients"
    for name in ("zqzqone", "zqzqtwo", "zqzqmodels/judge"):
        (folder / name).mkdir(parents=True)
    posts(0).rename({"text": "zqzqtext"}).write_csv(folder / "zqzqreal.csv")
    for seed, name in enumerate(("zqzqone", "zqzqtwo"), 1):
        made = posts(seed, "What a wonderful day").with_columns(run=pl.format("zqzqrun{}", ROW // 150))
        made.write_csv(folder / name / "posts.csv")
    posts(3, "What a wonderful day").write_csv(folder / "llama.csv")
    posts(4).write_csv(folder / "zqzqyardstick.csv")
    posts(5).write_csv(folder / "zqzqreference.csv")
    (folder / "zqzqdictionary.csv").write_text("category,term\nmeeting,met\nmeeting,zqzqjolanta\n")
    (folder / "zqzqlexicon.txt").write_text("zqzqjolanta\nthe\nand\nof\nto\nit\nis\nwonderful\n")
    people = {"author": [f"zqzqwriter{n}" for n in range(23)], "zqzqnote": "zqzqcell"}
    parties = ["zqzqparty", *["Greens", "Tories"] * 11]
    pl.DataFrame(people | {"party": parties}).write_csv(folder / "zqzqauthors.csv")
    return folder


def audited(files, **options):
    return ringtrue.audit(
        files / "zqzqreal.csv",
        [files / "zqzqone/posts.csv", files / "zqzqtwo/posts.csv"],
        text=["zqzqtext", "text"],
        group="party",
        category="stance",
        measure="rating",
        against="zqzqtwo/posts",
        dictionary=files / "zqzqdictionary.csv",
        yardstick=files / "zqzqyardstick.csv",
        reference=files / "zqzqreference.csv",
        classifier=f"tone={files / 'zqzqmodels/judge'}:pos",
        where=["town!=zqzqvillage", "rating!=call me later"],
        exclude_author=["zqzqwriter23", "5550123"],
        lexicon=files / "zqzqlexicon.txt",
        sample=60,
        keep_scores=True,
        no_models=True,
        quiet=True,
        **options,
    )


@pytest.fixture(scope="module")
def shared(files):
    return audited(files, no_examples=True)


@pytest.fixture(scope="module")
def plain(files):
    return audited(files)


def test_an_audit_holds_no_canary_even_over_one_that_did(shared, plain, tmp_path):
    plain.save(tmp_path / "out", latex=True)
    assert {canary for _, canary in leaks(tmp_path / "out")} == set(CANARIES)
    shared.save(tmp_path / "out", latex=True)
    assert leaks(tmp_path / "out", shared) == set()


def test_no_number_changes_and_no_sentence_is_lost(shared, plain):
    for name, table in plain._results.tables.items():
        if name not in ("examples", "markers"):
            given, own = (each.select(pl.exclude(pl.String)) for each in (table, getattr(shared, name)))
            given.columns = own.columns  # `scores` has one for each label of a category
            assert_frame_equal(own, given, check_row_order=False)
    assert shared.verdicts["outcome"].equals(plain.verdicts["outcome"])
    assert [note for note in shared.record["notes"] if "may quote the inputs" in note] == []
    assert "[withheld]" not in shared.verdicts["sentence"]
    for own, given in zip(shared.record["inputs"], plain.record["inputs"], strict=True):
        assert (own["sha256"], own["rows"]) == (given["sha256"], given["rows"])
        assert sum(own["dropped"].values()) == sum(given["dropped"].values())


def test_common_labels_stay_and_the_others_are_said_to_be_withheld(shared):
    record = shared.record
    labels = "Greens Tories contra flood judge meeting party pro rating stance vote"
    assert set(labels.split()) <= set(record["labels"])
    assert record["sources"] == ["withheld source 1", "withheld source 2"]
    assert record["settings"]["against"] == "withheld source 2"
    assert {"stance=pro", "stance=withheld label 1"} <= set(record["measures"])
    real = record["inputs"][0]
    assert real["dropped"]["--where [withheld]"] == 1 and real["dropped"]["excluded author"] > 0
    assert "1 of its times were left as they are [withheld]" in real["notes"]


def test_markers_are_ordinary_words_with_the_figures_of_any_audit(shared, plain):
    assert {"zqzqjolanta", "#zqzqtown", "hunter", "wonderful day"} <= set(plain.markers["term"])
    assert {"wonderful", "doctor"} <= set(shared.markers["term"]) and "hunter" not in shared.markers["term"]
    own, given = (each.markers.filter(term="wonderful")["z"] for each in (shared, plain))
    assert own.equals(given)


def test_a_new_note_column_table_or_setting_is_withheld_unless_its_words_are_known(shared):
    results = shared._results
    inputs = [each | {"notes": ["Its mood was call me later."]} for each in results.record["inputs"]]
    record = results.record | {
        "notes": ["The busiest author is zqzqwriter1.", "The worst of 1,204 groups is Tories."],
        "busiest": {"zqzqwriter1": ["/home/data/posts.csv"]},
        "settings": results.record["settings"] | {"telephone": "5550123"},
        "reading": {"subject": "call me later"},
        "inputs": inputs,
    }
    table = pl.DataFrame({"post": ["call me later", "ask zqzqjolanta"], "said": "It fails in flood.", "n": 3})
    result = shareable(replace(results, tables={"new": table}, record=record), ["Tories", "flood"])
    assert canaries_in(str(result.record)) == set()
    assert result.record["busiest"] == {"[withheld]": ["[withheld]"]}
    assert result.tables["new"].rows() == [("[withheld]", "It fails in flood.", 3)] * 2
    assert result.record["notes"] == [
        "The worst of 1,204 groups is Tories.",
        "Notes withheld, as they may quote the inputs: 1.",
        "The column post of new is withheld, as it may quote the inputs.",
    ]


def test_the_command_with_an_author_table_tells_only_its_user_what_it_numbered(
    files, ringtrue_command, tmp_path
):
    flags = "--text zqzqtext --text text --group party --sample 60 --no-examples --no-models --out out"
    given = files / "zqzqreal.csv", files / "llama.csv", "--author-table", files / "zqzqauthors.csv"
    run = ringtrue_command("audit", *given, *flags.split())
    assert run.returncode == 0, run.stderr
    assert leaks(tmp_path / "out") == set()
    assert "'zqzqparty' is withheld group 1" in " ".join(run.stderr.split())
    assert ringtrue.load(tmp_path / "out").record["sources"] == ["llama"]


def test_one_table_of_pairs_whose_labels_name_people(tmp_path):
    real = posts(0).select("text", "author", pair="id", parent_text="zqzqparent " + pl.col("text"))
    # Many authors share the event, but it is named after one of them.
    real = real.with_columns(event=(ROW % 2).replace_strict({0: "flood", 1: "on zqzqwriter2"}))
    sources = {
        "people zqzq": real,
        "gpt": real.head(60),
        "zqzqcell": real.head(1),
        "/zqzq/model": real.head(30),
    }
    table = pl.concat(rows.with_columns(source=pl.lit(name)) for name, rows in sources.items())
    result = ringtrue.audit(
        table, observed="people zqzq", sample=30, no_examples=True, no_models=True, quiet=True
    )
    result.save(tmp_path / "out")
    assert leaks(tmp_path / "out", result) == set()
    assert result.record["sources"] == ["gpt", "withheld source 2", "withheld source 1"]
    assert result.record["events"] == ["flood", "withheld event 1"]


STUDY = """
audit = {{ no_models = true, no_examples = true, group = "party", sample = 60 }}
slurm = {{ account = "zqzqaccount", sbatch.zqzqkey = 5550123 }}
simulation = {{ n_authors = 8, n_replies = 2, n_candidates = 1 }}
[[model]]
name = "/zqzqdisk/mistral"
server = "{server}"
extra_body = {{ user = "zqzquser" }}
[[model]]
name = "broken"
server = "{server}"
[[event]]
name = "storm"
observed = "zqzqreal.csv"
synthetic.made = "zqzqone/posts.csv"
author_table = "zqzqauthors.csv"
reference = "zqzqreference.csv"
text = ["zqzqtext", "text"]
exclude_author = 5550123
where = {{ town = "zqzqtown" }}
lexicon = "zqzqlexicon.txt"
typology = {{ kind = "disaster" }}
[[event]]
name = "election"
observed = "zqzqyardstick.csv"
brief = {{ description = "Zqzqjolanta runs: call me later", n_posts = 20 }}
"""


def test_a_study_keeps_its_cells_beside_its_folder(files, tmp_path, server):
    design, out = files / "zqzqstudy.toml", tmp_path / "out"
    design.write_text(STUDY.format(server=server.url))
    server.fault = lambda body, _: error(400, "call me later") if body["model"] == "broken" else None
    (out / "work/cells").mkdir(parents=True)
    (out / "work/cells/earlier.csv").write_text("zqzqpost")
    result = ringtrue.study(design, out=out, quiet=True)
    assert leaks(out, result) == set()
    assert server.url not in (out / "study.json").read_text()
    assert (tmp_path / "out-work/cells/earlier.csv").read_text() == "zqzqpost"
    assert set(result.verdicts["source"]) == {"made", "mistral", "mistral baseline first"}
    assert set(result.cells.filter(status="failed")["message"]) == {"[withheld]"}
    assert {"disaster", "storm", "Tories"} <= set(result.record["labels"])
    notes = [note for part in ("publics", "users") for note in result.record[part]["notes"]]
    assert [note for note in notes + result.record["notes"] if "may quote the inputs" in note] == []
    assert work_folder(out, is_shared=False, moves=True) == tmp_path / "out-work"  # so it still resumes


@pytest.fixture(scope="module")
def returned(files):
    """Sheets with a column of the rater's own, in folders that are named after the raters."""
    made = {"zqzqone/posts": posts(1, "How wonderful"), "gpt": posts(2, "How wonderful")}
    sheets = ringtrue.rate(posts(0), made, n_items=40, n_raters=4, out=files / "zqzqjudges", quiet=True)
    rng, paths = np.random.default_rng(0), []
    for number, sheet in enumerate(sheets.sheets.values()):
        answers = ["human"] * 40 if number == 0 else list(rng.choice(["Human", "AI", "?"], 40))
        paths.append(files / f"zqzqrater{number}" / "zqzqsheet.csv")
        paths[-1].parent.mkdir()
        sheet.with_columns(answer=pl.Series(answers), zqzqcolumn=pl.lit("machine")).write_csv(paths[-1])
    paths.append(files / "zqzqcopy.csv")
    paths[-1].write_bytes(paths[-2].read_bytes())
    return {"answers": paths, "key": files / "zqzqjudges/key.csv", "quiet": True}


def test_the_judges_results_hold_no_canary_and_the_same_numbers(returned, tmp_path):
    result = ringtrue.rate(**returned, no_examples=True)
    result.save(tmp_path / "out", latex=True)
    assert leaks(tmp_path / "out", result) == set()
    numbers = (each.judges.select(pl.exclude(pl.String)) for each in (result, ringtrue.rate(**returned)))
    assert_frame_equal(*numbers)
    assert result.judges["source"].to_list() == ["observed", "gpt", "withheld source 1"]
    notes = " ".join(result.record["notes"])
    assert "hold the same answers" in notes and "gave the same answer" in notes and "may quote" not in notes
    with pytest.raises(ringtrue.InputError, match="holds the sheets and their key"):
        ringtrue.rate(**returned, no_examples=True, out=returned["key"].parent)


def test_the_judges_results_never_hold_a_path(returned, tmp_path):
    result = ringtrue.rate(**returned, out=tmp_path / "out")
    assert {canary for _, canary in leaks(tmp_path / "out", result)} == {"zqzq"}
    assert "zqzqrater1/zqzqsheet" in result.raters["rater"]


def test_a_long_table_of_judgements(ringtrue_command, tmp_path):
    rater, item = np.divmod(np.arange(120), 30)
    pl.DataFrame({"rater": rater, "item": item}).select(
        rater=pl.format("zqzqworker{}", "rater"),
        item=pl.col("item") + 55501230,
        source=pl.when(pl.col("item") == 0)
        .then(pl.lit("zqzqcell"))
        .otherwise((pl.col("item") % 2).replace_strict({0: "gpt", 1: "human"})),
        answer=(ROW % 7 % 2).replace_strict({0: "human", 1: "bot"}),
    ).write_csv(tmp_path / "zqzqlong.csv")
    run = ringtrue_command("rate", "--answers", "zqzqlong.csv", "--observed", "human", "--no-examples")
    assert run.returncode == 0, run.stderr
    assert leaks(tmp_path / "ringtrue-rate") == set()
