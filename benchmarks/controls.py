"""Presses, the pointer, pointing and waking, through `Recognizer`.

    python benchmarks/controls.py DATA FOLDER [PART ...] [--tuning]

It scores the people whom the constants were not chosen on. --tuning scores the others. FOLDER keeps
a stand-in for `default` that never saw the scored people. If it is missing, it is trained first.
"""

import argparse
import itertools
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from cursors import dragged, moved_like_a_cursor, one_euro, palm_then, swaying
from stand_ins import people, trained
from trials import HOLDS_S, held

import handcue
from handcue.datasets import open_dataset
from handcue.hand.motion import RULER, STANDARD_SIZE_M
from handcue.hand.palm import palm_centre
from handcue.hand.trackers import to_canonical
from handcue.training.corpus import recorded

TUNED_ON = {"gesto": "p01", "hagrid": "a"}
SWIPES = ["swipe_left", "swipe_right", "swipe_up", "swipe_down"]
SPEAKER = "c"
STAND_IN_OPTIONS = ("--steps", "8000")  # far less than `default` had, so it does no better
PIXELS = np.array([1920, 1080])
TOUCH_M, APART_M = 0.02, 0.035  # between the tips' centres


class Material:
    def __init__(self, data, folder, tuning):
        self.data, self._folder, self._tuning = data, folder, tuning
        self.rng = np.random.default_rng(0)

    def models(self):
        scored = {(s, p) for s in TUNED_ON for p in people(self.data)[s] if p != TUNED_ON[s]}
        left_out = scored | {("conversation", SPEAKER)}
        stand_in = trained(self.data, self._folder, "controls", left_out, STAND_IN_OPTIONS)
        return {"stand-in": stand_in, "open": "open"}

    def clips(self, name, *gestures, holds=True):
        for e in recorded.clip_set(name, self.data):
            ours = (e.person == TUNED_ON[name]) == self._tuning
            if ours and (not gestures or e.gesture in gestures):
                yield e, held(e.recording, holds and HOLDS_S[name], self.rng)

    def contest(self, name, *labels):
        split = "training" if self._tuning else "test"
        for stream in open_dataset(self.data / name, split).streams:
            yield from ((stream.recording, s) for s in stream.spans if s.label in labels)


def controls_of(take):
    recognizer = handcue.Recognizer(tracker=take.tracker, only="press")
    for joints, time, hand in zip(take.joints, take.times, take.hand, strict=True):
        recognizer.update(joints, time, hand)
        if controls := recognizer.controls(hand):
            yield time, controls


def pointer_of(take):
    return np.array([controls.pointer for _, controls in controls_of(take)]) * PIXELS


def started(take, **options):
    return [event for event in handcue.detect(take, **options) if event.phase == "start"]


def report(name, values, summary=np.mean):
    print(f"| {name} | {len(values)} | {summary(values):.3f} |", flush=True)


def presses(material):
    groups = defaultdict(list)
    for name in TUNED_ON:
        for example, take in material.clips(name):
            kind = example.gesture.partition("_")[0]
            kind = kind if kind in ("pinch", "swipe", "ok", "fist") else "other poses"
            groups[f"{name}, {kind}"].append(bool(started(take, only="press")))
    for name in ("shrec21", "shrec22"):
        for take, span in material.contest(name, "PINCH", "OK", "GRAB", "LEFT", "RIGHT"):
            kind = span.label.lower().replace("left", "swipe").replace("right", "swipe")
            events = started(take.between(span.start, span.end + 0.1), only="press")
            groups[f"{name}, {kind}"].append(bool(events))
    for name, pressed in sorted(groups.items()):
        report(f"pressed: {name}", pressed)


def drags(material):
    whole, prompt = [], []
    for recording, span in material.contest("shrec22", "PINCH"):
        take, shut_at = dragged(recording.between(span.start, span.end + 1), material.rng)
        tips = to_canonical(take.joints, take.tracker)[:, (4, 8)]
        gap, times = np.linalg.norm(tips[:, 0] - tips[:, 1], axis=1), take.times
        events = [e for e in handcue.detect(take, only="press") if e.phase == "end"]
        over = [e for e in events if e.start < shut_at + 0.3 and e.end > shut_at + 10]
        whole.append(bool(over))
        touch, part = times[gap < TOUCH_M], times[(gap > APART_M) & (times > shut_at)]
        if over and len(touch) and len(part):
            prompt.append((over[0].start - touch[0], over[0].time - part[0]))
    report("SHREC'22 pinches that last a 10 s drag", whole)
    for name, delays in zip(("press", "release"), np.abs(prompt).T, strict=True):
        report(f"{name} within 0.1 s", delays <= 0.1)
        report(f"{name}, median seconds off", delays, np.median)
        report(f"{name}, most seconds off", delays, max)


def pointer(material):
    stills = [take for _, take in material.clips("hagrid", "one", "palm", "ok")][::5]
    report("a photo, trembling: pixels", [pointer_of(t)[10:].std(0).max() for t in stills], max)
    for hertz in (0.5, 1):
        lags = []
        for take, path in (swaying(still, hertz) for still in stills[::4]):
            wave = np.exp(-2j * np.pi * hertz * take.times)[-120:]
            lag = np.angle(path[-120:] @ wave / (pointer_of(take)[-120:, 0] @ wave))
            lags.append(1e3 * lag / (2 * np.pi * hertz))
        report(f"swaying 16 cm at {hertz} Hz: ms of lag", lags, max)
    for name, takes in still_stretches(material).items():
        raw = [unfiltered(take) for take in takes]
        euro = [one_euro(path, take.times) for path, take in zip(raw, takes, strict=True)]
        paths = {"raw": raw, "One Euro": euro, "ours": list(map(pointer_of, takes))}
        for kind, own in paths.items():
            spread = [path[len(path) // 3 :].std(0).max() for path in own]
            report(f"real still stretches, {name}, {kind}: median pixels", spread, np.median)
    jumps = []
    for _, take in material.clips("gesto", "pinch_in", "pinch_out"):
        times, controls = zip(*controls_of(take), strict=True)
        first = np.argmax([one.pressed for one in controls])
        if times[first] > 0.2:
            before = np.searchsorted(times, times[first] - 0.2)
            step = np.subtract(controls[first].pointer, controls[before].pointer)
            jumps.append(np.linalg.norm(step * PIXELS))
    report("gesto, the 0.2 s before a press: median pixels moved", jumps, np.median)


def still_stretches(material):
    """1.5 s in which the palm strays by under 8 mm, from held poses and from a webcam's pauses."""
    poses = material.contest("shrec22", "ONE", "TWO", "THREE", "FOUR", "MENU")
    starts = {
        "HoloLens": [(take, span.end - 1.6) for take, span in poses],
        "webcam": [
            (stream.recording, start)
            for stream in recorded.webcam_prompts(material.data)
            for start in np.arange(0, stream.recording.duration, 1.5)
        ],
    }
    stretches = {name: [t.between(s, s + 1.5) for t, s in own] for name, own in starts.items()}
    return {
        name: [t for t in own if len(t) > 20 and np.ptp(unfiltered(t), axis=0).max() < 8 * 4.8]
        for name, own in stretches.items()
    }


def unfiltered(take):
    """The palm's centre in the pointer's pixels, for a hand of standard size and a 40 cm reach."""
    joints = to_canonical(take.joints, take.tracker)
    ruler = np.diff(joints[:, RULER], axis=2)
    metre = np.sqrt(np.square(ruler).sum((1, 2, 3)).mean()) / STANDARD_SIZE_M
    reach = metre * np.array([0.4, 0.25])
    if isinstance(take.tracker, handcue.MediaPipe):
        reach = np.minimum(reach, 0.7 * np.abs(take.tracker.axis_scale[:2]))
    return palm_centre(joints)[:, :2] / reach * PIXELS


def pointing(material):
    stills = [take for _, take in material.clips("hagrid", "one", holds=False)]
    cursors = [moved_like_a_cursor(still, material.rng) for still in stills]
    swipes = list(material.clips("gesto", "swipe_left", "swipe_right"))
    for (model, path), on in itertools.product(material.models().items(), (False, True)):
        options = {"model": path, "pointing": on}
        fired = [len(started(take, only=SWIPES, **options)) / moves for take, moves in cursors]
        report(f"{model}, pointing={on}: swipes for each move of a pointing hand", fired)
        found = [bool(started(take, only=e.label, **options)) for e, take in swipes]
        report(f"{model}, pointing={on}: gesto's swipes found", found)


def waking(material):
    talk = [
        stream.recording
        for stream in recorded.conversation(material.data)
        if stream.person == SPEAKER
    ]
    palms = [take for _, take in material.clips("hagrid", "palm", "stop", holds=False)]
    swipes = list(material.clips("gesto", "swipe_left", "swipe_right"))[::2]
    takes = [(e.label, palm_then(palms[n % len(palms)], t)) for n, (e, t) in enumerate(swipes)]
    for model, path in material.models().items():
        for wake in (None, "open_palm"):
            found = [bool(started(t, model=path, only=label, wake=wake)) for label, t in takes]
            report(f"{model}, wake={wake}: a swipe after an open palm", found)
            count = sum(len(started(take, model=path, wake=wake)) for take in talk)
            hours = sum(take.duration for take in talk) / 3600
            report(f"{model}, wake={wake}: triggers an hour of conversation", [count / hours])


PARTS = {part.__name__: part for part in (presses, drags, pointer, pointing, waking)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--tuning", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)
    for part in args.parts:
        PARTS[part](Material(args.data, args.folder, args.tuning))
