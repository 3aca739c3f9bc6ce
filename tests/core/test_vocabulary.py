import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringtrue.core.sharing import WITHHELD, Vocabulary, reading_notes
from ringtrue.core.words import label


@given(st.text(min_size=1, max_size=80), st.integers(20, 60))
def test_a_safe_label_passes_however_a_sentence_spells_it(name, limit):
    sentence = f"For {name!r}, the group {label(name, limit)} has 12,345 posts."
    assert Vocabulary([name]).text(sentence) == sentence


@given(st.text(max_size=20), st.text(max_size=20))
def test_an_unknown_word_is_withheld_wherever_it_stands(before, after):
    assert Vocabulary(["flood"]).text(f"{before}Zqxjolanta{after}") == WITHHELD


@pytest.mark.parametrize(
    "text", ["/data/real/posts.csv", r"C:\data\real", "#posts", "@posts", "5550123", "u17"]
)
def test_known_words_make_no_path_hashtag_mention_or_id(text):
    assert Vocabulary().text(text) == WITHHELD


def test_only_known_phrases_of_a_reading_note_are_kept():
    notes = ["--where author!=Mark was not applied to it, since it has no such column.", "It was Mark."]
    assert reading_notes(notes) == [
        "--where [withheld] was not applied to it, since it has no such column.",
        "Notes on reading withheld, as they may quote the inputs: 1.",
    ]
