"""Synthetic inputs for speed.py, of any length, and the parts of it that need a fresh process."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

import handcue
from handcue.hand.synthetic import GESTURES, perform
from handcue.hand.synthetic.invented import act_out, family
from handcue.hand.synthetic.performance import recorded
from handcue.hand.synthetic.performer import Performer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rigs import bvh_text, landmarks  # noqa: F401

FPS = 30


def recording(seconds, fps=FPS):
    take = perform(
        [step for label in GESTURES for step in (label, None)], seed=7, fps=fps
    ).recording
    count = round(seconds * fps)
    return handcue.Recording(
        np.resize(take.joints, (count, 25, 3)), np.arange(count) / fps, "webxr"
    )


def write_recording(take, path):
    joints = take.joints.round(5)
    if path.suffix == ".hands":
        handcue.write(take, path)
    elif path.suffix == ".npy":
        np.save(path, joints)
    elif path.suffix == ".csv":
        names = [f"{axis}{joint}" for joint in range(25) for axis in "xyz"]
        table = pl.DataFrame(joints.reshape(len(take), -1), schema=names)
        table.select(pl.Series("time", take.times.round(4)), pl.all()).write_csv(path)
    else:
        pl.DataFrame({"time": take.times.round(4), "joints": joints}).write_ndjson(path)
    return path


def taught(count):
    labels = list(GESTURES)[::-1][:count]
    return {
        f"my {label}": [perform([label], seed=seed).recording for seed in range(3)]
        for label in labels
    }


def many_taught(count, examples):
    rng, taught = np.random.default_rng(0), {}
    for number in range(count):
        (gesture,), taught[str(number)] = family(rng, 1), []
        for _ in range(examples):
            act_out(gesture, performer := Performer(rng))
            taught[str(number)].append(recorded(performer, "webxr", 30).recording)
    return taught


@contextmanager
def server(folder):
    command = [
        sys.executable,
        "-m",
        "handcue",
        "live",
        "--port",
        "0",
        "--gestures",
        folder / "none",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            yield f"ws://{process.stdout.readline().split('//')[1].strip()}ws"
        finally:
            process.kill()


async def two_handed_client(address, seconds, frames, phase):
    """(when, delay) for each event: from sending the frame that caused it to reading it."""
    from websockets.asyncio.client import connect

    sent, delays = {}, []
    async with connect(address, proxy=None, compression=None) as link:

        async def listen():
            async for text in link:
                now, event = time.perf_counter(), json.loads(text)
                delays.append((event["time"], now - sent[event["time"], event["hand"]]))

        listening = asyncio.create_task(listen())
        began = time.perf_counter() + phase / FPS
        for index in range(round(seconds * FPS)):
            await asyncio.sleep(began + index / FPS - time.perf_counter())
            for shift, hand in enumerate(("left", "right")):
                joints = frames[hand][
                    (index + round(phase * 4000) + 900 * shift) % len(frames[hand])
                ]
                head = f'{{"type":"frame","tracker":"webxr","time":{index / FPS},"hand":"{hand}"'
                sent[index / FPS, hand] = time.perf_counter()
                await link.send(f'{head},"joints":{joints}}}')
        listening.cancel()
    return delays


def server_delays(address, clients, seconds):
    joints = perform(list(GESTURES) * 3, seed=7).recording.joints.round(5)
    frames = {"right": joints, "left": joints * (-1, 1, 1)}
    frames = {hand: list(map(json.dumps, own.tolist())) for hand, own in frames.items()}

    async def together():
        return await asyncio.gather(
            *(two_handed_client(address, seconds, frames, n / clients) for n in range(clients))
        )

    return np.array([delay for delays in asyncio.run(together()) for delay in delays])
