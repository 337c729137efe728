import hashlib
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import platformdirs
import pytest
from support import write_contest

from handcue import InputError, InputWarning
from handcue.formats.download import cache_folder, download, fetch
from handcue.formats.labels.contests import CONTESTS


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = write_contest(tmp_path / "site", "shrec21")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            content = (folder / self.path[1:]).read_bytes()
            fault = server.fault if self.path == "/test_set.zip" else None
            content = b"<html>Sign in</html>" if fault == "page" else content
            content = content[:200] + b"?" + content[201:] if fault == "changed" else content
            self.send_response(404 if fault == "missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:100] if fault in ("cut", "missing") else content)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.fault = [], None
    server.command = (
        "dataset",
        "download",
        "shrec21",
        "--mirror",
        f"http://127.0.0.1:{server.server_port}",
    )
    monkeypatch.setenv("HANDCUE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_is_cached_and_usable_by_name(cli, site):
    assert "handcue dataset download shrec21" in cli("evaluate", "shrec21", status=1).err
    assert "training_set.zip" in cli(*site.command).err
    cli(*site.command)
    assert len(site.asked) == 4
    assert "8 gestures" in cli("evaluate", "shrec21").out


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "stopped after"),
        ("page", "other than"),
        ("missing", "404"),
        ("changed", "checksum|damaged"),
    ],
)
def test_a_failed_download_keeps_only_whole_files_and_resumes(cli, site, tmp_path, fault, cause):
    site.fault = fault
    assert re.search(cause, cli(*site.command, status=1).err.splitlines()[-1])
    assert [file.name for file in (tmp_path / "cache" / "shrec21").iterdir()] == [
        "training_set.zip"
    ]
    site.fault = None
    cli(*site.command)
    assert site.asked.count("/training_set.zip") == 1


def test_a_file_with_a_known_checksum_must_match_it(site, tmp_path):
    url, path = f"{site.command[-1]}/test_set.zip", tmp_path / "model.task"
    sha256 = hashlib.sha256((tmp_path / "site" / "test_set.zip").read_bytes()).hexdigest()
    site.fault = "changed"
    with pytest.raises(InputError, match="checksum"):
        fetch(url, path, sha256=sha256)
    assert not path.exists()
    site.fault = None
    fetch(url, path, sha256=sha256)
    assert path.exists()


def test_labels_that_cannot_be_had_are_gone_without_and_progress_is_told(site, tmp_path):
    (tmp_path / "site" / "a.txt").write_text("\n <html>Sign in</html>")
    (tmp_path / "site" / "b.txt").write_text("1;OK;")
    contest, told = replace(CONTESTS["shrec21"], site=site.command[-1] + "/"), []
    with pytest.warns(InputWarning, match=r"\d/a\.txt: .*other than the data; going on"):
        download(
            replace(contest, files=("a.txt", "b.txt")),
            tmp_path / "to",
            None,
            lambda *own: told.append(own),
        )
    assert [file.name for file in (tmp_path / "to").iterdir()] == ["b.txt"]
    assert told[-1] == ("b.txt", 5, 5)
    with pytest.raises(InputError, match="other than the data"):
        fetch(f"{contest.site}b.txt", tmp_path / "model.task")


def test_the_cache_is_the_users_own_unless_it_is_named(monkeypatch):
    monkeypatch.setenv("HANDCUE_CACHE", "")
    assert cache_folder("a") == platformdirs.user_cache_path("handcue") / "a"
