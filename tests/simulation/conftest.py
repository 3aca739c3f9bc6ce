import pytest

import ringtrue


@pytest.fixture
def simulate(replies, server, tmp_path):
    """On the faulty server. Files that test another engine have their own."""

    def run(out="out", **options):
        usual = {"model": "model", "server": server.url, "n_replies": 2, "n_candidates": 5}
        return ringtrue.simulate(replies, out=tmp_path / out, **usual | options)

    return run
