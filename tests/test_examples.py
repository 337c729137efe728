"""The example pages, served as static files, in a real Chromium."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from web import ROOT, chromium, fake_camera, pictures_of, served, snap

from handcue.hand.synthetic import perform

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
SOFTWARE_GL = "--use-angle=swiftshader", "--enable-unsafe-swiftshader"
# The emulator takes a pose as a left hand's matrices, and mirrors it for the right.
PLAY_IN_EMULATOR = """async (frames) => {
    const hand = device.hands.right, poses = hand[IWER.P_HAND_INPUT].poses;
    const played = (poses.played = structuredClone(poses.default));
    const names = Object.keys(played.jointTransforms), began = performance.now();
    hand.poseId = "played";
    device.hands.left.connected = false;
    for (let joints; (joints = frames[Math.round((performance.now() - began) * 0.09)]); ) {
        hand.position.set(0, 0, 0);
        hand.quaternion.set(0, 0, 0, 1);
        joints.forEach(([x, y, z], index) => {
            const matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, y + 0.3, z, 1];
            played.jointTransforms[names[index]].offsetMatrix = matrix;
        });
        await new Promise((resolve) => setTimeout(resolve, 4));
    }
}"""


def swiping(picture):
    """Synthetic: a photographed hand goes to its owner's left, then right, and drifts back."""
    times = np.arange(0, 12, 1 / 30)
    corners = (0, 1, 1.45, 2.3, 5, 6, 6.45, 7.3, 10), (-1, -1, 1, 1, 1, 1, -1, -1, -1)
    shifts = 150 * np.sin(np.interp(times, *corners) * np.pi / 2) - 50
    columns = np.arange(picture.shape[1])
    return [picture[:, np.clip(columns - round(s), 0, columns[-1])].copy() for s in shifts]


@pytest.fixture
def slides(site, mediapipe):
    shutil.copy(Path(os.environ["HANDCUE_MEDIAPIPE"]) / "hand_landmarker.task", site)
    with served(site) as address:
        yield address
    (site / "hand_landmarker.task").unlink()


def test_the_slides_page_finds_a_filmed_right_hands_pose(slides, data, tmp_path):
    camera = fake_camera(tmp_path, pictures_of(data / "samples" / "one_hand.mp4", 90))
    with chromium(slides, *SOFTWARE_GL, *camera) as page:
        page.goto(f"http://{slides}/slides.html")
        expect(page.locator("#found")).to_have_text(re.compile(r"(four|ok) \(right hand\)"))
        snap(page, "slides-pose")


def test_swipes_turn_the_slides_both_ways(slides, data, tmp_path):
    camera = fake_camera(tmp_path, swiping(pictures_of(data / "samples" / "one_hand.mp4", 1)[0]))
    with chromium(slides, *SOFTWARE_GL, *camera) as page:
        page.goto(f"http://{slides}/slides.html")
        for label, place in (("swipe_left", "2 / 4"), ("swipe_right", "1 / 4")):
            expect(page.locator("#place")).to_have_text(place)
            assert label in page.inner_text("#found")
            page.wait_for_timeout(400)
            snap(page, f"slides-{label}")


def test_each_page_says_what_it_lacks(site, tmp_path):
    camera = fake_camera(tmp_path, [np.zeros((360, 640, 3), np.uint8)] * 2)
    with served(site) as address, chromium(address, *SOFTWARE_GL, *camera) as page:
        for name, cause in (("webxr", "in a headset"), ("slides", "hand_landmarker.task is miss")):
            page.goto(f"http://{address}/{name}.html")
            expect(page.locator("#status")).to_contain_text(cause)
            snap(page, f"{name}-lacking")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#place")).to_have_text("2 / 4")


def test_the_webxr_page_finds_gestures_under_an_emulator(site):
    emulator = (ROOT / "node_modules" / "iwer" / "build" / "iwer.min.js").read_text()
    with served(site) as address, chromium(address, *SOFTWARE_GL) as page:
        page.add_init_script(
            f"""{emulator};
            window.device = new IWER.XRDevice(IWER.metaQuest3);
            device.installRuntime({{ forceInstall: true }});
            device.primaryInputMode = "hand";"""
        )
        page.goto(f"http://{address}/webxr.html")
        page.click("#enter")
        for label in ("swipe_left", "thumbs_up"):
            page.evaluate(PLAY_IN_EMULATOR, perform([label], fps=90).recording.joints.tolist())
            expect(page.locator("#found")).to_have_text(f"{label} (right hand)")
            snap(page, f"webxr-{label}")
