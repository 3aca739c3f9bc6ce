import inspect

import pytest

import ringtrue
from ringtrue.core import options
from ringtrue.posts.options import READING, ReadingKeywords


@pytest.mark.parametrize(
    "verb", ["audit", "score", "read", "select", "simulate", "generate", "study", "download"]
)
def test_a_verbs_keywords_are_its_options_with_their_defaults_and_help(verb):
    function = getattr(ringtrue, verb)
    keywords = {
        name: each
        for name, each in inspect.signature(function).parameters.items()
        if each.kind is each.KEYWORD_ONLY
    }
    declared = getattr(options, verb.upper())
    assert keywords.keys() == {option.name for option in declared}
    for option in declared:
        assert f"{option.name}: {option.help[:40]}" in function.__doc__
        # Python returns a table, and writes it only when asked.
        if option.default is not options.REQUIRED and not str(option.default).endswith(".csv"):
            assert keywords[option.name].default == option.default


def test_the_reading_keywords_are_the_reading_options():
    assert list(ReadingKeywords.__annotations__) == [option.name for option in READING]
