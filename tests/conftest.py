import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import web
from hypothesis import settings

import handcue
from handcue import fingers
from handcue.cli import main
from handcue.experiments.samples import write_clips

os.environ.setdefault("OMP_NUM_THREADS", "1")  # each core already has a process of tests
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.register_profile("thorough", deadline=None, database=None, max_examples=600)
settings.load_profile("seeded")
SLOW_FILES = {
    "corpus",
    "docs",
    "examples",
    "finger_training",
    "js",
    "methods",
    "studio",
    "training",
}
"""They go first, or one process would still be running them long after the others end."""
SHARED_WITH = {"conformance": "clips", "examples": "js", "studio": "js"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a process. So do the two files that use `tuned`, to train it once, and
    those that use a browser, since a page that runs in real time cannot keep up beside another."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW_FILES)
    for item in items:
        name = item.path.stem.removeprefix("test_")
        name = SHARED_WITH.get(name, name)
        item.add_marker(pytest.mark.xdist_group(name))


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


@pytest.fixture(scope="session")
def mediapipe(tmp_path_factory):
    """A cache that already holds MediaPipe's model files, so that no test fetches them."""
    pytest.importorskip("mediapipe", reason='needs the "video" extra')
    if not (folder := os.environ.get("HANDCUE_MEDIAPIPE")):
        pytest.skip("needs MediaPipe's model files; see tests/mediapipe_models.py")
    cache = tmp_path_factory.mktemp("cache")
    shutil.copytree(folder, cache / "mediapipe")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HANDCUE_CACHE", str(cache))
        yield cache


@pytest.fixture
def live(tmp_path):
    """Starts `handcue live` on a free port, and gives the process with its `address`."""
    pytest.importorskip("websockets", reason='needs the "live" extra')
    servers = []

    def start(*words):
        command = [sys.executable, "-m", "handcue", "live", "--port", "0"]
        command += ["--gestures", tmp_path / "taught.gestures", *map(str, words)]
        server = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        servers.append(server)
        news = server.stderr if "--print" in words else server.stdout
        server.address = news.readline().partition("//")[2].strip("/\n")
        assert server.address, server.stderr.read()
        return server

    yield start
    for server in servers:
        server.kill()
        assert "Traceback" not in server.communicate()[1]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder outside the checkout with the example pages and the packed npm package."""
    if not all((web.ROOT / folder / "node_modules").is_dir() for folder in (".", "examples")):
        pytest.skip("needs `npm install`, both here and in examples/")
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    return web.make_site(tmp_path_factory.mktemp("web") / "site")


@pytest.fixture
def opened(tmp_path):
    """Takes the text of a BVH file, or the arrays of an archive."""

    def read(content, **options):
        if isinstance(content, dict):
            np.savez(path := tmp_path / "in.npz", **content)
        else:
            (path := tmp_path / "in.bvh").write_bytes(content.encode())
        return fingers.read(path, **options)

    return read


@pytest.fixture
def added(cli, tmp_path):
    """Gives some BVH text fingers, and returns the new text and its body."""

    def run(text, *words, action="add"):
        (tmp_path / "in.bvh").write_bytes(text.encode())
        cli("fingers", action, tmp_path / "in.bvh", "-o", tmp_path / "out.bvh", *words)
        return (tmp_path / "out.bvh").read_bytes().decode(), fingers.read(tmp_path / "out.bvh")

    return run


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    write_clips(folder := tmp_path_factory.mktemp("clips"))
    return folder / "clips.csv"


@pytest.fixture(scope="session")
def tuned(table):
    pytest.importorskip("torch", reason='needs the "train" extra')
    return handcue.train(
        table, table.with_name("tuned.onnx"), base="default", steps=100, keep_out=True
    )
