"""The languages that ringtrue knows, which of them a post is in, and where its words end."""

from ringtrue.posts.text.language.cutting import UNSPACED_LETTER, composed, with_gaps, words
from ringtrue.posts.text.language.detection import Languages, detect, language_of, read_as_english, taken_for
from ringtrue.posts.text.language.entries import ENGLISH, UNDETERMINED, Language, codes, language
from ringtrue.posts.text.language.evidence import (
    in_other_language,
    known_languages,
    languages,
    load_identifier,
)
from ringtrue.posts.text.language.scripts import in_other_scripts

__all__ = [
    "ENGLISH",
    "UNDETERMINED",
    "UNSPACED_LETTER",
    "Language",
    "Languages",
    "codes",
    "composed",
    "detect",
    "in_other_language",
    "in_other_scripts",
    "known_languages",
    "language",
    "language_of",
    "languages",
    "load_identifier",
    "read_as_english",
    "taken_for",
    "with_gaps",
    "words",
]
