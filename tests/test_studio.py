"""The studio in a real Chromium."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from support import CAMERA, csv_text, export_description
from web import chromium, fake_camera, pictures_of, snap

import handcue
from handcue.hand.synthetic import perform

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
NAME = "<img src=x onerror=alert(1)>"
ODD_NAME = "はい\u3000می\u200cروم, 👩\u200d🚀"
# Countdowns run fast, and so does recording once a test sets `brief`.
HASTE = """{
    const wait = setTimeout;
    globalThis.setTimeout = (action, ms) =>
        wait(action, ms === 600 ? 120 : ms === 2500 && globalThis.brief ? 600 : ms);
}"""
DESKTOP, PHONE = (1366, 657), (375, 667)


@contextmanager
def studio(server, *flags):
    with chromium(server.address, "--disable-gpu", *flags) as page:
        page.add_init_script(HASTE)
        page.goto(f"http://{server.address}/")
        expect(page.locator("#connection")).to_have_text("Connected")
        yield page


def look(page, state, *in_view):
    """At the sizes of a small laptop, a narrow window and a phone."""
    for width, height in ((800, 720), PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": height})
        for selector in in_view:
            expect(page.locator(selector).first).to_be_in_viewport(ratio=0.99, timeout=3000)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        snap(page, f"{state}-{width}")


def ink(page):
    """Whether the skeleton's canvas is drawn on, and whether that reaches its edge."""
    return page.evaluate("""() => {
        const { width, height } = skeleton, context = skeleton.getContext("2d");
        const any = (...box) => context.getImageData(...box).data.some(Boolean);
        const edges = [[0, 0, width, 1], [0, height - 1, width, 1]];
        edges.push([0, 0, 1, height], [width - 1, 0, 1, height]);
        return [any(0, 0, width, height), edges.some((box) => any(...box))];
    }""")


def test_a_camera_shows_the_skeleton_and_then_no_hand(live, data, mediapipe, tmp_path):
    pictures = pictures_of(data / "samples" / "one_hand.mp4", 90)
    with studio(live(), *fake_camera(tmp_path, pictures)) as page:
        page.click("#use-camera")
        expect(page.locator("#timeline")).to_contain_text(re.compile("four|ok"))
        expect(page.locator("#skeleton")).to_have_attribute("data-hands", "right")
        expect(page.locator("#controls")).to_contain_text("right hand: pinch")
        look(page, "camera")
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
        expect(page.locator("#no-hand")).to_be_hidden()
        # The pictures stay blank from here on, however long a slow machine takes to look.
        page.evaluate("void (OffscreenCanvasRenderingContext2D.prototype.drawImage = () => {})")
        expect(page.locator("#no-hand")).to_be_visible()
        look(page, "no-hand", "#no-hand")
        page.evaluate("window.track = video.srcObject.getTracks()[0]")
        page.click("#stop")
        expect(page.locator("#notice")).to_contain_text("Pick a source")
        assert page.evaluate("track.readyState") == "ended"
        page.click("#use-camera")
        expect(page.locator("#notice")).to_be_hidden()
        page.evaluate("""() => {
            const real = OffscreenCanvas.prototype.convertToBlob;
            OffscreenCanvas.prototype.convertToBlob = function (options) {
                const pause = new Promise((go) => setTimeout(go, 250));
                return pause.then(() => real.call(this, options));
            };
        }""")
        expect(page.get_by_text("quick gestures will be missed")).to_be_visible()
        look(page, "slow", "#slow")
        page.evaluate("video.srcObject.getTracks()[0].stop()")
        expect(page.locator("#notice")).to_contain_text("permission was withdrawn")


def test_videos_can_be_mirrored_and_say_why_they_do_not_play(live, cli, data, mediapipe, tmp_path):
    av = pytest.importorskip("av")
    with av.open(tmp_path / "mirror.webm", "w") as movie:
        stream = movie.add_stream("libvpx", 10, {"deadline": "realtime"}, width=640, height=360)
        for picture in pictures_of(data / "samples" / "one_hand.mp4", 20):
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(picture[:, ::-1].copy())))
        movie.mux(stream.encode())
    # To a browser without the codec, a phone's HEVC video is its sound alone.
    with av.open(tmp_path / "sound.webm", "w") as movie:
        stream = movie.add_stream("libopus", 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 48000), np.int16), layout="mono")
        frame.sample_rate = 48000
        movie.mux([*stream.encode(frame), *stream.encode()])
    with studio(live()) as page:
        page.set_input_files("#file", tmp_path / "sound.webm")
        expect(page.locator("#notice")).to_contain_text("Save it as H.264")
        page.set_input_files("#file", tmp_path / "mirror.webm")
        expect(page.locator("#controls")).to_contain_text("left hand")
        page.check("#mirrored")
        expect(page.locator("#controls")).to_contain_text("right hand")
        expect(page.locator("#clock")).to_contain_text("of 2 s")
        look(page, "mirrored", "#mirrored")
    assert "gone.task: no such file" in cli("live", "--hand-model", "gone.task", status=1).err


def test_a_gesture_is_taught_in_the_page_and_fires(live, tmp_path):
    with studio(live()) as page:
        page.click("#open-gallery")
        expect(page.locator("#tiles")).to_contain_text("An open palm turned towards yourself")
        look(page, "gallery")
        page.get_by_label("Switch on fist").click()
        expect(page.locator("#confidences")).to_contain_text("fist")
        page.get_by_label("Play circle").click()
        page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
        page.click("#record")
        expect(page.locator("#cue")).to_contain_text("Go")
        expect(page.locator("#examples li")).to_have_count(3)
        expect(page.locator("#teach")).to_be_in_viewport(ratio=0.9)
        page.fill("#name", "cirle")
        look(page, "naming")
        page.dblclick("#teach")
        expect(page.locator("#teach-help")).to_have_text("Taught and saved. Try it now.")
        page.once("dialog", lambda question: question.accept(NAME))
        page.get_by_role("button", name="Rename").click()
        expect(page.locator("#taught b")).to_have_text(NAME)
        expect(page.locator("#fired")).to_have_text(NAME)
        look(page, "taught")
        assert page.locator("img[src=x]").count() == 0
        saved = {}
        for button in ("save", "export"):
            with page.expect_download() as download:
                page.click(f"#{button}")
            download.value.save_as(tmp_path / button)
            saved[button] = tmp_path / button
        assert len(handcue.Gestures.load(saved["save"])[NAME]) == 3
        assert {NAME, "fist"} <= set(export_description(saved["export"].read_bytes())["only"])
        page.once("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Remove").click()
        expect(page.locator("#taught li")).to_have_count(0)
        for _ in range(2):
            page.set_input_files("#copy", saved["save"])
            expect(page.locator("#teach-help")).to_have_text("Loaded and saved.")
        expect(page.locator("#taught small")).to_contain_text("examples: 3")
        page.set_input_files("#copy", saved["export"])
        expect(page.locator("#teach-help")).to_contain_text("did not work")


def test_examples_are_redone_or_dropped_and_are_never_lost_unasked(live, tmp_path):
    take = perform(["ok"] * 4).recording
    take.joints[take.times > 6] = np.nan
    handcue.write(take, tmp_path / "take.hands")
    server = live("--demo")
    with studio(server) as page:
        examples, advice = page.locator("#examples li"), page.locator("#teach-help")
        page.evaluate("globalThis.brief = true")
        page.set_input_files("#file", tmp_path / "take.hands")
        expect(page.locator("#caption")).to_have_text("take.hands")
        page.click("#record")
        expect(examples).to_have_count(2)
        page.locator("#position").fill("6.5")
        expect(advice).to_contain_text("Once more")
        page.locator("#position").fill("0")
        expect(advice).to_contain_text("Check them")
        expect(examples).to_have_count(3)
        page.locator("#position").fill("0")
        examples.first.evaluate("row => row.id = 'first'")
        examples.first.get_by_text("Redo").click()
        expect(page.locator("#first")).to_have_count(0)
        expect(examples).to_have_count(3)
        examples.last.get_by_text("Drop").click()
        expect(page.locator("#record")).to_have_text("Record 1 more")
        page.once("dialog", lambda question: question.dismiss())
        page.click("#use-demo")
        expect(page.locator("#use-file")).to_have_attribute("aria-pressed", "true")
        server.kill()
        expect(page.locator("#notice")).to_contain_text("Connection lost")
        live("--port", server.address.split(":")[1])
        expect(page.locator("#notice")).to_be_hidden()
        page.fill("#name", ODD_NAME)
        page.click("#teach")
        expect(page.locator("#taught small")).to_contain_text("examples: 2")
        assert list(handcue.Gestures.load(tmp_path / "taught.gestures")) == [ODD_NAME]
        page.evaluate("globalThis.brief = false")
        page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
        page.click("#record")
        expect(page.locator("#cue")).to_contain_text("Go")
        page.mouse.wheel(0, 2000)
        look(page, "recording", "#cue")


def test_two_tabs_record_the_servers_source_at_once(live):
    with studio(server := live("--demo")) as page:
        tabs = page, page.context.browser.new_page()
        tabs[1].goto(f"http://{server.address}/")
        for tab in reversed(tabs):
            tab.evaluate("""() => {
                const real = JSON.parse;
                JSON.parse = (text) => {
                    window.moments ??= real(text).frames?.length;
                    return real(text);
                };
            }""")
            tab.click("#record")
        for tab in tabs:
            expect(tab.locator("#examples li").first).to_be_visible()
            assert tab.evaluate("moments") > 2.2 * 15
            expect(tab.locator("#teach-help")).not_to_have_class("bad")


def test_files_that_need_details_are_left_while_loading_or_have_long_names(live, data, tmp_path):
    (tmp_path / "webcam.csv").write_text(csv_text(perform(["ok"], CAMERA).recording))
    (tmp_path / "large.csv").write_bytes(b"x" * 30_000_000)
    (long := tmp_path / f"{'a very long name ' * 12}.txt").write_text("not landmarks")
    server = live("--demo")
    with studio(server) as page:
        notice = page.locator("#notice")
        page.set_input_files("#file", long)
        expect(notice).to_contain_text("found no table")
        look(page, "long-name", "#notice p")
        page.set_input_files("#file", tmp_path / "large.csv")
        page.set_input_files("#file", tmp_path / "webcam.csv")
        expect(notice).to_contain_text("fill in what you know")
        look(page, "details", "#details button")
        page.fill("[name=width]", str(CAMERA.width))
        page.fill("[name=height]", str(CAMERA.height))
        page.set_checked("#mirrored", CAMERA.mirrored)
        page.click("#details button")
        expect(page.locator("#fired")).to_have_text("ok")
        expect(page.locator("#controls")).to_contain_text("right hand")
        page.set_input_files("#file", data / "samples" / "quest_webxr.jsonl")
        expect(page.locator("#skeleton")).to_have_attribute("data-hands", re.compile(" "))
        # The pointers' rings may touch an edge, so only the hands are drawn.
        page.evaluate(
            "Object.assign(CanvasRenderingContext2D.prototype, { arc() {}, moveTo() {} })"
        )
        for share in (0.1, 0.4, 0.7):
            page.locator("#position").evaluate(
                "(bar, share) => (bar.value = share * bar.max, bar.onchange())", share
            )
            page.wait_for_timeout(400)
            assert ink(page) == [True, False]
        look(page, "quest", "#position")
        page.click("#use-server")
        expect(notice).to_be_hidden()
        server.kill()
        expect(notice).to_contain_text("Connection lost")
        live("--port", server.address.split(":")[1])
        expect(notice).to_contain_text("Pick a source")


def test_no_camera_a_file_and_a_lost_connection_each_show(live, tmp_path):
    server = live()
    (tmp_path / "take.csv").write_text(csv_text(perform(["ok"]).recording))
    (tmp_path / "notes.txt").write_text("not landmarks")
    with studio(server, "--deny-permission-prompts") as page:
        notice = page.locator("#notice")
        expect(notice).to_contain_text("Pick a source")
        look(page, "start")
        page.click("#use-camera")
        expect(notice).to_contain_text("No camera")
        look(page, "no-camera")
        page.set_input_files("#file", tmp_path / "notes.txt")
        expect(notice).to_contain_text("found no table")
        page.set_input_files("#file", tmp_path / "take.csv")
        expect(page.locator("#fired")).to_have_text("ok")
        server.kill()
        expect(notice).to_contain_text("Connection lost")
        look(page, "lost")
        live("--port", server.address.split(":")[1])
        expect(notice).to_be_hidden()
