"""How many of Python's events the npm package gives, in Node and Chromium, and how fast.

    python benchmarks/hosts.py DATA

An event counts if its label, phase, hand and frame are the same. Run `npm install` first, here and
in examples/.
"""

import argparse
import itertools
import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import handcue
from handcue.datasets import open_dataset
from handcue.export.reference import replayed
from handcue.gestures.model import load_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from web import expected_events, make_site, replay

CLOCKS = {"from zero": 0, "epoch": 1.8e9}
STREAMS_A_JOB = 24  # a page takes its job as one string


def recordings(data):
    camera = handcue.MediaPipe(1280, 720, mirrored=True)
    yield "webcam", [handcue.read(p, camera) for p in sorted(data.glob("webcam/[ab]?.csv"))]
    for name in ("shrec21", "shrec22"):
        yield name, [stream.recording for stream in open_dataset(data / name, "test").streams]


def keys(frames):
    return {(n, e["label"], e["phase"], e["hand"]) for n, own in enumerate(frames) for e in own}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args, model = parser.parse_args(), load_model("default")
    warnings.simplefilter("ignore", handcue.InputWarning)
    print("| streams | times | host | Python's events | the same | others | ms an update |")
    with tempfile.TemporaryDirectory() as scratch:
        site = make_site(Path(scratch) / "site")
        for (name, takes), clock in itertools.product(recordings(args.data), CLOCKS):
            sums = {"node": Counter(), "chromium": Counter()}
            for first in range(0, len(takes), STREAMS_A_JOB):
                own = takes[first : first + STREAMS_A_JOB]
                streams = [replayed(replace(t, times=t.times + CLOCKS[clock]), model) for t in own]
                for host, total in sums.items():
                    for stream, result in zip(streams, replay(host, site, streams), strict=True):
                        ours, theirs = keys(expected_events(stream)), keys(result["events"])
                        total.update(asked=len(ours), same=len(ours & theirs))
                        total.update(others=len(theirs - ours), seconds=result["seconds"])
            for host, total in sums.items():
                counts = (total[key] for key in ("asked", "same", "others"))
                cost = f"{1e3 * total['seconds'] / sum(map(len, takes)):.3f}"
                print("", name, clock, host, *counts, cost, "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
