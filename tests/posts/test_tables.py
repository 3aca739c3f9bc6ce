import csv
import io
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from ringtrue import InputError, read
from ringtrue.posts.joining.reading import read_posts
from ringtrue.posts.options import ReadOptions

CLEAN = 'id,author,text\n1656247381085762037,ann,"Café, then; ""home""\nby six"\n1656247381085762039,bo,NA\n'
EXPECTED = [("1656247381085762037", "ann", 'Café, then; "home"\nby six'), ("1656247381085762039", "bo", "NA")]


def separated(mark):
    return CLEAN.replace(",", mark).replace(f"Café{mark}", "Café,")


def notes(path, **options):
    return " ".join(read_posts(path, ReadOptions.of(options)).inputs[0]["notes"])


VARIANTS = {
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "spaces after commas": separated(", "),
    "mark": "\ufeff" + CLEAN,
    "utf-16": separated("\t").encode("utf-16"),
    "utf-16 without mark": CLEAN.encode("utf-16-le"),
    "windows lines": CLEAN.replace("\n1", "\r\n1"),
    "old mac lines": CLEAN.replace("\n1", "\r1"),
    "title": 'Replies, "March" wave\n\n' + CLEAN,
    "title that is a usual name": "Comment,,\n" + CLEAN,
    "sep line": "sep=;\n" + separated(";"),
    "header spelling": CLEAN.replace("id,author,text", "Tweet ID, User Name ,TEXT"),
    "empty rows": CLEAN.replace("\n1", "\n\n,,\n1") + ",,\n\n",
    "header again": CLEAN + "id,author,text\n",
    "separator at the end": CLEAN.replace("NA", "NA,,"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it(saved, variant):
    assert read(saved("posts.csv", VARIANTS[variant])).select("id", "author", "text").rows() == EXPECTED


def test_windows_1252_needs_its_flag_which_spares_utf_8(saved):
    windows, unicode = saved("a.csv", CLEAN, "cp1252"), saved("b.csv", CLEAN)
    with pytest.raises(InputError, match=r"a\.csv, line 2: .*--encoding cp1252.*CSV UTF-8"):
        read(windows)
    assert read(windows, unicode, encoding="cp1252")["text"].to_list() == [row[2] for row in EXPECTED] * 2


@pytest.mark.parametrize("header", ["text\n", "Posts, March\n\nText\n", ""])
def test_one_column_with_commas(saved, header):
    posts = ["Well, that went badly", "No; it did not, really", "#tag one, two and three"]
    assert read(saved("posts.csv", header + "\n".join(posts)))["text"].to_list() == posts


def test_no_header_loses_no_post(saved):
    path = saved("posts.csv", 'The bridge is shut again.,1\n"Well, I never knew that",1\nNo way round it,1\n')
    assert read(path)["text"].to_list() == [
        "The bridge is shut again.",
        "Well, I never knew that",
        "No way round it",
    ]
    assert "no header" in notes(path)


def test_a_value_that_is_a_usual_name_is_no_header(saved):
    path = saved(
        "posts.csv", "".join(f"comment,This is reply number {word}\n" for word in ("one", "two", "six"))
    )
    assert read(path).height == 3


def test_a_question_is_a_header_if_the_other_columns_say_so(saved):
    path = saved("survey.csv", "Respondent,What do you think of it?\n1,I like it a lot\n2,It is not for me\n")
    with pytest.raises(InputError, match=r"first row is: 'Respondent', 'What do .*--text.*--no-header"):
        read(path)
    assert read(path, text="what do you think of it").height == 2


def test_no_header_with_two_texts_asks(saved):
    path = saved(
        "posts.csv", "Is it far from here,Not very far at all,1\nWill it rain today,I hope it does not,2\n"
    )
    with pytest.raises(InputError, match="--text"):
        read(path)
    assert read(path, no_header=True, text="column_2", parent="column_1")["text"][0] == "Not very far at all"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,fine\n2,one, two\n", "line 3 has 3 cells"),
        ("id,text,time\n1,cut in\ntwo,2024-01-01\n", "line 3 has 2 cells"),
        ('id,text\n1,"never closed\n2,fine\n', "line 2: a cell starts with a quote"),
        ("text,text\na,b\n", "more than one column named 'text'"),
        ("text,response\nA prompt,Its answer\n", "several columns that could be the text"),
    ],
)
def test_ambiguous_tables_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved("posts.csv", content))


@pytest.mark.parametrize("block_bytes", [30, 10_000])
@pytest.mark.parametrize("last", ["9,the end", '9,a "quote" in a bare cell\n10,the end\n'])
def test_rows_and_their_lines_are_the_same_wherever_a_block_ends(saved, monkeypatch, block_bytes, last):
    monkeypatch.setattr("ringtrue.posts.formats.delimited.BATCH_CHARACTERS", block_bytes)
    content = "id,text\n" + '1,"two\r\nlines, ""é"""\r\n2,\n3,""\n4,"old\rMac"\n5, #x \n6,"a\n\nb"\n' + last
    expected = [text for _, text in csv.reader(io.StringIO(content, newline="")) if text][1:]
    assert read(saved("posts.csv", content))["text"].to_list() == expected
    with pytest.raises(InputError, match="line 12 has 3 cells"):
        read(saved("posts.csv", content.replace("9,", "9,one,")))
    with pytest.raises(InputError, match="line 9: a post is over the limit"):
        read(saved("posts.csv", content.replace("b", "b" * 100_000, 1)))


def test_text_file_is_one_post_a_line(saved):
    assert read(saved("posts.txt", '"Hi" she said, twice\r\n\r\nNA\n'))["text"].to_list() == [
        '"Hi" she said, twice',
        "NA",
    ]


def test_usual_names_do_not_mislead(saved):
    path = saved(
        "tweets.csv",
        "Tweet_count,text,source,reply_to,user,post_id\n"
        + "".join(
            f"{n},hello,Twitter for iPhone,{n + 900},Please write me a short post about it,7\n"
            for n in range(3)
        ),
    )
    assert read(path).select("id", "source", "author", "parent_id", "parent_text").row(0) == (
        "1",
        None,
        None,
        "900",
        None,
    )
    assert "'source' was not taken" in notes(path)


def test_flags_repeat_turn_roles_off_and_catch_slips(saved):
    first, second = saved("a.csv", "words,author\nhi,ann\n"), saved("b.csv", "said,text\nho,unused\n")
    posts = read(first, second, text=["words", "said"], author="none")
    assert posts.select("id", "text", "author").rows() == [("a:1", "hi", None), ("b:1", "ho", None)]
    with pytest.raises(InputError, match="no column 'auther' for --author"):
        read(second, author="auther")
    with pytest.raises(InputError, match="Did you mean 'author'"):
        read(second, auther="said")


@pytest.mark.parametrize(
    "content",
    [
        [{"id": 1656247381085762037, "text": "NA"}],
        {"data": [{"id": 1656247381085762037, "text": "NA"}], "count": 1},
        {"id": {"0": 1656247381085762037}, "text": {"0": "NA"}},
        {"columns": ["id", "text"], "index": [0], "data": [[1656247381085762037, "NA"]]},
    ],
)
def test_json_as_pandas_and_others_save_it(saved, content):
    assert read(saved("posts.json", content)).select("id", "text").rows() == [("1656247381085762037", "NA")]


def test_json_fields_that_are_nested_or_come_late(saved, monkeypatch):
    monkeypatch.setattr("ringtrue.posts.formats.scan.BATCH_ROWS", 1)
    records = [
        {"id": 1, "text": "a", "user": {"screen_name": "ann"}},
        {"id": 2, "text": 12, "parent_id": 1.0},
    ]
    assert read(saved("posts.jsonl", records)).select("text", "author", "parent_text").rows() == [
        ("a", "ann", None),
        ("12", None, "a"),
    ]


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "posts.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Collected in March")
        sheet = book.add_worksheet("Wave 1")
        for number, row in enumerate([["Replies"], [], ["ID", "Text", "Date"], [7, "NA"], [], [8, "null"]]):
            sheet.write_row(number, 1, row)
        sheet.write_datetime(
            3, 3, datetime(2024, 1, 2, 3, 4), book.add_format({"num_format": "dd/mm/yy hh:mm"})
        )
    assert read(tmp_path / "posts.xlsx").select("id", "text", "time").rows() == [
        ("7", "NA", "2024-01-02T03:04:00Z"),
        ("8", "null", None),
    ]


@pytest.mark.parametrize("library", [pd, pl])
def test_frames(library):
    moment = datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)
    frame = library.DataFrame(
        {"id": [1, 2], "Body": ["a", "b"], "parent_id": [None, 1.0], "date": [moment, None]}
    )
    assert read(frame).select("id", "text", "parent_text", "time").rows() == [
        ("1", "a", None, "2024-01-02T03:04:05Z"),
        ("2", "b", "a", None),
    ]


def test_lists(saved):
    assert read(["one", float("nan"), "two", "", None]).select("id", "text").rows() == [
        ("1", "one"),
        ("3", "two"),
    ]
    for data, message in [
        ([str(saved("a.csv", CLEAN))], "is a file"),
        (["a", "\ud83d"], "row 2"),
        (7, "this int"),
    ]:
        with pytest.raises(InputError, match=message):
            read(data)


def test_a_json_document_of_too_many_objects_is_refused_unparsed(saved, monkeypatch):
    monkeypatch.setattr("ringtrue.posts.formats.json_records.MAX_POSTS", 3)
    with pytest.raises(InputError, match=r"posts\.json, line 1: .* 3 objects"):
        read(saved("posts.json", "[" + '{"text": "a post"}, ' * 4 + "broken"))
