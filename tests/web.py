"""Chromium, Node and a static server, for the tests of pages and of the npm package."""

import itertools
import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[1]
IN_A_PAGE = """async (job) => {
    const { Recognizer } = await import("/node_modules/handcue/index.js");
    const { replay } = await import("/replay.js");
    const { model, streams, options } = JSON.parse(job);
    return JSON.stringify(await replay(Recognizer, model, streams, options));
}"""


@contextmanager
def chromium(address, *flags):
    """A page that must throw nothing, and ask for nothing beyond this address."""
    from playwright.sync_api import sync_playwright

    own, faults = (f"http://{address}/", f"blob:http://{address}/", "data:"), []
    with sync_playwright() as driver:
        flags = ["--disable-quic", "--disable-background-networking", *flags]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1200, "height": 720})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        # A request that the page's own policy blocks shows only here.
        page.on("console", lambda m: "Content Security" not in m.text or faults.append(m.text))
        yield page
        browser.close()
    assert not faults


def snap(page, state):
    """HANDCUE_SCREENSHOTS names a folder for a picture of each state."""
    if folder := os.environ.get("HANDCUE_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{state}.png")


def pictures_of(video, count):
    import av

    with av.open(video) as source:
        frames = itertools.islice(source.decode(video=0), count)
        return [frame.to_ndarray(width=640, height=360, format="rgb24") for frame in frames]


def fake_camera(folder, pictures):
    """Chromium's flags for a camera that shows these pictures at 30 fps, over and over."""
    import av

    with av.open(folder / "camera.y4m", "w") as fake:
        stream = fake.add_stream("wrapped_avframe", 30, width=640, height=360)
        for picture in pictures:
            fake.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
    flags = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
    return *flags, f"--use-file-for-fake-video-capture={folder / 'camera.y4m'}"


def make_site(folder):
    """The examples as `npm install` leaves them, but with the package packed just now."""
    shutil.copytree(
        ROOT / "examples", folder, ignore=shutil.ignore_patterns("node_modules", "*.task")
    )
    (modules := folder / "node_modules").mkdir()
    for module in (ROOT / "examples" / "node_modules").iterdir():
        if module.is_dir() and module.name != "handcue":
            shutil.copytree(module, modules / module.name)
    packed = run("npm", "pack", "--silent", "--pack-destination", folder, cwd=ROOT / "js").strip()
    shutil.unpack_archive(folder / packed, modules)
    (modules / "package").rename(modules / "handcue")
    shutil.copytree(ROOT / "tests" / "js", folder, dirs_exist_ok=True)
    (folder / "empty.html").write_text('<!doctype html><link rel="icon" href="data:,">')
    return folder


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def replay(host, site, streams, model="default", **options):
    """What replay.js gives in "node" or "chromium". A model's path is within the site."""
    job = json.dumps({"model": model, "streams": streams, "options": options})
    if host == "node":
        return json.loads(run("node", "replay-in-node.js", input=job, cwd=site))
    with served(site) as address, chromium(address, "--disable-gpu") as page:
        page.goto(f"http://{address}/empty.html")
        return json.loads(page.evaluate(IN_A_PAGE, job))


def expected_events(stream):
    return [*(frame["events"] for frame in stream["frames"]), stream["flush"]]
