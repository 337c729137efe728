"""The cost of a live frame and of whole files, beside a baseline from the same run.

    python benchmarks/speed.py DATA [--model M]

Run it on a quiet machine. The baseline is one 2600x96 float32 matrix-vector product on one thread.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import subprocess
import sys
import timeit
import warnings
from pathlib import Path

import numpy as np

import handcue
from handcue.formats.datasets import open_dataset
from handcue.hand.synthetic import GESTURES, perform


def best(action, repeat=3):
    return min(timeit.repeat(action, number=1, repeat=repeat))


def baseline_s():
    matrix, vector = np.ones((2600, 96), np.float32), np.ones(96, np.float32)
    return min(timeit.repeat(lambda: matrix @ vector, number=2000, repeat=5)) / 2000


def update_s(model, recordings):
    streams = [list(zip(r.joints, r.times.tolist(), strict=True)) for r in recordings]
    recognizer = handcue.Recognizer(model, recordings[0].tracker)

    def stream():
        for frames in streams:
            for joints, time in frames:
                recognizer.update(joints, time)
            recognizer.flush()

    return best(stream) / sum(map(len, streams))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)

    def test_set(name):
        return [stream.recording for stream in open_dataset(args.data / name, "test").streams]

    leap, camera = test_set("shrec21"), handcue.MediaPipe(1280, 720, mirrored=True)
    baseline = baseline_s()
    print(f"baseline: {baseline * 1e6:.1f} us")
    for name, recordings in {
        "SHREC'21, 50 fps": leap[:20],
        "SHREC'22, 20 fps": test_set("shrec22")[:20],
        "webcam, 25 fps": [handcue.read(args.data / "webcam" / "a1.csv", camera)],
        "synthetic WebXR, 90 fps": [perform(GESTURES, fps=90).recording],
        "synthetic WebXR, 12 fps": [perform(GESTURES, fps=12).recording],
    }.items():
        cost = update_s(args.model, recordings)
        print(f"update, {name}: {cost * 1e6:.1f} us, {cost / baseline:.1f} times the baseline")

    seconds = best(lambda: [handcue.detect(recording, args.model) for recording in leap])
    print(f"detect, parsed SHREC'21 test set ({sum(map(len, leap))} frames): {seconds:.2f} s")
    for repeats in (5, 50):
        long = perform([*GESTURES, None] * repeats).recording
        seconds = best(lambda long=long: handcue.detect(long, args.model))
        print(f"detect, {long.duration / 60:.0f} synthetic minutes: {seconds:.2f} s")

    for words in (
        ["--help"],
        ["detect", str(args.data / "samples" / "shrec21_3.txt"), "--model", args.model],
        ["evaluate", str(args.data / "shrec21"), "--model", args.model],
    ):
        command = [sys.executable, "-m", "handcue", *words]
        seconds = best(lambda c=command: subprocess.run(c, capture_output=True, check=True))
        print(f"handcue {words[0]}, whole process: {seconds:.2f} s")


if __name__ == "__main__":
    main()
