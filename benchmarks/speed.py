"""Time every feature through every interface, beside a baseline from the same run.

    python benchmarks/speed.py DATA [PART ...]

Run it on a quiet machine with the dev extra and GNU time. Inputs are synthetic unless named. A
command's cell is its whole process, with its peak memory. The baseline is one 2600x96 float32
matrix-vector product on one thread.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import workloads

import handcue
from handcue import fingers
from handcue.body.posing import track_of
from handcue.datasets import open_dataset
from handcue.export.reference import replayed
from handcue.fingers.features import BodyFeatures
from handcue.fingers.guess import guess_hands
from handcue.fingers.model import load_finger_model
from handcue.gestures.model import load_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import gltf_rigs
from web import make_site, replay

SIZES = (10, 600, 6000)
FIRST_EVENT = """
import handcue, numpy
recognizer = handcue.Recognizer()
frames = numpy.load("10.npy")
next(True for n, joints in enumerate(frames) if recognizer.update(joints, n / 30))
"""
LIVE_FRAMES = """
import handcue, numpy, sys
recognizer, frames = handcue.Recognizer(gestures="20.gestures"), numpy.load("10.npy")
for n in range(int(sys.argv[1])):
    recognizer.update(frames[n % 300], n / 90)
"""
ONE_MORE = """
import pathlib, sys, handcue.cli
(fresh := pathlib.Path("201.gestures")).unlink(missing_ok=True)
fresh.hardlink_to("200.gestures")  # a copy would be timed too
sys.exit(handcue.cli.main("teach new 10.npy --fps 30 -o 201.gestures".split()))
"""


def best(action, repeat=3):
    return min(timeit.repeat(action, number=1, repeat=repeat))


def python(*words):
    """Short runs are repeated. GNU time measures, since a child inherits its parent's peak."""
    results = []
    while len(results) < 3 and sum(seconds for seconds, _ in results) < 1.5:
        began = time.perf_counter()
        command = ["time", "-f", "%M", sys.executable, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        results.append((time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024))
    return "{:.2f} s, {:.0f} MB".format(*min(results))


def command(*words):
    return python("-m", "handcue", *words)


def row(name, *cells):
    print("|", " | ".join((name, *cells)), "|", flush=True)


def baseline_us():
    matrix, vector = np.ones((2600, 96), np.float32), np.ones(96, np.float32)
    return 1e3 * min(timeit.repeat(lambda: matrix @ vector, number=1000))


def update_us(take, **options):
    frames = list(zip(take.joints, take.times.tolist(), strict=True))
    recognizer = handcue.Recognizer(tracker=take.tracker, **options)
    seconds = best(lambda: [[recognizer.update(*frame) for frame in frames], recognizer.flush()])
    return 1e6 * seconds / len(frames)


def start(data):
    row("import and make a `Recognizer`", python("-c", "import handcue; handcue.Recognizer()"))
    row("`--help`", command("--help"))
    row("first event from a cold start", python("-c", FIRST_EVENT))
    row("`detect`, one SHREC'21 stream", command("detect", data / "samples" / "shrec21_3.txt"))


def update(data):
    takes = [workloads.recording(120, fps) for fps in (12, 30, 90)]
    takes.append(handcue.read(data / "webcam" / "a1.csv", handcue.MediaPipe(1280, 720, True)))
    for name, gestures in (("none", None), ("20", handcue.Gestures.load("20.gestures"))):
        costs = (f"{update_us(take, gestures=gestures):.0f} us" for take in takes)
        row(f"`update` at 12, 30, 90 fps and on a webcam stream, {name} taught", *costs)
    row("10,000 and 1,000,000 live frames", *(python("-c", LIVE_FRAMES, n) for n in (10**4, 10**6)))


def bounds(data):
    """The three speeds that the project holds itself to. They take turns with the baseline, since
    a shared machine's speed drifts."""
    live, long = workloads.recording(20), workloads.recording(600)
    rounds = [
        (baseline_us(), update_us(live), best(lambda: handcue.detect(long), 1)) for _ in range(12)
    ]
    baseline, update, detect = np.min(rounds, axis=0)
    row("`update` at 30 fps", f"{update:.0f} us", f"{update / baseline:.1f} baselines")
    row("`handcue.detect`, ten minutes", f"{long.duration / detect:.0f} times real time")
    site = make_site(Path("site").resolve())
    for host in ("node", "chromium"):
        costs = []
        for take in (workloads.recording(300, fps) for fps in (20, 30, 90)):
            (result,) = replay(host, site, [replayed(take, load_model("default"))])
            costs.append(f"{1e3 * result['seconds'] / len(take):.2f} ms")
        row(f"`update` in {host} at 20, 30 and 90 fps, from a cold start", *costs)


def files(data):
    takes = [workloads.recording(seconds) for seconds in SIZES]
    row("`handcue.detect`", *(f"{best(lambda t=take: handcue.detect(t)):.3f} s" for take in takes))
    for ending in ("csv", "jsonl", "npy", "hands"):
        paths = [
            workloads.write_recording(t, Path(f"{n}.{ending}"))
            for n, t in zip(SIZES, takes, strict=True)
        ]
        row(
            f"`detect`, .{ending}",
            *(command("detect", p, *["--fps", 30] * (ending == "npy")) for p in paths),
        )
    row(
        "`detect`, 10, 100 and 1,000 files",
        *(command("detect", *["10.csv"] * n) for n in (10, 100, 1000)),
    )
    for seconds in SIZES:
        command("detect", f"{seconds}.hands", "-o", f"{seconds}.events.csv")
    row(
        "`score`",
        *(command("score", *[f"{n}.events.csv"] * 2, "--protocol", "strict") for n in SIZES),
    )


def long(data):
    take = workloads.recording(36_000)
    paths = (workloads.write_recording(take, Path(f"long.{e}")) for e in ("csv", "jsonl", "hands"))
    row(
        "`detect`, ten hours as .csv, .jsonl and .hands",
        *(command("detect", path) for path in paths),
    )


def contest(data):
    zipfile.ZipFile(data / "shrec21" / "test_set.zip").extractall("contest")
    texts = sorted(Path("contest").rglob("[0-9]*.txt"))
    row("`detect`, SHREC'21 test set from text", command("detect", *texts, "--model", "shrec21"))
    takes = [stream.recording for stream in open_dataset(data / "shrec21", "test").streams]
    with ThreadPoolExecutor(2) as pool:
        detect = partial(handcue.detect, model="shrec21")
        jobs = lambda: list(map(detect, takes)), lambda: list(pool.map(detect, takes))
        row("the same once parsed, on one and two threads", *(f"{best(j):.2f} s" for j in jobs))


def teaching(data):
    sets = [workloads.taught(count) for count in (1, 10, 20)]
    row(
        "`handcue.teach`, 1, 10 and 20 gestures",
        *(f"{best(lambda s=s: handcue.teach(s)):.2f} s" for s in sets),
    )
    row(
        "`teach`, one more into a file of 20",
        command("teach", "x", "10.npy", "--fps", 30, "-o", "20.gestures"),
    )
    handcue.Gestures(workloads.many_taught(200, 10)).save("200.gestures")
    opening = best(lambda: handcue.Recognizer(gestures="200.gestures"))
    row(
        "200 gestures of ten: `Gestures.load`, a `Recognizer` from the file, `teach` one more",
        f"{best(lambda: handcue.Gestures.load('200.gestures')):.2f} s",
        f"{opening:.2f} s",
        python("-c", ONE_MORE),
    )


def controls(data):
    take = workloads.recording(60)
    frames = list(zip(take.joints, take.times.tolist(), strict=True))

    def steer():
        recognizer = handcue.Recognizer(wake="open_palm", pointing=True)
        return [(recognizer.update(*frame), recognizer.controls()) for frame in frames]

    row("`update` and `controls` at 30 fps", f"{1e6 * best(steer) / len(frames):.0f} us")
    for seconds in SIZES[:2]:
        workloads.write_recording(workloads.recording(seconds), Path(f"{seconds}.hands"))
    for words in (["--pointing"], ["--gestures", "20.gestures"]):
        cells = (command("detect", f"{n}.hands", *words) for n in SIZES[:2])
        row(f"`detect {words[0]}`, 10 s and 10 min", *cells)
    cells = (command("export", "-o", "app.onnx", *w) for w in ([], ["--gestures", "20.gestures"]))
    row("`export`, with no taught gestures and with 20", *cells)


def clips(data):
    takes = [workloads.recording(seconds) for seconds in (3, 600)]
    costs = (f"{1e3 * best(lambda t=take: handcue.classify(t)):.1f} ms" for take in takes)
    row("`handcue.classify`, 3 s and 10 min", *costs)
    for count in (20, 2000):
        for number in range(count):
            (folder := Path(f"clips{count}", ("circle", "wave")[number % 2])).mkdir(
                parents=True, exist_ok=True
            )
            handcue.write(takes[0], folder / f"{number}.hands")
    folders = "clips20", "clips2000"
    costs = (f"{best(lambda f=folder: handcue.evaluate(f), 1):.2f} s" for folder in folders)
    row("`handcue.evaluate`, 20 and 2,000 clips", *costs)
    row("`evaluate --report`", *(command("evaluate", f, "--report", "report") for f in folders))


def bodies(data):
    for seconds in (6, 60, 600):
        Path(f"{seconds}.bvh").write_text(workloads.bvh_text(seconds=seconds, fps=120))
        arrays = workloads.landmarks(10 * seconds)
        arrays["hands"][np.arange(len(arrays["time"])) % 100 > 70] = np.nan
        np.savez(f"{seconds}.npz", **arrays)
    row(
        "`fingers add`, 6, 60 and 600 s of BVH at 120 fps",
        *(command("fingers", "add", f"{n}.bvh", "-o", "o.bvh") for n in (6, 60, 600)),
    )
    glbs = [gltf_rigs.save(Path(f"{n}.glb"), *gltf_rigs.gltf(seconds=n)) for n in (6, 60, 600)]
    words = "-o", "o.glb", "--pose", "right:fist@2:4"
    row(
        "the same as GLB at 30 fps, with a pose",
        *(command("fingers", "add", g, *words) for g in glbs),
    )
    costs = (best(lambda g=glb: fingers.add(fingers.read(g)), 2) for glb in glbs)
    row("`fingers.read` and `add` on those", *(f"{cost:.2f} s" for cost in costs))
    Path("hour.bvh").write_text(workloads.bvh_text(seconds=3600, fps=120))
    row("an hour of BVH at 120 fps", command("fingers", "add", "hour.bvh", "-o", "o.bvh"))
    head, rows = (data / "mocap" / "beat" / "2_scott_0_1_1.bvh").read_text().split("0.008333\n")
    Path("full.bvh").write_text(f"{head}0.008333\n{rows * 75}")
    row(
        "the same, 600 s of BEAT's 75 joints",
        command("fingers", "add", "full.bvh", "--replace", "-o", "o.bvh"),
    )
    words = "-o", "o.npz", "--image-size", "1920x1080"
    row(
        "`fingers fill`, 1, 10 and 100 min of landmarks",
        *(command("fingers", "fill", f"{n}.npz", *words) for n in (6, 60, 600)),
    )
    track = track_of(fingers.read("600.bvh", fps=30))
    model = load_finger_model("default")
    seconds = best(lambda: guess_hands(BodyFeatures(track), model))
    row("finger inference at 30 fps", f"{track.times[-1] / seconds:.0f} times real time")
    frames = list(zip(track.body[:900], track.times[:900], strict=True))
    seconds = best(lambda: [live.update(*frame) for live in [fingers.Live()] for frame in frames])
    row("`fingers.Live.update` at 30 fps", f"{1e3 * seconds / len(frames):.2f} ms")


def server(data):
    with workloads.server(Path.cwd()) as address:
        for clients, seconds in ((1, 40), (5, 20), (50, 20)):
            when, delays = workloads.server_delays(address, clients, seconds).T
            halves = (np.median(delays[(when > seconds / 2) == late]) for late in (False, True))
            figures = (f"{1e3 * value:.2f} ms" for value in (*halves, np.quantile(delays, 0.99)))
            row(
                f"server, {clients} clients ({len(delays)} events): medians of each half, 99%",
                *figures,
            )


def training(data):
    words = (
        "-m",
        "handcue",
        "train",
        data / "shrec22",
        "--validate-on",
        "none",
        "-o",
        "m.onnx",
        "--steps",
    )
    torchrun = "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2
    for name, launcher in (("one process", ()), ("two processes, twice the batch", torchrun)):
        row(
            f"`train`, 20 and 200 steps, {name}", *(python(*launcher, *words, n) for n in (20, 200))
        )


PARTS = {
    f.__name__: f
    for f in (
        start,
        bounds,
        update,
        files,
        long,
        contest,
        teaching,
        controls,
        clips,
        bodies,
        server,
        training,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)
    row("baseline", f"{baseline_us():.1f} us")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        workloads.write_recording(workloads.recording(10), Path("10.npy"))
        handcue.Gestures(workloads.taught(20)).save("20.gestures")
        for part in args.parts:
            PARTS[part](args.data)


if __name__ == "__main__":
    main()
