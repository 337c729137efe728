"""The example pages, served as static files, in a real Chromium."""

import itertools
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from web import ROOT, chromium, fake_camera, pictures_of, served, snap

from handcue.hand.synthetic import perform

Image = pytest.importorskip("PIL.Image")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
SOFTWARE_GL = "--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-gpu-compositing"
FPS = 12
# A camera that waits for the page, so that a slow machine sees the same frames at the same times.
CAMERA_IN_STEP = """(count, fps) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 360 });
    const ask = HTMLVideoElement.prototype.requestVideoFrameCallback;
    let frame = 0;
    const next = async () => {
        const picture = await (await fetch(`camera/${frame++ % count}.jpg`)).blob();
        canvas.getContext("2d").drawImage(await createImageBitmap(picture), 0, 0);
    };
    navigator.mediaDevices.getUserMedia = async () => (await next(), canvas.captureStream());
    HTMLVideoElement.prototype.requestVideoFrameCallback = function (callback) {
        ask.call(this, () => callback((1000 * frame) / fps));
        next();
    };
}"""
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


# Seconds; the right hand's place in the picture, and whether it pinches; the left hand's place.
VISIT = [
    (0, 150, False, None),
    (2.5, 150, False, None),
    (2.95, 470, False, None),  # a swipe to the visitor's left
    (3.5, 470, False, None),
    (5, 400, True, None),  # presses the button
    (6, 400, False, None),
    (6.5, 400, False, None),
    (10, 190, False, None),
    (10.5, 190, True, None),  # takes the card
    (11.5, 190, True, None),
    (13, 240, True, None),
    (13.5, 240, True, 420),  # and the other hand joins in
    (15.5, 240, True, 420),
    (17.5, 170, True, 490),
    (18.5, 170, False, None),
    (22.5, 470, False, None),
    (24, 470, False, None),
    (24.45, 150, False, None),  # a swipe to the right
    (30, 150, False, None),
]


def visiting(video):
    """Synthetic: two pictures of one real hand, cut out and moved about."""
    pictures = pictures_of(video, 323)
    opened, pinching = (pictures[index][60:290, 280:470] for index in (0, 322))
    for (start, right, pinches, left), (end, to_right, _, to_left) in itertools.pairwise(VISIT):
        for done in np.linspace(0, 1, round(FPS * (end - start)), endpoint=False):
            picture = np.full((360, 640, 3), opened[100, 5])
            hands = [(pinching if pinches else opened, right, to_right)]
            hands += [(pinching[:, ::-1], left, to_left or left)] if left else []
            for hand, here, there in hands:
                x = round(here + (there - here) * (1 - np.cos(np.pi * done)) / 2) - 95
                picture[80:310, x : x + 190] = hand
            yield picture


@pytest.fixture
def slides(site, mediapipe):
    shutil.copy(Path(os.environ["HANDCUE_MEDIAPIPE"]) / "hand_landmarker.task", site)
    with served(site) as address:
        yield address
    (site / "hand_landmarker.task").unlink()


@contextmanager
def filming(pictures, site, address):
    """A page whose camera shows these pictures, over and over."""
    (site / "camera").mkdir(exist_ok=True)
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(site / "camera" / f"{number}.jpg", quality=92)
    with chromium(address, *SOFTWARE_GL) as page:
        page.add_init_script(f"({CAMERA_IN_STEP})({number + 1}, {FPS})")
        yield page


@pytest.fixture(scope="module")
def posing(data):
    return pictures_of(data / "samples" / "one_hand.mp4", 90)[::2]


def test_the_slides_page_finds_a_filmed_right_hands_pose(site, slides, posing):
    with filming(posing, site, slides) as page:
        page.goto(f"http://{slides}/slides.html")
        expect(page.locator("#status")).to_have_text("Hand in view")
        expect(page.locator("#found")).to_have_text(re.compile(r"(four|ok) \(right hand\)"))
        snap(page, "slides-pose")


def test_the_manuals_page_names_a_filmed_pose(site, slides, posing):
    manual = (ROOT / "docs" / "web-page.md").read_text("utf-8")
    (site / "index.html").write_text(re.search(r"(?s)```html\n(.*?)```", manual)[1], "utf-8")
    with filming(posing, site, slides) as page:
        page.goto(f"http://{slides}/")
        expect(page.locator("h1")).to_have_text(re.compile("^(four|ok)$"))


@pytest.mark.slow
def test_a_visitor_wakes_swipes_presses_drags_and_zooms(site, slides, data):
    with filming(visiting(data / "samples" / "one_hand.mp4"), site, slides) as page:
        page.goto(f"http://{slides}/slides.html")
        for state, holds in {
            "asleep": "!asleep.hidden",
            "awake": "asleep.hidden && !right.hidden",
            "swiped": "place.innerText == '2 / 3' && found.innerText == 'swipe_left (right hand)'",
            "pressed": "counter.innerText == 'Pressed: 1' && !card.style.translate",
            "dragged": "parseFloat(card.style.translate) < -5",
            "zoomed": "card.style.scale > 1.5",
            "back": "place.innerText == '1 / 3' && counter.textContent == 'Pressed: 1'",
        }.items():
            page.wait_for_function(holds, polling=50, timeout=60_000)
            snap(page, f"kiosk-{state}")


def test_each_page_says_what_it_lacks(site, tmp_path):
    camera = fake_camera(tmp_path, [np.zeros((360, 640, 3), np.uint8)] * 2)
    with served(site) as address, chromium(address, *SOFTWARE_GL, *camera) as page:
        for name, cause in (("webxr", "in a headset"), ("slides", "hand_landmarker.task is miss")):
            page.goto(f"http://{address}/{name}.html")
            expect(page.locator("#status")).to_contain_text(cause)
            snap(page, f"{name}-lacking")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#place")).to_have_text("2 / 3")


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
