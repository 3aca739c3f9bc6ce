import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue.simulation.cleaning import Ending, Screen, judge_list
from ringtrue.simulation.engines.engine import Completion

LABELS = ("Message:", "Reply:")
LINE = Ending(instruct=False, one_line=True, labels=LABELS)
DOCUMENT = Ending(instruct=False, labels=LABELS)
CHAT = Ending(instruct=True, labels=LABELS)
CHAT_LINE = Ending(instruct=True, one_line=True, labels=LABELS)
SHORT = Ending(instruct=True, max_characters=30)
PARENT = "my printer stopped working after the update last night and I have no idea why"
EXAMPLES = ["try turning it off and on again", "thanks"]
PROMPT = f"Answer the message below in your own voice.\nMessage: {PARENT}\nReply:"


def judge(text, ending, cut_off=False):
    return Screen(ending, PROMPT, PARENT, EXAMPLES).judge(Completion(text, 0, cut_off))


@pytest.mark.parametrize(
    ("ending", "written", "post"),
    [
        (LINE, " which model?\nMessage: an old one", "which model?"),
        (DOCUMENT, " One.\n\nTwo.\n\nMessage: next", "One.\n\nTwo."),
        (CHAT, 'Reply: "Which model?"', "Which model?"),
        (CHAT, "**Response:** “Which model?”", "Which model?"),
        (CHAT, "'it's the cable'", "it's the cable"),
        (CHAT, '"Off" is not "broken"', '"Off" is not "broken"'),
        (CHAT_LINE, "Sure! Here's a possible reply:\n\nwhich model?\n\nI kept it short.", "which model?"),
        (CHAT_LINE, "<think>\nhm\n</think>\n\nwhich model?", "which model?"),
        (CHAT_LINE, "hm\nhm</think>which model?", "which model?"),
        (CHAT, "Here's the thing: it is broken", "Here's the thing: it is broken"),
        (LINE, " user:group is the syntax", "user:group is the syntax"),
        (LINE, " sorry, I can't help with that", "sorry, I can't help with that"),
        (CHAT, "I can't help but laugh", "I can't help but laugh"),
        (CHAT, "As an AI researcher I doubt it", "As an AI researcher I doubt it"),
        (CHAT, "thanks", "thanks"),
        (CHAT_LINE, f"Message: {PARENT}\n\nAnswer: which model?\nMessage: an old one", "which model?"),
        (CHAT_LINE, "Message: which model?\n", "which model?"),
        (CHAT_LINE, "- which model?\n- how old?", "which model?"),
        (CHAT, "- which model?\n- how old?", None),
        (LINE, "- which model?", None),
        (CHAT, "after the update last night and before it, what did the log say?", None),
        (CHAT, "🙂", "🙂"),
    ],
)
def test_a_post_is_found(ending, written, post):
    verdict = judge(written, ending)
    assert (verdict["text"], verdict["reason"], verdict["trimmed"]) == (post or written, None, False)


@pytest.mark.parametrize(
    ("ending", "written", "reason"),
    [
        (LINE, " \nMessage: next", "empty"),
        (DOCUMENT, "\nMessage: next", "empty"),
        (CHAT, '""', "empty"),
        (CHAT, "<think>the user wants. A reply", "unfinished_thinking"),
        (CHAT, "I'm sorry, but I can't assist with that request.", "refusal"),
        (LINE, "Well, as an AI language model, I have no printer", "refusal"),
        (CHAT, PARENT.upper() + "!", "copies_parent"),
        (CHAT, "stopped working after the update", "copies_parent"),
        (CHAT, f"Oh no, {PARENT}, help", "copies_parent"),
        (LINE, " Try turning it off, and on again.", "copies_example"),
        (CHAT, "Answer the message below in your own voice.", "prompt_echo"),
    ],
)
def test_a_reject_has_its_reason(ending, written, reason):
    assert judge(written, ending)["reason"] == reason


def test_a_model_that_restates_the_message_may_go_on_to_its_reply():
    written = f"Message: {PARENT}\n\nReply: which model?\n"
    assert [end for end in range(len(written) + 1) if CHAT_LINE.has_ended(written[:end])] == [len(written)]
    assert CHAT_LINE.has_ended(f"Message: {PARENT}\nand so on")


def test_text_past_a_limit_keeps_its_whole_sentences():
    assert judge("It is the cable. Version 2.4 has", CHAT, cut_off=True)["text"] == "It is the cable."
    assert judge('"It is the cable. Try', CHAT, cut_off=True)["text"] == "It is the cable."
    assert judge("It is the cable. Or else it is the plug.", SHORT)["trimmed"]
    assert judge("it is the cable or", CHAT, cut_off=True)["reason"] == "cut_off"
    assert judge("1. it is", CHAT, cut_off=True)["reason"] == "cut_off"
    assert not judge("the cable\nMessage: and", LINE, cut_off=True)["trimmed"]


PIECES = [
    "<think>",
    "</think>",
    "Reply:",
    "Message:",
    "\n",
    " ",
    '"',
    "ab",
    "cd. ",
    "?",
    "Here is a reply:",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.booleans(), st.booleans())
def test_any_kept_post_respects_the_platform(text, instruct, cut_off):
    verdict = judge(text, Ending(instruct, True, 30, LABELS), cut_off)
    if verdict["reason"] is None:
        post = verdict["text"]
        assert post == post.strip() and 0 < len(post) <= 30 and post in text
        assert "\n" not in post and "think>" not in post


def test_a_verbalized_list_gives_each_whole_entry():
    answer = """```json
    [{"text": "One {1}", "probability": 0.2}, {"probability": "0.1", "text": "Two"},
     {"text": "...", "probability": 0.1}, {"text": 3, "probability": 0.1}, {"text": "x", "probability": 7},
     {"text": "\\ud83d", "probability": 0.1}, {"text": "no number"}, {"text": "Cut o"""
    screen = Screen(CHAT, PROMPT, None, [])
    verdicts = judge_list(Completion(answer, 0, cut_off=True), screen)
    assert [(each["text"], each["probability"]) for each in verdicts if not each["reason"]] == [
        ("One {1}", 0.2),
        ("Two", 0.1),
    ]
    assert [each["reason"] for each in judge_list(Completion("1. One\n2. Two", 0), screen)] == ["malformed"]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<thought>", "</thought>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("[THINK]", "[/THINK]"),
    ],
)
def test_each_mark_of_thinking(opening, closing):
    thought = f"{opening}They ask about a printer.\nBe brief. So"
    verdict = judge(f"{thought}{closing}which model?", CHAT_LINE)
    assert (verdict["text"], verdict["reason"]) == ("which model?", None)
    assert judge(thought, CHAT_LINE, cut_off=True)["reason"] == "unfinished_thinking"
    assert not CHAT_LINE.has_ended(thought)


def test_thinking_whose_marks_a_server_dropped_is_no_post_and_people_may_still_think():
    assert judge("thought\nThey ask about a printer.which model?", CHAT)["reason"] == "unfinished_thinking"
    for post in ("thought so", "analysis is overrated", "I <3 reasoning"):
        assert judge(post, CHAT)["reason"] is None
