"""What simulators leave: roles that only the values show, databases, side tables, and the limits."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import polars as pl
import pytest
import xlsxwriter

import ringtrue
from ringtrue import InputError
from ringtrue.posts.formats.databases import address
from ringtrue.posts.joining.authors import AuthorTable
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.options import ReadOptions
from ringtrue.posts.rows.cells import filled

TEXTS = [f"This is the {word} post" for word in ("first", "second", "third", "fourth", "fifth", "sixth")]
NAMES = ["ann", "bo", "cy"] * 2


def read(data, **options):
    reading = read_posts(data, ReadOptions.of(options))
    return reading.posts, reading.inputs[0]["dropped"], " ".join(reading.inputs[0]["notes"])


def table(**columns):
    return pl.DataFrame({"text": TEXTS, **columns})


def sides(observed, synthetic, measures=(), **options):
    return read_sides(
        observed,
        synthetic,
        source=None,
        observed_value=None,
        options=ReadOptions.of(options),
        measures=measures,
    )


@pytest.fixture
def database(tmp_path):
    def build(script):
        with closing(sqlite3.connect(tmp_path / "run #1.db")) as connection:
            connection.executescript(script)
        return tmp_path / "run #1.db"

    return build


@pytest.mark.parametrize(
    ("columns", "authors"),
    [
        ({"agent_id": [0, 1, 2] * 2, "agent_name": NAMES}, NAMES),
        ({"user_id": list("123456"), "nickname": NAMES}, list("123456")),
        ({"source": NAMES, "target": NAMES[::-1]}, NAMES),
        ({"role": ["moderator", "user", "judge"] * 2}, [None] * 6),
        ({"target_user": NAMES, "LastEditorUserId": NAMES}, [None] * 6),
    ],
)
def test_who_is_the_author(columns, authors):
    posts, _, notes = read(table(**columns))
    assert posts["author"].to_list() == authors and "--author target" not in notes


def test_two_plausible_readings_are_asked_about():
    people = table(actor=NAMES, writer=sorted(NAMES))
    with pytest.raises(InputError, match=r"could be the author: 'actor', 'writer'.*--author"):
        read(people)
    assert read(people, author="actor")[0]["author"].to_list() == NAMES
    links = table(id=list("abcdef"), up=[None, *"aabbc"], after=[None, *"abcde"])
    with pytest.raises(InputError, match=r"could be the parent: 'up', 'after'.*--parent-id"):
        read(links)
    with pytest.raises(InputError, match="--wide"):
        read(pl.DataFrame({"id": range(6), "human": TEXTS, "gpt": TEXTS[::-1]}))


@pytest.mark.parametrize("name", ["stars", "replies", "num_replies", "reply_to_user", "quoted_id"])
def test_small_numbers_are_no_parents_by_chance(name):
    assert read(table(id=range(6), **{name: [None, 0, 1, 0, 2, 1]}))[0]["parent_id"].count() == 0


def test_a_kind_of_post_is_no_action_and_an_action_can_be_asked_for():
    assert read(table(type=["post", "comment", "plan", "update", "report", "post"]))[0].height == 6
    assert read(table(dialogue_act=["answer", "reflection", "follow-up"] * 2))[0].height == 6
    assert read(table(action=["post", "comment_and_like"] * 3))[0].height == 6
    log = table(event=["post", "like", "think", "reply", "vent", "repost"])
    posts, dropped, _ = read(log)
    assert (posts.height, posts["event"].count(), dropped) == (3, 0, {"other action": 2, "repost": 1})
    assert read(log, where="event=think")[0]["text"].to_list() == [TEXTS[2]]


def test_comments_alone_are_on_posts_that_are_not_there():
    posts = read(table(comment_id=range(1, 7), post_id=[1, 1, 2, 2, 3, 3]))[0]
    assert (posts["parent_id"].count(), posts["parent_text"].count(), posts["thread"].n_unique()) == (6, 0, 3)


def test_a_comment_whose_parent_is_missing_opens_no_thread():
    posts = table(
        id=list("abcdef"), parent_id=[None, *"aab", None, "[deleted]"], kind=["post", *["comment"] * 5]
    )
    assert read(posts)[0]["thread"].to_list() == [*"aaaa", None, None]
    assert sides(posts, TEXTS).links["fault"].to_list() == [None] * 4 + ["orphan"] * 2


def test_rounded_parents_are_joined_where_one_id_fits(saved):
    ids = [
        1_823_034_723_867_713_701 + step for step in (0, 10**6, 10**6 + 1, 2 * 10**6, 3 * 10**6, 4 * 10**6)
    ]
    frame = table(id=ids, parent_id=[None, None, None, float(ids[0]), float(ids[1]), float(ids[3])])
    for data in (frame, frame.to_pandas(), saved("a.csv", frame.write_csv())):
        posts, _, notes = read(data)
        assert posts["parent_text"].to_list() == [None, None, None, TEXTS[0], None, TEXTS[3]]
        assert "2 fit one id" in notes and "Those of 1 post fit no id" in notes


def test_comments_inherit_their_title_and_answer_it(saved):
    records = [
        {"title": f"On {word}", "url": word, "comments": [{"text": each} for each in TEXTS[:2]]}
        for word in ("frost", "hail")
    ]
    posts = read(saved("a.json", records))[0]
    assert posts.select("text", "title", "url", "parent_text", "thread").row(3) == (
        TEXTS[1],
        "On hail",
        "hail",
        "On hail",
        "2",
    )


def test_lists_that_compete_and_a_path_that_matches_nothing(saved):
    path = saved(
        "a.json", {"twitter": [{"text": each} for each in TEXTS], "reddit": [{"text": "Only me here"}] * 2}
    )
    with pytest.raises(InputError, match=r"several lists .*'twitter\[\]\.text', 'reddit\[\]\.text'"):
        read(path)
    assert read(path, text="twitter[].text")[0]["text"].to_list() == TEXTS
    for actions in ([], [{"kind": "like"}], {"kind": "like"}):
        with pytest.raises(InputError, match=r"actions\[\]\.content"):
            read(saved("a.jsonl", [{"text": "A post", "actions": actions}] * 2), text="actions[].content")


def test_files_of_a_folder_that_count_from_one_are_runs(saved):
    for seed in (1, 2):
        posts = table(id=range(1, 7), parent_id=[None, 1, 2, None, 4, 4]).with_columns(
            pl.col("text") + f" {seed}"
        )
        folder = saved(f"runs/seed{seed}/out.csv", posts.write_csv()).parents[1]
    posts = read(folder)[0]
    assert posts["run"].unique().sort().to_list() == ["seed1", "seed2"] and posts["thread"].n_unique() == 4
    assert posts["parent_text"][-1] == f"{TEXTS[3]} 2"
    saved("runs/notes.csv", "topic,body\nrain,Something else entirely\n")
    with pytest.raises(InputError, match="unlike files that may hold posts"):
        read(folder)


FORUM = """
CREATE TABLE users (user_id, persona, email);
CREATE TABLE posts (post_id, content, author_id, original_post_id);
CREATE TABLE comments (comment_id, content, post_id, author_id);
CREATE TABLE agent_memories (memory_id, user_id, content);
CREATE TABLE community_notes (note_id, post_id, author_id, content);
CREATE TABLE scores (id, post_id, toxicity);
CREATE VIEW messages AS WITH RECURSIVE n(text) AS (SELECT 'a' UNION ALL SELECT text FROM n) SELECT * FROM n;
INSERT INTO users VALUES ('u1', 'A keen gardener', 'a@example.org'), ('u2', 'A night baker', NULL);
INSERT INTO posts VALUES (1, 'Frost again in May', 'u1', NULL);
INSERT INTO posts VALUES (2, 'Via u1: Frost again in May', 'u2', 1);
INSERT INTO comments VALUES (1, 'Cover the beans', 2, 'u2');
INSERT INTO agent_memories VALUES (1, 'u1', 'I wrote about the frost');
INSERT INTO community_notes VALUES (1, 1, 'u2', 'It was still April');
INSERT INTO scores VALUES (7, 1, 0.25);
"""


def test_a_database_of_no_known_simulator(database):
    path = database(FORUM)
    posts, dropped, notes = read(path, post_table=f"{path}:scores")
    assert posts.select("text", "author", "parent_text", "persona", "toxicity").rows() == [
        ("Frost again in May", "u1", None, "A keen gardener", "0.25"),
        ("Cover the beans", "u2", "Frost again in May", "A night baker", None),
    ]
    assert dropped == {"repost": 1} and "'community_notes' were not read" in notes and "email" not in posts
    assert read(path, sheet="community_notes")[0]["text"].to_list() == ["It was still April"]


def test_oasis_without_user_names(export):
    with closing(sqlite3.connect(export("oasis.db"))) as run:
        run.executescript("ALTER TABLE user ADD name; UPDATE user SET name = user_name, user_name = NULL")
    assert read(export("oasis.db"))[0]["author"].to_list() == ["annlee", "bochen", "annlee", "annlee"]


def test_a_database_on_a_network_drive():
    assert address(PureWindowsPath(r"\\lab\runs\a b.db")) == "file:////lab/runs/a%20b.db"
    assert address(PureWindowsPath(r"C:\runs\a.db")) == "file:///C:/runs/a.db"


def test_a_dump_of_stack_exchange(saved, export):
    saved(
        "dump/Posts.xml",
        export("stack_exchange.xml").read_text().replace("annlee", "4").replace("bochen", "5"),
    )
    saved(
        "dump/Comments.xml",
        '<comments><row Id="1" PostId="3" Text="With what, a &lt;b&gt;?" UserId="4" /></comments>',
    )
    saved("dump/PostHistory.xml", '<history><row Id="1" PostId="1" Text="An earlier draft" /></history>')
    users = saved(
        "dump/Users.xml", '<users><row Id="4" DisplayName="Ann" /><row Id="5" DisplayName="Bo" /></users>'
    )
    assert read(users.parent)[0].select("text", "author", "parent_text", "thread").rows() == [
        ("Frost again\n\nin May", "Ann", None, "post:1"),
        ("Cover the beans", "Bo", "Frost again\n\nin May", "post:1"),
        ("With what, a <b>?", "Ann", "Cover the beans", "post:1"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e "aaaa">]><a><row Body="&e;" /></a>', "has a document type"),
        ('<a><row Body="x">' + "<b>" * 100_000, "a row holds further elements"),
        (f'<a><row Body="{"x" * 100_001}" /></a>', "row 1: a post is over the limit"),
        (f'<a><row Body="{"x" * 6_000_000}', "row 1: a post is over the limit"),
        ('<a><row Body="cut off" />', "broken XML"),
    ],
    ids=lambda value: value[:12],
)
def test_xml_past_the_limits(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved("Posts.xml", f'<?xml version="1.0"?>{content}'))


def test_databases_and_folders_past_the_limits(database, saved, monkeypatch):
    path = database(FORUM + "UPDATE comments SET content = printf('%.*c', 100001, 'x');")
    with pytest.raises(InputError, match="a post is over the limit"):
        read(path)
    monkeypatch.setattr("ringtrue.posts.formats.scan.MAX_POSTS", 8)
    saved("run/a.csv", table().write_csv())
    with pytest.raises(InputError, match="over the limit of 8 rows"):
        read(saved("run/b.csv", table().write_csv()).parent)


def test_a_side_table_and_another_name_on_each_side(saved):
    real = saved("real.csv", table(id=range(6), tox=[0.1] * 6).write_csv())
    made = saved("made.csv", table(id=range(6)).write_csv())
    scores = saved("scores.csv", "id,post_id,Toxicity\n1,5,0.5\n2,0,0.75\n")
    with pytest.raises(InputError, match=r"fit posts of both 'real' and 'made'.*--post-table made="):
        sides(real, made, post_table=scores)
    for given in (f"made={scores}", {"made": pl.read_csv(scores)}):
        both = sides(real, made, ("toxicity",), post_table=given, rename="tox=toxicity")
        assert both.synthetic["measure toxicity"].to_list() == [0.75, None, None, None, None, 0.5]
        assert both.observed["measure toxicity"].to_list() == [0.1] * 6
    assert read(made, post_table=scores, where="toxicity=0.5")[0]["id"].to_list() == ["5"]
    for options, message in [
        ({"rename": "txo=toxicity"}, "no column 'txo' for --rename"),
        ({"post_table": saved("a.csv", "id,score\n9,1\n")}, "has the id of no post"),
        ({"post_table": saved("b.csv", "id,score\n1,1\n1,2\n")}, "different rows for the id '1'"),
    ]:
        with pytest.raises(InputError, match=message):
            read(real, **options)


def test_a_study_joins_a_side_table_and_notices_a_change(saved):
    from ringtrue.studies.design import read_design
    from ringtrue.studies.events import read_event

    saved("real.csv", table(tox=[0.1] * 6).write_csv())
    saved("made.csv", table(id=range(6)).write_csv())
    study = '[audit]\nmeasure = ["rude"]\n[[event]]\nname = "a"\nobserved = "real.csv"\n'
    study += 'synthetic = {sim = "made.csv"}\npost_table = "scores.csv"\nrename = {tox = "rude"}\n'
    design, keys = read_design(saved("study.toml", study), {}), set()
    for score in (0.5, 0.25):
        saved("scores.csv", f"id,rude\n0,{score}\n")
        found = read_event(design, design.study.event[0]).sides
        assert found.tables["synthetic"]["measure rude"][0] == score
        keys.add(found.cell.key)
    assert len(keys) == 2


def test_labels_and_names_as_people_type_them():
    assert filled(pl.Series(["EU", "NA", ""])).to_list() == ["EU", "NA", None]
    assert filled(pl.Series(["left", "NA"])).to_list() == ["left", None]
    people = AuthorTable.read(
        pl.DataFrame({"author": ["Ann\xa0Lee", "Bo"], "region": ["NA", "EU"]}), ReadOptions()
    )
    assert people.of(pl.Series(["Ann Lee"]))["region"].to_list() == ["NA"]


def test_clocks():
    assert read(table(time=[0.0, 0.5, 1, 1.5, 2, 10]))[0]["step"].to_list() == [
        "0",
        "0.5",
        "1",
        "1.5",
        "2",
        "10",
    ]
    assert "step" not in read(table(time=[2.31, 0.72, 1.9] * 2))[0]  # the seconds that a request took
    assert "taken as UTC" in read(table(time=["2024-05-02 08:00"] * 6))[2]
    assert not read(table(time=["2024-05-02T08:00:00Z"] * 6))[2]


def test_bluesky_as_its_python_library_saves_it(saved):
    def item(name, **more):
        record = {"text": f"By {name}", "created_at": "2024-05-02T08:00:00Z"}
        return {"post": {"uri": f"at://{name}/p/1", "author": {"handle": name}, "record": record}, **more}

    feed = [item("ann", reason=None), item("bo", reason={"py_type": "app.bsky.feed.defs#reasonRepost"})]
    posts = ringtrue.read(saved("feed.json", {"feed": feed}))
    assert posts.select("text", "time").rows() == [("By ann", "2024-05-02T08:00:00Z")]


def test_a_column_that_is_named_like_a_pattern(saved):
    for name in ("^a$", "*"):
        assert (
            read(saved("a.csv", table(id=range(6), **{name: NAMES}).write_csv()))[0][f"{name} "].count() == 6
        )


@pytest.mark.parametrize(
    ("column", "writes", "others"),
    [
        ("event", "post_created", ["post_viewed", "post_upvoted", "round_ended"]),
        ("action", "speak", ["silent", "lurks", "reaction"]),
        ("choice", "post", ["like", "do_nothing", "like"]),
        ("type", "message", ["system", "join", "thought"]),
    ],
)
def test_actions_that_write_nothing_in_other_words(column, writes, others):
    posts, dropped, _ = read(table(object_type=["post"] * 6, **{column: [writes] * 3 + others}))
    assert (posts["text"].to_list(), dropped) == (TEXTS[:3], {"other action": 3})


def test_an_unknown_action_is_named_or_left_out_if_it_copies():
    log = table(action=[*["post"] * 3, "like", "vent", "endorse"], text=[*TEXTS[:5], TEXTS[0]])
    posts, _, notes = read(log)
    assert posts.height == 4 and "'vent' were taken for posts" in notes


def test_each_kind_of_row_has_its_own_fields(saved):
    log = [
        {
            "tool": "post",
            "poster": "ann",
            "args": {"text": TEXTS[0]},
            "result": {"post_id": 1},
            "created": 1e9,
        },
        {"tool": "comment", "commenter": "bo", "args": {"text": TEXTS[1], "post_id": 1}, "time": 2e9}
        | {"result": {"comment_id": 1}},
    ]
    posts = read(saved("a.jsonl", log))[0]
    assert posts.select("author", "parent_text").rows() == [("ann", None), ("bo", TEXTS[0])]
    assert posts["time"].count() == 2


@pytest.mark.parametrize(
    "record",
    [
        lambda text, name: {"agent": name, "post": {"text": text}},
        lambda text, name: {"name": name, "age": 40, "posts": [{"text": text}]},
        lambda text, name: {"messages": [{"role": "user", "name": name, "content": text}]},
        lambda text, name: {"text": text, "persona": "calm" if name == "bo" else "loud", "name": name},
        lambda text, name: {"title": "On frost", "author": "mod", "posts": [{"text": text, "author": name}]},
        lambda text, name: {"id": text[12:15], "body": text, "parent_id": "x", "link_id": "x", "agent": name},
    ],
)
def test_authors_wherever_a_simulator_puts_them(saved, record):
    posts = read(saved("a.jsonl", list(map(record, TEXTS, NAMES))))[0]
    assert (posts["text"].to_list(), posts["author"].to_list()) == (TEXTS, NAMES)


@pytest.mark.parametrize(("id", "parent"), [("id", "parent_post"), ("node", "parent_node")])
def test_parents_under_other_names(id, parent):
    posts = read(table(**{id: range(1, 7), parent: [None, 1, 1, 2, None, 5]}))[0]
    assert posts["parent_text"].to_list() == [None, TEXTS[0], TEXTS[0], TEXTS[1], None, TEXTS[4]]


def test_a_simulator_that_imitates_x_keeps_its_own_links(saved):
    rows = table(id=range(1, 7), author_id=NAMES, conversation_id=[1] * 6, parent_id=[None, 1, 2, 3, 4, 5])
    assert read(saved("a.jsonl", rows.to_dicts()))[0]["parent_text"].to_list() == [None, *TEXTS[:5]]


def test_the_edges_of_agents_are_no_replies(saved):
    run = {"posts": table(id=range(6), agent=[0, 1, 2] * 2).to_dicts(), "edges": [[1, 0], [2, 1]]}
    posts, _, notes = read(saved("a.json", run))
    assert not posts["parent_id"].count() and "The links in 'edges' were not read" in notes


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"session_id": [1, 2] * 3}, "--thread session_id"),
        ({"seed_post": TEXTS[::-1]}, "--parent seed_post"),
        ({"generated_post": TEXTS[::-1]}, "--text generated_post"),
        ({"id": range(6), "replies": ["[1, 2]", *["[]"] * 5]}, "'replies' were not read as links"),
        ({"parent_id": [None, 0, 1] * 2}, "It has no ids"),
    ],
)
def test_what_may_be_lost_is_named(columns, advice):
    assert advice in read(table(**columns))[2]


def test_a_forum_whose_topics_are_only_titles(database):
    path = database(
        """CREATE TABLE auth_user (id, username); INSERT INTO auth_user VALUES (1, 'ann');
        CREATE TABLE topics (id, title, user_id); INSERT INTO topics VALUES (4, 'On the frost', 1);
        CREATE TABLE posts (id, topic_id, user_id, body); INSERT INTO posts VALUES (1, 4, 1, 'It is late');"""
    )
    assert read(path)[0].select("text", "author", "thread", "thread_title").rows() == [
        ("It is late", "ann", "4", "On the frost")
    ]


def test_whole_numbers_that_pandas_made_floats(saved):
    assert read(saved("a.csv", "text,user_id\nFrost,7.0\nHail,\n"))[0]["author"].to_list() == ["7", None]
    posts = [{"id": 9.0 + n, "post_number": 1.0 + n, "cooked": TEXTS[n]} for n in range(2)]
    assert read(saved("a.json", {"post_stream": {"posts": posts}}))[0]["parent_text"][1] == TEXTS[0]


def test_a_workbook_of_posts_with_their_users_and_links(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        table(id=range(1, 7), user_id=[1, 2, 3] * 2).write_excel(book, "posts")
        pl.DataFrame({"id": [1, 2, 3], "name": NAMES[:3]}).write_excel(book, "users")
        pl.DataFrame({"source": [6], "target": [1]}).write_excel(book, "edges")
    assert read(tmp_path / "a.xlsx")[0].select("author", "parent_text").row(5) == ("cy", TEXTS[0])


def test_a_missing_post_in_a_saved_list(saved):
    posts, dropped, _ = read(saved("a.json", ["Frost again", float("nan"), None, "Hail too"]))
    assert (posts["text"].to_list(), dropped) == (["Frost again", "Hail too"], {"silence": 2})
