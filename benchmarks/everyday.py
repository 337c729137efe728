"""How a model with the everyday labels does on webcams, in conversation and when disturbed.

    python benchmarks/everyday.py DATA [--model M] [--person a] [--sensitivity 0.5]

With --person, only that webcam performer, speaker and half of the photos are used.
With --contest, that contest's training streams stand in for both test sets: it is for a model
that was trained without them.
"""

import argparse
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import handcue
from handcue import Recording
from handcue.formats.contests import CONTESTS, everyday_label
from handcue.formats.datasets import open_dataset
from handcue.gestures.model import load_model, mirrored_label
from handcue.hand.rotation import turn
from handcue.scoring.evaluate import evaluate
from handcue.training.corpus import recorded

SWIPES = ("swipe_left", "swipe_right")
PROMPT_S = 2.8
PAUSE_S = 0.5


class Bench:
    def __init__(self, model, sensitivity):
        self.model, self.sensitivity = load_model(model), sensitivity

    def starts(self, recording, only=None):
        events = handcue.detect(recording, self.model, only=only, sensitivity=self.sensitivity)
        return [event for event in events if event.phase == "start"]

    def contest(self, dataset):
        result = evaluate(dataset, self.model, sensitivity=self.sensitivity)
        keys = "detection_rate", "false_positive_rate", "dynamic_latency_s", "static_latency_s"
        print(f"{dataset.contest.name}: " + ", ".join(f"{k} {result[k]:.3f}" for k in keys))

    def photos(self, photos):
        right, total = Counter(), Counter()
        for photo in photos:
            fired = {e.label for e in self.starts(photo.recording, self.model.info.labels)}
            usual = fired - set(self.model.info.optional)
            label = photo.spans[0].label if photo.spans else None
            if label and label not in self.model.info.optional:
                checks = {"named": usual == {label}}
            else:
                checks = {"others firing": bool(usual)}
            for pose in ("point", "open_palm", "fist"):
                checks[pose if label == pose else f"{pose} by mistake"] = pose in fired
            right.update(name for name, passed in checks.items() if passed)
            total.update(checks.keys())
        print(
            "photos: " + ", ".join(f"{name} {right[name]}/{total[name]}" for name in sorted(total))
        )

    def webcam(self, streams, name, change=lambda recording: recording):
        counts = Counter()
        for stream in streams:
            events = self.starts(change(stream.recording), self.model.info.labels)
            for prompt in stream.spans:
                fired = {e.label for e in events if 0 < e.time - prompt.start + 0.2 < PROMPT_S}
                kind = "left or right" if prompt.label in SWIPES else prompt.label
                counts[kind, "asked"] += 1
                counts[kind, "found"] += prompt.label in fired
                counts["opposite"] += (
                    prompt.label in SWIPES and mirrored_label(prompt.label) in fired
                )
        kinds = "left or right", "swipe_up", "swipe_down", "fist"
        found = ", ".join(f"{k} {counts[k, 'found']}/{counts[k, 'asked']}" for k in kinds)
        print(f"{name}: {found}, also the opposite way {counts['opposite']}")

    def conversation(self, streams, zoom):
        fired = Counter()
        for stream in streams:
            joints = (stream.recording.joints - (0.5, 0.5, 0)) * zoom + (0.5, 0.5, 0)
            fired.update(e.label for e in self.starts(replace(stream.recording, joints=joints)))
        hours = sum(stream.recording.duration for stream in streams) / 3600
        print(f"conversation x{zoom}: {fired.total() / hours:.1f} an hour {dict(fired)}")

    def spliced(self, dataset, rng):
        cuts = {}
        for stream in dataset.streams:
            for span in stream.spans:
                if (
                    len(cut := stream.recording.between(span.start, span.end)) > 2
                    and cut.joints.all()
                ):
                    cuts.setdefault(everyday_label(span.label), []).append(cut)
        scripts = {
            "left, left": lambda: ["swipe_left"] * 2,
            "left, right": lambda: list(SWIPES),
            "any four": lambda: rng.choice(sorted(cuts), 4),
        }
        rates = []
        for name, script in scripts.items():
            found = []
            for _ in range(60):
                labels = script()
                recording, spans = splice([cuts[k][rng.integers(len(cuts[k]))] for k in labels])
                events = self.starts(recording)
                found += [
                    any(e.label == label and start < e.time < end + PAUSE_S for e in events)
                    for label, (start, end) in zip(labels, spans, strict=True)
                ]
            rates.append(f"{name} {np.mean(found):.3f}")
        print(f"{dataset.contest.name} spliced: " + "; ".join(rates))

    def disturbed(self, recordings):
        ahead = {"facing": (0, 0, 1)}
        changes = {
            "other hand": ({}, mirror),
            "moved": ({}, lambda r: replace(r, joints=lost_as_nan(r) + np.array([3.0, -1, 2]))),
            "15 fps": ({}, lambda r: resample(r, 15)),
            "90 fps": ({}, lambda r: resample(r, 90)),
            "turned": ({}, turned),
            "turned with facing": (ahead, turned),
        }
        rates = []
        for name, (extra, change) in changes.items():
            kept = []
            for recording in recordings:
                tiled = {key: np.tile(value, (len(recording), 1)) for key, value in extra.items()}
                recording = replace(recording, **tiled)
                after = self.starts(change(recording))
                for event in self.starts(recording):
                    label = mirrored_label(event.label) if change is mirror else event.label
                    kept.append(
                        any(e.label == label and abs(e.time - event.time) < 0.5 for e in after)
                    )
            rates.append(f"{name} {np.mean(kept):.3f}")
        print("events kept: " + ", ".join(rates))


def lost_as_nan(recording):
    return np.where(recording.joints.any(axis=(1, 2), keepdims=True), recording.joints, np.nan)


def mirror(recording):
    return replace(recording, joints=recording.joints * (-1, 1, 1), hand="left")


def turned(recording):
    matrix = turn(np.array([0, 2.2, 0]))
    facing = None if recording.facing is None else recording.facing @ matrix.T
    return replace(recording, joints=recording.joints @ matrix.T, facing=facing)


def at_times(joints, times, wanted):
    columns = [np.interp(wanted, times, column) for column in joints.reshape(len(times), -1).T]
    return np.stack(columns, axis=1).reshape(len(wanted), -1, 3)


def resample(recording, fps):
    times = np.arange(recording.times[0], recording.times[-1], 1 / fps)
    return Recording(
        at_times(lost_as_nan(recording), recording.times, times), times, recording.tracker
    )


def thin(recording, fps=15):
    return recording.select(np.unique((recording.times * fps).astype(int), return_index=True)[1])


def splice(cuts):
    """Tightly cut gestures in a row. In each pause the hand glides to where the next begins."""
    times, spans, now = [], [], 1.0
    for cut in cuts:
        times.append(cut.times - cut.times[0] + now)
        spans.append((now if spans else 0, now + cut.duration))  # the lead-in holds the first frame
        now += cut.duration + PAUSE_S
    centred = [cut.joints - cut.joints.mean(axis=(0, 1)) for cut in cuts]
    wanted = np.arange(0, now + 0.5, 1 / 50)
    joints = at_times(np.concatenate(centred), np.concatenate(times), wanted)
    return Recording(joints, wanted, cuts[0].tracker), spans


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--person", choices="ab")
    parser.add_argument("--contest", choices=CONTESTS)
    parser.add_argument("--sensitivity", type=float, nargs="+", default=[0.5])
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)

    def chosen(streams):
        return [stream for stream in streams if args.person in (None, stream.person)]

    splits = {args.contest: "training"} if args.contest else dict.fromkeys(CONTESTS, "test")
    contests = [open_dataset(args.data / name, split) for name, split in splits.items()]
    webcam = chosen(recorded.webcam_prompts(args.data))
    talk = chosen(recorded.conversation(args.data))
    photos = chosen(recorded.held_photos(args.data, 1.5, np.random.default_rng(1)))
    for sensitivity in args.sensitivity:
        print(f"\nsensitivity {sensitivity}")
        bench = Bench(args.model, sensitivity)
        for dataset in contests:
            bench.contest(dataset)
            bench.spliced(dataset, np.random.default_rng(0))
        bench.photos(photos)
        bench.webcam(webcam, "webcam")
        bench.webcam(webcam, "webcam at 15 fps", thin)
        bench.conversation(talk, zoom=1)
        if sensitivity == args.sensitivity[0]:
            bench.conversation(talk, zoom=6)
            bench.disturbed([s.recording for dataset in contests for s in dataset.streams])


if __name__ == "__main__":
    main()
