import pytest

from ringtrue import InputError
from ringtrue.posts.dictionaries import read_dictionary

TERMS = {"Gefühl": ["schön", "müde*"]}
CONTENTS = {
    "terms.dic": "%\r\n1\tGefühl\r\n%\r\nschön\t1\r\nmüde*\t1\r\n",
    "terms.csv": "category,term\r\nGefühl,schön\r\nGefühl,müde*\r\n",
}


@pytest.fixture(params=CONTENTS)
def saved_as(request, tmp_path):
    def save(encoding):
        (path := tmp_path / request.param).write_bytes(CONTENTS[request.param].encode(encoding))
        return path

    return save


def test_a_dictionary_from_windows_needs_its_encoding(saved_as):
    path = saved_as("cp1252")
    assert read_dictionary(path, "cp1252") == TERMS
    with pytest.raises(InputError, match=rf"{path.name}, line 2: .*--encoding cp1252"):
        read_dictionary(path)


@pytest.mark.parametrize("unicode", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_of_the_posts_garbles_no_unicode_dictionary(saved_as, unicode):
    path = saved_as(unicode)
    assert read_dictionary(path) == read_dictionary(path, "cp1252") == TERMS


def test_an_unknown_encoding_is_refused(saved_as):
    with pytest.raises(InputError, match="no encoding 'windows'"):
        read_dictionary(saved_as("cp1252"), "windows")
