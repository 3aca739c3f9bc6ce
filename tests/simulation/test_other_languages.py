import polars as pl
import pytest

import ringtrue
from ringtrue.posts.text.language import language
from ringtrue.simulation.cleaning import Ending, Screen
from ringtrue.simulation.engines.engine import Completion
from ringtrue.simulation.recipe import ReplyIndex
from ringtrue.simulation.split import Reply

PARENT = "我的打印机昨天晚上更新以后就不能用了，我不知道为什么"


def judge(text, cut_off=False):
    return Screen(Ending(instruct=True), "", PARENT, []).judge(Completion(text, 0, cut_off))


@pytest.mark.parametrize(
    ("whole", "rest"),
    [("他说「可以。」", "然后我"), ("यह ठीक है।", " लेकिन"), ("هل جربت؟", " ثم"), ("ลองเปิดใหม่", " แล้วก็")],
)
def test_a_reply_is_trimmed_at_its_scripts_sentence_end(whole, rest):
    assert judge(whole + rest, cut_off=True)["text"] == whole


def test_a_copy_is_found_without_spaces_and_quotes_of_any_shape_are_removed():
    assert judge("打印机昨天晚上更新以后就不能用了")["reason"] == "copies_parent"
    assert judge("「你试过重启打印机吗」")["text"] == "你试过重启打印机吗"
    assert judge("„Schon neu gestartet?“")["text"] == "Schon neu gestartet?"


@pytest.mark.parametrize(
    ("code", "texts", "message"),
    [
        ("zh", ["我的猫很可爱", "我的车坏了"], "我的猫不吃饭"),
        ("de", ["der Drucker ist kaputt", "der Hund ist müde"], "wo ist der Drucker"),
    ],
)
def test_retrieval_goes_by_a_languages_telling_words(code, texts, message):
    index = ReplyIndex(
        [Reply(text, text, "a", text, None, "", None, None, None) for text in texts], [language(code)]
    )
    assert [reply.text for reply in index.search(message, set())] == texts[:1]


@pytest.mark.parametrize("kind", ["base", "instruct"])
def test_a_prompt_asks_for_its_messages_language(replies, tiny, kind):
    german = pl.format("Ich weiß nicht, warum das schon wieder nicht geht, Nummer {}", pl.int_range(pl.len()))
    assert (
        "in German"
        in ringtrue.simulate(replies.with_columns(parent_text=german), model=tiny[kind], dry_run=True).prompt
    )
    assert "English" not in ringtrue.simulate(replies, model=tiny[kind], dry_run=True).prompt


def test_population_matches_chinese_replies_and_takes_no_copy():
    things, verbs = (
        ["打印机", "路由器", "键盘", "屏幕", "电池", "相机"],
        ["重启", "更换", "检查", "清理", "升级"],
    )
    texts = [f"你可以先{verb}一下{thing}" for thing in things for verb in verbs]
    real = pl.DataFrame({"text": [f"{text}，{number}分钟就好" for number, text in enumerate(texts)]})
    offered = [
        (str(n), PARENT, text) for n in range(10) for text in (PARENT[2:-2], f"{n}号再看看，不急", "好！" * 9)
    ]
    pool = pl.DataFrame(offered, ["pair", "parent_text", "text"], orient="row")
    assert ringtrue.select(pool, reference=real, no_models=True)["text"].str.contains("不急").all()
    assert "不急" in ringtrue.Selector(real, no_models=True).choose([PARENT[2:-2], "再看看，不急"], PARENT)
