"""The studio in a real Chromium."""

import re
import shutil
from contextlib import contextmanager

import pytest
from support import csv_text
from web import chromium, fake_camera, pictures_of, snap

import handcue
from handcue.hand.synthetic import perform

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
NAME = "<img src=x onerror=alert(1)>"


@contextmanager
def studio(server, *flags):
    with chromium(server.address, "--disable-gpu", *flags) as page:
        page.goto(f"http://{server.address}/")
        expect(page.locator("#connection")).to_have_text("Connected")
        yield page


def test_a_camera_shows_the_skeleton_and_then_no_hand(live, data, mediapipe, tmp_path):
    pictures = pictures_of(data / "samples" / "one_hand.mp4", 90)
    flags = fake_camera(tmp_path, pictures + [pictures[0] * 0] * 60)
    with studio(live(), *flags) as page:
        page.click("#use-camera")
        expect(page.locator("#timeline")).to_contain_text(re.compile("four|ok"))
        expect(page.locator("#skeleton")).to_have_attribute("data-hands", "right")
        expect(page.locator("#controls")).to_contain_text("right: pinch")
        snap(page, "camera")
        # The hand is right of the middle in the video, so on the left in the mirror.
        middle_of_ink = """() => {
            const { width, height } = skeleton, xs = [];
            const { data } = skeleton.getContext("2d").getImageData(0, 0, width, height);
            for (let i = 0; i < width * height; i++)
                if (data[4 * i + 3]) xs.push(i % width / width);
            return xs.length > 500 && xs.reduce((a, b) => a + b) / xs.length;
        }"""
        middle = next(filter(None, (page.evaluate(middle_of_ink) for _ in range(500))))
        assert 0.3 < middle < 0.48
        expect(page.locator("#no-hand")).to_be_visible()
        snap(page, "no-hand")


def test_a_gesture_is_taught_in_the_page_and_fires(live, tmp_path):
    with studio(live()) as page:
        page.click("#open-gallery")
        page.wait_for_timeout(1200)
        snap(page, "gallery")
        page.get_by_role("button", name="circle").click()
        page.click("#record")
        expect(page.locator("#cue")).to_have_text("2")
        snap(page, "countdown")
        expect(page.locator("#cue")).to_contain_text("Go")
        snap(page, "recording")
        page.fill("#name", NAME)
        snap(page, "naming")
        page.keyboard.press("Enter")
        expect(page.locator("#taught b")).to_have_text(NAME)
        expect(page.locator("#fired")).to_have_text(NAME)
        snap(page, "taught")
        assert page.locator("img").count() == 0
        with page.expect_download() as download:
            page.click("#save")
        assert len(handcue.Gestures.load(download.value.path())[NAME]) == 3


def test_no_camera_a_file_and_a_lost_connection_each_show(live, tmp_path):
    server = live()
    (tmp_path / "take.csv").write_text(csv_text(perform(["ok"]).recording))
    (tmp_path / "notes.txt").write_text("not landmarks")
    with studio(server, "--deny-permission-prompts") as page:
        notice = page.locator("#notice")
        expect(notice).to_contain_text("Pick a source")
        snap(page, "start")
        page.click("#use-camera")
        expect(notice).to_contain_text("No camera")
        snap(page, "no-camera")
        page.set_input_files("#file", tmp_path / "notes.txt")
        expect(notice).to_contain_text("found no table")
        page.set_input_files("#file", tmp_path / "take.csv")
        expect(page.locator("#fired")).to_have_text("ok")
        server.kill()
        expect(notice).to_contain_text("Connection lost")
        snap(page, "lost")
        live("--port", server.address.split(":")[1])
        expect(notice).to_be_hidden()
