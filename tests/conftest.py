import os
from pathlib import Path

import pytest
from hypothesis import settings

from handcue.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("HANDCUE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the recorded data, which is not part of the project; set HANDCUE_DATA")
    return folder


@pytest.fixture
def cli(capsys):
    """Runs the command, checks its exit status, and returns what it printed."""

    def run(*words, status=0):
        code = main([str(word) for word in words])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return run
