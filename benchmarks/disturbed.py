"""Whether a model keeps its events when a stream is disturbed, and tells close gestures apart.

    python benchmarks/disturbed.py DATA [--model M]

It uses both contests' test streams.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

import handcue
from handcue import Recording
from handcue.datasets import open_dataset
from handcue.formats.labels.contests import CONTESTS, everyday_label
from handcue.gestures.model import mirrored_label
from handcue.hand.rotation import from_rotation_vectors

SWIPES = ("swipe_left", "swipe_right")
PAUSE_S = 0.5


def starts(recording, model):
    return [event for event in handcue.detect(recording, model) if event.phase == "start"]


def spliced(model, dataset, rng):
    cuts = {}
    for stream in dataset.streams:
        for span in stream.spans:
            if len(cut := stream.recording.between(span.start, span.end)) > 2 and cut.joints.all():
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
            events = starts(recording, model)
            found += [
                any(e.label == label and start < e.time < end + PAUSE_S for e in events)
                for label, (start, end) in zip(labels, spans, strict=True)
            ]
        rates.append(f"{name} {np.mean(found):.3f}")
    print(f"{dataset.contest.name} spliced: " + "; ".join(rates))


def disturbed(model, recordings):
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
            after = starts(change(recording), model)
            for event in starts(recording, model):
                label = mirrored_label(event.label) if change is mirror else event.label
                kept.append(any(e.label == label and abs(e.time - event.time) < 0.5 for e in after))
        rates.append(f"{name} {np.mean(kept):.3f}")
    print("events kept: " + ", ".join(rates))


def lost_as_nan(recording):
    return np.where(recording.joints.any(axis=(1, 2), keepdims=True), recording.joints, np.nan)


def mirror(recording):
    return replace(recording, joints=recording.joints * (-1, 1, 1), hand="left")


def turned(recording):
    matrix = from_rotation_vectors(np.array([0, 2.2, 0]))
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
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)
    contests = [open_dataset(args.data / name, "test") for name in CONTESTS]
    for dataset in contests:
        spliced(args.model, dataset, np.random.default_rng(0))
    disturbed(args.model, [stream.recording for dataset in contests for stream in dataset.streams])


if __name__ == "__main__":
    main()
