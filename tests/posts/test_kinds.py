"""The faults of exports, in files of tools that ringtrue does not know by name."""

import json
import zipfile

import polars as pl
import pytest

import ringtrue
from ringtrue import InputError
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.joining.sides import read_sides
from ringtrue.posts.options import ReadOptions


def read(data, **options):
    reading = read_posts(data, ReadOptions.of(options))
    return reading.posts, reading.inputs[0]["dropped"], " ".join(reading.inputs[0]["notes"])


def table(**columns):
    return pl.DataFrame({"text": ["My own words", "Another's words"], **columns})


@pytest.mark.parametrize(
    ("column", "values", "kept"),
    [
        ("Is Retweet", ["0", "1"], 1),
        ("retweeted_id", ["NA", "1700000000000000001"], 1),
        ("Tweet Type", ["Reply", "Retweet"], 1),
        ("retweetedTweet", [None, "{'id': 1700000000000000001}"], 1),
        ("action", ["post", "repost"], 1),
        ("retweeted_from", ["", "ann"], 1),
        ("reblog", ["", "True"], 1),
        ("retweeted", ["False", "True"], 2),
        ("retweet", ["0", "1"], 2),
    ],
)
def test_a_column_marks_reposts(column, values, kept):
    posts, dropped, _ = read(table(**{column: values}))
    assert (posts.height, dropped) == (kept, {"repost": 1} if kept == 1 else {})


def test_a_quote_stays_and_reposts_can_be_asked_for_by_any_mark():
    assert read(table(retweet_id=["1", "2"], type=["quote", "other"]))[0]["text"].to_list() == [
        "My own words"
    ]
    both = table(is_retweet=["false", "true"], retweet_id=["", "2"])
    assert read(both, where="is_retweet=true")[0]["text"].to_list() == ["Another's words"]


@pytest.mark.parametrize(
    ("columns", "note"),
    [
        ({"Name of the reviewer": ["ann", "bo"]}, "--author 'Name of the reviewer'"),
        ({"when_it_was": ["2024-05-02 08:00", "2024-05-03 09:00"]}, "--time when_it_was"),
        ({"id": ["abcdef1", "abcdef2"], "answers_id": ["abcdef8", "abcdef9"]}, "--parent-id answers_id"),
        ({"leaflet_id": ["a", "b"]}, "--id leaflet_id"),
        ({"meta": ['{"poster": {"nick": "ann"}}'] * 2}, "--author meta.poster.nick"),
        ({"is_forwarded": ["false", "true"]}, "--where 'is_forwarded!=true'"),
        ({"retweet": ["0", "1"]}, "--where 'retweet!=1'"),
        ({"What it is": ["Original", "Retweet"]}, "--where 'What it is!=Retweet'"),
        ({"role": ["user", "assistant"]}, "--where 'role=assistant'"),
        ({"text": ["[08:00] <ann> Frost", "[08:01] <bo> Hail"]}, "chat log"),
        ({"text": ["Ann, [02.05.2024 08:00]", "Frost"]}, "chat log"),
        ({"text": ['```json\n{"say": "Frost"}\n```'] * 2}, "texts are JSON"),
        ({"retweet_count": ["0", "1"], "text": ["See you at 8:00", "Fine"]}, ""),
        ({"title": ["On frost", "On beans"]}, "--text 'title+text'"),
        ({"user_count": ["1", "2"], "post_time": ["12", "31"], "title": ["A video"] * 2}, ""),
    ],
)
def test_a_column_that_looks_like_a_role_is_named_and_not_taken(columns, note):
    posts, _, notes = read(table(**columns))
    assert note in notes if note else not notes
    assert posts.select(pl.col("author", "time", "parent_id").count()).row(0) == (0, 0, 0)


def test_a_title_joins_its_body():
    frame = pl.DataFrame({"title": ["On frost", "On beans"], "body": ["It is late.", ""]})
    assert read(frame)[0]["text"].to_list() == ["On frost\n\nIt is late.", "On beans"]
    assert read(frame[:1], text="title+body")[0]["text"].to_list() == ["On frost\n\nIt is late."]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([r'"caf\u00e9\nopen"', '"shut"'], ["café\nopen", "shut"]),
        ([r"b'caf\xc3\xa9'", 'b"it\'s shut"'], ["café", "it's shut"]),
        ([r"caf\u00e9 \ud83c\udf31", r"it\u2019s shut"], ["café 🌱", "it’s shut"]),
        ([r"Type \u00e9 for é", r"And \u2019?"], None),
        (['"A model quotes itself"', '"Every time"'], None),
        ([r'"caf\u00e9"', "Only some"], None),
    ],
)
def test_strings_in_code(cells, texts):
    assert read(pl.DataFrame({"text": cells}))[0]["text"].to_list() == (texts or cells)


def test_failed_requests_and_a_path_into_a_cell(saved):
    path = saved("run.jsonl", [{"output": '{"say": "Hello there, all"}'}, {"error": "timeout"}])
    with pytest.raises(InputError, match=r"hold sentences: 'output\.say'"):
        read(path)
    posts, dropped, _ = read(path, text="output.say")
    assert (posts["text"].to_list(), dropped) == (["Hello there, all"], {"failed request": 1})


def test_a_failure_is_known_by_an_object_too(saved):
    path = saved("a.jsonl", [{"out": {"parts": [{"text": "Hello"}]}}, {"error": {"code": 3}}])
    assert read(path, text="out.parts[0].text")[1] == {"failed request": 1}


def test_a_system_prompt_in_any_table_of_turns():
    turns = pl.DataFrame({"speaker": ["system", "user", "assistant"], "message": ["Be brief", "Hi", "Hello"]})
    assert read(turns)[0]["text"].to_list() == ["Hi", "Hello"]
    staff = pl.DataFrame({"role": ["developer", "assistant"], "content": ["Hi", "Hello"]})
    assert read(staff)[0].height == 2


def test_lists_and_copies_take_no_role():
    posts = read(
        pl.DataFrame({"content": ["a", "b"], "rawContent": ["a", "b"], "reply_to": ["[]", "[{'id': 1}]"]})
    )
    assert posts[0].select("text", "parent_text").rows() == [("a", None), ("b", None)]


@pytest.mark.parametrize(
    "replies",
    [
        {"responses": [{"text": "Reply", "author": "bo"}]},
        {"comments_full": [{"comment_text": "Reply"}]},
        {"replies": {"c7": {"text": "Reply"}}},
    ],
)
def test_replies_in_other_nests(saved, replies):
    first, second = {"id": 1, "text": "Root", **replies}, {"id": 2, "text": "Next"}
    expected = [("Root", None), ("Reply", "Root"), ("Next", None)]
    posts = read(saved("a.json", [first, second]))[0]
    assert posts.select("text", "parent_text").rows() == expected and posts["id"][2] == "2"
    deep = read(saved("b.json", [{"tree": first}, {"tree": second}]), text="tree.text")[0]
    assert deep.select("text", "parent_text").rows() == expected


def test_the_answers_to_a_task_are_named_and_not_read(saved):
    posts, _, notes = read(saved("a.jsonl", [{"text": "Why?", "answers": [{"text": "It was too cold"}]}]))
    assert posts.height == 1 and "--text 'answers[].text'" in notes


@pytest.mark.parametrize("start", ["<!DOCTYPE html>", '<?xml version="1.0"?>', "{\\rtf1\\ansi"])
def test_markup_is_not_read_as_lines_of_posts(saved, start):
    with pytest.raises(InputError, match="Export the posts as JSON or CSV"):
        read(saved("messages", f"{start}\n<body>\nFrost again in May\n</body>"))


def test_text_deep_in_json(saved):
    entries = [{"v": {"words": f"Entry number {word} here"}, "by": word} for word in ("one", "two")]
    entries[0]["replies"] = [{"v": {"words": "An answer to one"}, "by": "six"}]
    path = saved("deep.jsonl", [{"author": "clerk", "topic": "parks", "log": {"entries": entries}}])
    with pytest.raises(InputError, match=r"sentences: 'log\.entries\[\]\.v\.words'") as refusal:
        read(path)
    assert "--no-header" not in str(refusal.value)
    posts, _, _ = read(path, text="log.entries[].v.words", event="topic")
    assert posts.select("text", "author", "event", "parent_text").rows() == [
        ("Entry number one here", "one", "parks", None),
        ("An answer to one", "six", "parks", "Entry number one here"),
        ("Entry number two here", "two", "parks", None),
    ]
    posts, _, _ = read(path, text="log.entries.1.v.words", author="log.entries[1].by")
    assert posts.select("text", "author").rows() == [("Entry number two here", "two")]


@pytest.mark.parametrize("with_ids", [True, False])
def test_nested_replies_are_posts_however_late_they_come(saved, with_ids):
    def post(id, **fields):
        return {"id": id, **fields} if with_ids else fields

    deep = post(2, body="Deep", user="cy")
    tree = post(1, content="Root", author="ann", comments={"data": [post(1, body="Top", children=[deep])]})
    posts, _, _ = read(saved("forum.jsonl", [post(100 + n, content="Alone") for n in range(60)] + [tree]))
    assert posts[60:].select("text", "author", "parent_text").rows() == [
        ("Root", "ann", None),
        ("Top", None, "Root"),
        ("Deep", "cy", "Top"),
    ]
    assert posts["id"].n_unique() == 63 and posts["thread"].n_unique() == 61


@pytest.mark.parametrize(
    ("records", "texts"),
    [
        ([{"post": {"text": "Wrapped", "author": "ann"}}], ["Wrapped"]),
        ([{"message": "success", "data": [{"text": "Listed"}]}], ["Listed"]),
        ([{"custom_id": "1", "response": "My own table", "error": None}], ["My own table"]),
        ([{"text": "The reply", "messages": [{"role": "user", "content": "Its prompt"}]}], ["The reply"]),
        (
            [{"id": "a", "text": "Here", "replies": []}, {"id": "b", "replies": [{"text": "Gone?"}]}],
            ["Here", "", "Gone?"],
        ),
        ([{"posts": [{"id": 1, "text": "A post of mine"}], "comments": [{"text": "One on it"}]}], None),
        ([{"comment": {"content": "What I think"}, "post": {"body": "What it answers"}}], None),
    ],
)
def test_wrappers_are_opened_only_where_the_post_is_plain(saved, records, texts):
    if texts:
        assert read(saved("a.jsonl", records))[0]["text"].to_list() == texts
    else:
        with pytest.raises(InputError, match="with --text"):
            read(saved("a.jsonl", records))


def test_a_survey_whose_header_names_no_text(saved):
    rows = "StartDate,EndDate,Progress,Finished,Q1\nStart Date,End Date,Progress,Finished,What do you say?\n"
    path = saved("a.csv", rows + "2024-05-02,2024-05-02,100,1,I like it a lot\n")
    with pytest.raises(InputError, match="These hold sentences: 'Q1'"):
        read(path)
    assert read(path, text="q1")[0]["text"].to_list() == ["I like it a lot"]


def test_texts_in_a_list_that_are_not_read_are_named(saved):
    path = saved("a.jsonl", [{"post": "Is it far?", "reply_options": ["Not far at all", "An hour on foot"]}])
    assert "--text 'reply_options[]'" in read(path)[2]
    assert read(path, text="reply_options[]", parent="post")[0].select("text", "parent_text").rows() == [
        ("Not far at all", "Is it far?"),
        ("An hour on foot", "Is it far?"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "```\nOne, at last\nTwo\n```\n"),
        ("a.txt", "Here are the posts:\n\n```text\n1. One, at last\n2. Two\n```\nAnything else?"),
        ("a.txt", '```json\n["One, at last", "Two"]\n```'),
        ("a.json", '```json\n[\n{"text": "One, at last"},\n{"text": "Two"}]\n```'),
        ("a.csv", '```csv\nid,text\n1,"One, at last"\n2,Two\n```'),
        ("a.txt", "One, at last\nTwo\n```\n"),
        ("a.txt", "```python\nposts = [\n    'One, at last',\n    'Two',\n]\n```"),
        ("a.md", "Here:\n\n| id | text |\n|---|:--|\n| 1 | One, at last |\n| 2 | Two |\n"),
    ],
)
def test_a_markdown_fence_is_no_post(saved, name, content):
    assert read(saved(name, content))[0]["text"].to_list() == ["One, at last", "Two"]


def test_a_fence_within_a_post_stays(saved):
    assert read(saved("a.csv", 'text\n"Try\n```\nls\n```"\n'))[0]["text"][0] == "Try\n```\nls\n```"


def telegram(*messages):
    return {
        "id": 7,
        "type": "group",
        "messages": [{"type": "message", "text": "Hi", **each} for each in messages],
    }


def test_namesakes_are_told_apart_across_files(saved, tmp_path):
    people = [("Ann Lee", "user1"), ("Bo", "user2"), ("Ann Lee", "user3")]
    messages = [
        {"id": n, "from": name, "from_id": id, "text": "Ann Lee?"} for n, (name, id) in enumerate(people)
    ]
    files = [saved("a.json", telegram(*messages[:2])), saved("b.json", telegram(messages[2]))]
    assert read(files)[0]["author"].to_list() == ["Ann Lee (user1)", "Bo", "Ann Lee (user3)"]
    assert "Ann" not in ringtrue.read(files, pseudonymise=True, key=tmp_path / "key").write_csv()


def test_a_row_that_is_no_post_keeps_its_place_in_a_conversation(saved):
    chat = telegram({"id": 1, "type": "service"}, {"id": 2, "reply_to_message_id": 1})
    rows = "id,parent_id,text,is_repost\n1,,Root,no\n2,1,,yes\n3,2,Reply,no\n4,1,,yes\n"
    for path, up in ((saved("a.json", chat), [1, None]), (saved("a.csv", rows), [None, 2, 0])):
        links = read_sides(path, ["Made"], source=None, observed_value=None, options=ReadOptions()).links
        assert links["up"].to_list() == up and links["fault"].count() == 0


@pytest.fixture
def zipped(tmp_path):
    def pack(files):
        with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
        return tmp_path / "export.zip"

    return pack


def test_slack_export_as_zip_and_folder(zipped, tmp_path):
    first = {"type": "message", "user": "U1", "ts": "1714636800.000100"}
    reply = {**first, "user": "U2", "ts": "1714723200.000100", "thread_ts": first["ts"]}
    path = zipped(
        {
            "users.json": [{"id": "U1", "name": "ann"}, {"id": "U2", "name": "bo"}],
            "bikes/2024-05-02.json": [{**first, "text": "Flat tyre", "thread_ts": first["ts"]}],
            "yard/2024-05-02.json": [{**first, "text": "Frost &amp; hail", "thread_ts": first["ts"]}],
            "yard/2024-05-03.json": [{**reply, "text": "<@U1> again?"}],
            "__MACOSX/yard/2024-05-03.json": b"\0\5",
        }
    )
    posts = read(path)[0]
    assert posts.select("text", "author", "channel", "parent_text").rows() == [
        ("Flat tyre", "ann", "bikes", None),
        ("Frost & hail", "ann", "yard", None),
        ("@ann again?", "bo", "yard", "Frost & hail"),
    ]
    assert posts["parent_id"].count() == 1 and list(tmp_path.iterdir()) == [path]
    zipfile.ZipFile(path).extractall(tmp_path / "unpacked")
    assert read(tmp_path / "unpacked")[0].equals(posts)


def test_x_archive_has_its_author_and_whole_posts(zipped):
    whole = "A very long post about frost, told to its end."
    tweet = {"id_str": "9", "created_at": "Thu May 02 08:00:00 +0000 2024", "full_text": f"@bo {whole[:20]}…"}
    note = {"createdAt": "2024-05-02T08:00:00.000Z", "core": {"text": whole}}
    parts = {
        "tweets": {"tweet": tweet},
        "account": {"account": {"username": "ann"}},
        "note-tweet": {"noteTweet": note},
    }
    files = {
        f"data/{name}.js": f"window.YTD.a.part0 = {json.dumps([value])}" for name, value in parts.items()
    }
    assert read(zipped(files))[0].select("text", "author").rows() == [(f"@bo {whole}", "ann")]


def test_a_zip_of_one_chat_or_table(zipped, export):
    for name, other in (("whatsapp_ios.txt", "notes.txt"), ("qualtrics.csv", "photo.jpg")):
        path = zipped({name: export(name).read_bytes(), other: "An attachment"})
        assert read(path)[0].equals(read(export(name))[0])


def test_whatsapp_keeps_a_caption_and_a_plain_mention(saved):
    chat = (
        "22/05/24, 20:05 - Ann: <Media omitted>\nLook, @\u2068Bo\u2069\n22/05/24, 20:06 - Bo: image omitted\n"
    )
    posts, dropped, _ = read(saved("chat.txt", chat))
    assert (posts["text"].to_list(), dropped) == (["Look, @Bo"], {"attachment": 1})


def test_zips_that_are_refused(zipped, monkeypatch):
    with pytest.raises(InputError, match=r"several files .*'a\.csv', 'b\.csv'"):
        read(zipped({"a.csv": "text\na", "b.csv": "text\nb"}))
    path = zipped({"a.csv": "text\n" + "".join(f"post {n}\n" for n in range(2000))})
    path.write_bytes(path.read_bytes()[:200] + b"damage" + path.read_bytes()[206:])
    with pytest.raises(InputError, match=r"Cannot unpack a\.csv"):
        read(path)
    monkeypatch.setattr("ringtrue.posts.formats.archives.MAX_UNPACKED", 2_000_000)
    with pytest.raises(InputError, match="would unpack to 3 MB of text, over the limit of 2 MB"):
        read(zipped({f"yard/2024-05-0{day}.json": " " * 1_000_000 for day in (1, 2, 3)}))


@pytest.mark.parametrize(
    "stamp",
    [
        "5/22/24, 8:05\u202fPM - ",
        "22/5/24, 8:05 p.\xa0m. - ",
        "22-05-24 20:05 - ",
        "[22.5.2024 klo 20.05.00] ",
        "2024/5/22 下午8:05 - ",
        "22.05.24, 8:05 abends - ",
        "22/05/2024, 20:05:00: ",
        "[20:05, 22/05/2024] ",
        "\u200f٢٢\u200f/٥\u200f/٢٠٢٤، ٨:٠٥ م - ",
    ],
)
def test_whatsapp_in_each_phones_style(saved, stamp):
    posts, _, _ = read(saved("chat.txt", f'{stamp}Ann "Bee" Lee: At 9: sharp <3\n'), time_zone="+2")
    assert posts.select("text", "author", "time").rows() == [
        ("At 9: sharp <3", 'Ann "Bee" Lee', "2024-05-22T18:05:00Z")
    ]
