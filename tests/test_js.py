"""The npm package, packed and outside the checkout, gives what Python gives."""

import json
import re
from dataclasses import asdict

import numpy as np
import pytest
from specimens import STORED
from support import SCRIPT, with_both_hands
from web import ROOT, chromium, expected_events, replay, run, served

import handcue
from handcue.cli import main
from handcue.export.reference import replayed
from handcue.formats.hands.tracker_file import description
from handcue.gestures.model import load_model
from handcue.hand.synthetic import GESTURES, perform
from handcue.hand.trackers import TRACKERS
from handcue.video.identity import Identities


@pytest.fixture(scope="module")
def streams(site):
    words = ["export", "-o", site / "app.onnx", "--reference", site / "reference.json"]
    assert main(list(map(str, words))) == 0
    return json.loads((site / "reference.json").read_text())["streams"]


def assert_as_python(results, streams):
    for result, stream in zip(results, streams, strict=True):
        expected = expected_events(stream)
        assert any(expected)
        assert result["events"] == [[pytest.approx(e, abs=1e-3) for e in own] for own in expected]
        read = [
            frame[key] for frame in stream["frames"] for key in ("controls", "both") if key in frame
        ]
        np.testing.assert_allclose(flat(result["controls"]), flat(read), atol=2e-3)


def flat(controls):
    return [
        x for own in controls for value in (own or {0: np.nan}).values() for x in np.ravel(value)
    ]


def rough(tracker, seed):
    """Both hands at an uneven rate, with dropouts, NaN, repeats and jumps."""
    rng = np.random.default_rng(seed)
    take = perform(rng.choice(list(GESTURES), 6), tracker, seed=seed, fps=rng.uniform(15, 90))
    joints, times = take.recording.joints.copy(), take.recording.times
    hands = np.full(len(times), "right")
    for start, length in zip(rng.uniform(0, times[-1], 10), rng.uniform(0, 0.9, 10), strict=True):
        rows, fault = (times >= start) & (times < start + length), rng.integers(5)
        joints[rows] = (np.nan, 0, joints[rows.argmax()], joints[rows] * 3, joints[rows])[fault]
        hands[rows] = "left" if fault == 4 else hands[rows]
    times = np.sort(times + rng.normal(0, 0.005, len(times))) + 1.8e9 * (seed % 2)
    return handcue.Recording(
        joints, times, tracker, hands, rng.normal((0, 0, -1), 0.1, (len(times), 3))
    )


@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
@pytest.mark.parametrize(
    ("host", "options"),
    [("node", {}), ("chromium", {"impatient": True}), ("chromium", {"worker": True})],
)
def test_the_reference_and_every_tracker_give_pythons_events(site, streams, host, options):
    trackers = [handcue.MediaPipe(480, 640), handcue.AppleVision(640, 480, True), *TRACKERS]
    seeded = list(enumerate(trackers))
    if host != "node":  # the code is the same, and a browser is slow
        streams, seeded = streams[1:2], seeded[:1]
    streams = streams + [replayed(rough(t, seed), load_model("default")) for seed, t in seeded]
    assert_as_python(replay(host, site, streams, **options), streams)


def test_gestures_of_one_hand_alone_give_pythons_events(cli, site):
    circle = perform(["circle"]).recording
    (gestures := handcue.Gestures({"stir": circle})).save(site / "one.gestures")
    cli("export", "-o", site / "one.onnx", "--gestures", site / "one.gestures")
    stream = replayed(circle, load_model("default"), gestures=gestures)
    assert "stir" in {event["label"] for own in expected_events(stream) for event in own}
    assert_as_python(replay("node", site, [stream], "one.onnx"), [stream])


def test_waking_pointing_and_presses_are_as_in_python(cli, site):
    choices = "--wake", "open_palm", "--pointing", "--only", "press,deny,four,wave,pinch"
    cli("export", "-o", site / "kiosk.onnx", "--reference", site / "kiosk.json", *choices)
    streams = json.loads((site / "kiosk.json").read_text())["streams"]
    assert any(frame["both"] for frame in streams[-1]["frames"])
    take = perform(["wave", "open_palm", "deny", "wave", *[None] * 12, "wave"]).recording
    options = {"wake": "open_palm", "pointing": True, "only": choices[-1].split(",")}
    streams.append(replayed(take, load_model("default"), **options))
    assert_as_python(replay("node", site, streams, "kiosk.onnx"), streams)


def test_an_export_keeps_its_model_choices_and_tracker(cli, site):
    model, only = STORED / "gesture-model-1.onnx", ["circle"]
    glove = handcue.read(STORED / "take-2.hands").tracker
    (site / "glove.json").write_text(json.dumps(description(glove)))
    choices = "--only", *only, "--sensitivity", 0.9, "--tracker", site / "glove.json"
    cli("export", "-o", site / "own.onnx", "--model", model, *choices)
    take = perform([None, "two", None, "circle"], glove).recording
    streams = [replayed(take, load_model(model), only=only, sensitivity=0.9) | {"tracker": None}]
    assert_as_python(replay("node", site, streams, "own.onnx"), streams)
    streams = [replayed(take, load_model(model), only="two", sensitivity=0.2)]
    assert_as_python(
        replay("node", site, streams, "own.onnx", only="two", sensitivity=0.2), streams
    )


@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
@pytest.mark.parametrize(("host", "model"), [("node", "shrec22"), ("chromium", "default")])
def test_taught_gestures_give_pythons_events(cli, site, host, model):
    examples = {
        "clap": [with_both_hands("swipe_left", seed, 0.12) for seed in range(3)],
        "two": [perform(["ok"], seed=seed).recording for seed in range(3)],
        "stir": [perform(["circle"], seed=seed).recording for seed in range(3)],
    }
    (gestures := handcue.Gestures(examples)).save(site / "app.gestures")
    words = (
        "--model",
        model,
        "--gestures",
        site / "app.gestures",
        "--reference",
        site / "taught.json",
    )
    cli("export", "-o", site / "taught.onnx", *words)
    streams = json.loads((site / "taught.json").read_text())["streams"]
    del streams[1:3]  # these show nothing more of taught gestures
    circle = examples["stir"][1]
    due = handcue.detect(circle, gestures=gestures, only="stir")[0].time
    pose = examples["two"][0]
    mirrored = handcue.Recording(pose.joints * (-1, 1, 1), pose.times, "webxr", "left")
    takes = mirrored, circle.between(0, due - 0.1), rough("webxr", 3)
    streams += [replayed(take, load_model(model), gestures=gestures) for take in takes]
    told = {(e["label"], e["hand"]) for s in streams for own in expected_events(s) for e in own}
    assert {("clap", "both"), ("two", "right"), ("two", "left"), ("stir", "right")} <= told
    assert "stir" in [event["label"] for event in streams[-2]["flush"]]
    assert_as_python(replay(host, site, streams, "taught.onnx"), streams)


def test_a_stored_export_opens(site):
    take = perform([None, "two", None, "circle"]).recording
    streams = [replayed(take, load_model(STORED / "gesture-model-2.onnx"))]
    assert_as_python(replay("node", site, streams, str(STORED / "export-1.onnx")), streams)


@pytest.mark.parametrize("mirrored", [False, True])
def test_mediapipes_flickering_labels_name_hands_as_in_python(site, mirrored):
    camera, rng = handcue.MediaPipe(1280, 720, mirrored), np.random.default_rng(0)
    right = perform(SCRIPT, camera).recording
    recognizer, identities, frames = handcue.Recognizer(tracker=camera), Identities(), []
    for joints, time in zip(right.joints, right.times.tolist(), strict=True):
        seen = [(joints, 1), (joints * (-1, 1, 1) + (0.7, 0, 0), -1)][: 1 + (time % 9 > 1)]
        seen = [(j, side * rng.uniform(-0.4, 1)) for j, side in seen if rng.random() > 0.05]
        seen += [(right.joints[0] * 0.6, 0.9), (right.joints[9] * 0.8, -0.9)][: int(time) % 3]
        seen = seen[:: rng.choice([1, -1])]
        labels = [("Right" if (vote > 0) != mirrored else "Left", vote) for _, vote in seen]
        result = {
            "landmarks": [[dict(zip("xyz", p, strict=True)) for p in j.tolist()] for j, _ in seen],
            "handedness": [[{"categoryName": n, "score": (1 + abs(v)) / 2}] for n, v in labels],
        }
        named = identities.assign(seen, time, 720 / 1280)
        events = [e for h in ("left", "right") for e in recognizer.update(named.get(h), time, h)]
        frames.append({"result": result, "time": time, "events": list(map(asdict, events))})
    flushed = list(map(asdict, recognizer.flush()))
    streams = [{"tracker": asdict(camera), "frames": frames, "flush": flushed}]
    results = replay("node", site, streams)
    assert_as_python(results, streams)
    found = {(e["label"], e["hand"]) for own in results[0]["events"] for e in own}
    assert {("swipe_left", "right"), ("swipe_right", "left")} <= found


HAND = np.ones((25, 3)).tolist()
BAD_INPUT = [
    ({}, [HAND[:21], 2]),
    ({}, [[point[:2] for point in HAND], 2]),
    ({}, [[1] * 75, 2]),
    ({}, [[], 2]),
    ({}, [[*HAND[1:], [1]], 2]),
    ({}, ["hand", 2]),
    ({}, [HAND, "soon"]),
    ({}, [HAND, 1_800_000_000_000]),
    ({}, [HAND, 0.5]),
    ({}, [HAND, 2, "middle"]),
    ({}, [HAND, 2, "right", [0, 1]]),
    ({"tracker": "kinect"}, []),
    ({"only": ["salute"]}, []),
    ({"only": []}, []),
    ({"sensitivity": 2}, []),
    ({"wake": "press"}, []),
]


def test_bad_input_gets_pythons_words(site):
    expected = []
    for options, frame in BAD_INPUT:
        with pytest.raises(handcue.InputError) as raised:
            recognizer = handcue.Recognizer(**options)
            recognizer.update(None, 1.5)
            recognizer.update(*frame)
        expected.append(f"InputError: {raised.value}")
    script = f"""import {{ Recognizer }} from "handcue";
    for (const [options, frame] of {json.dumps(BAD_INPUT)}) {{
        await Recognizer.load("default", options).then(async (recognizer) => {{
            await recognizer.update(null, 1.5);
            await recognizer.update(...frame);
        }}).catch((error) => console.log(`${{error}}`));
    }}"""
    assert run("node", "--input-type=module", input=script, cwd=site).splitlines() == expected


def test_what_only_javascript_has(site, streams):
    assert re.search(r"pass [1-9]", run("node", "--test", "checks.js", cwd=site))


def test_the_manuals_first_program_runs(site, streams):
    code = re.search(r"```js\n(.*?)```", (ROOT / "js" / "README.md").read_text(), re.DOTALL)[1]
    frame = f"const {{ joints, time }} = {json.dumps(streams[0]['frames'][0])};\n"
    run("node", "--input-type=module", input=frame + code, cwd=site)


@pytest.mark.parametrize("worker", [False, True])
def test_a_bundler_takes_the_model_and_the_runtime_along(site, streams, tmp_path, worker):
    (site / "index.html").write_text('<script type="module" src="bundled.js"></script>')
    (site / "bundled.js").write_text(
        'import { Recognizer } from "handcue"; import { replay } from "./replay.js";'
        "window.play = (streams, options) => replay(Recognizer, 'default', streams, options);"
    )
    run("node", ROOT / "node_modules/vite/bin/vite.js", "build", "--outDir", tmp_path, cwd=site)
    with served(tmp_path) as address, chromium(address, "--disable-gpu") as page:
        page.goto(f"http://{address}/")
        job = json.dumps([streams[:1], {"worker": worker}])
        results = page.evaluate("(job) => play(...JSON.parse(job))", job)
        assert_as_python(results, streams[:1])
