"""Synthetic streams with Python's results, by which another host can prove itself."""

from dataclasses import asdict
from typing import Any

import numpy as np

from handcue.export.file import FORMAT_VERSION
from handcue.gestures.hand_stream import graph_inputs
from handcue.gestures.model import Model
from handcue.gestures.motion import clocked
from handcue.gestures.recognizer import Recognizer
from handcue.gestures.runners import TickRunner
from handcue.gestures.selection import Selection
from handcue.gestures.taught.gestures import Gestures
from handcue.graph.settings import FRAME_SHAPE
from handcue.hand.recording import Recording
from handcue.hand.skeleton import Hand
from handcue.hand.synthetic import GESTURES, perform
from handcue.hand.trackers import TRACKERS, Camera, MediaPipe, Tracker

_TICKS_SHOWN = 3
_EPOCH_S = 1.8e9


def reference(chosen: Selection, gestures: Gestures) -> dict[str, Any]:
    """Each stream needs one more of a host's duties than the one before."""
    shown = [label for label in chosen.spotted if label in GESTURES] or list(GESTURES)
    script = (
        [label for label in (chosen.wake,) if label in GESTURES]
        + np.resize(shown, 15)[::3].tolist()
        + ["ok"]
    )
    webxr, camera = TRACKERS["webxr"], MediaPipe(1280, 720, mirrored=True)
    streams = {
        "one hand": _performed(script, webxr, "right", 0),
        "a left hand at a mirrored camera": _performed(script, camera, "left", 1),
        "lost, frozen and recentred": _disturbed(_performed(script * 2, webxr, "right", 2)),
        "two hands, with facing, on an epoch clock": _together(
            _performed(script, webxr, "left", 3), _performed(script * 2, webxr, "right", 3)
        ),
    }
    options = {name: getattr(chosen, name) for name in ("sensitivity", "wake", "pointing")}
    options |= {"only": chosen.labels, "gestures": gestures}
    for name in (name for name in gestures if name in chosen.spotted):
        if TRACKERS.get((tracker := gestures[name][0].tracker).name) == tracker or isinstance(
            tracker, Camera
        ):
            streams[f"an example of {name}"] = gestures[name][0]
    return {
        "version": FORMAT_VERSION,
        "ticks": _first_ticks(streams["one hand"], chosen),
        "streams": [
            {"name": name, **replayed(recording, chosen.graph.model, controls=True, **options)}
            for name, recording in streams.items()
        ],
    }


def replayed(
    recording: Recording, model: Model, controls: bool = False, **options: Any
) -> dict[str, Any]:
    """A recording's tracker and frames, each frame's events, and those of the flush.

    With `controls`, each frame also has those of its hand and of both. The rest are as for
    `Recognizer`.
    """
    tracker, frames = recording.tracker, []
    recognizer = Recognizer(model, tracker, **options)
    for row, joints in enumerate(recording.joints):
        tracked = np.isfinite(joints[list(tracker.canonical_joints)]).all()
        faces = recording.facing is not None and np.isfinite(recording.facing[row]).all()
        frame: dict[str, Any] = {
            "joints": np.nan_to_num(joints).tolist() if tracked else None,
            "time": float(recording.times[row]),
            "hand": str(recording.hand[row]),
            "facing": np.asarray(recording.facing)[row].tolist() if faces else None,
        }
        frame["events"] = list(map(asdict, recognizer.update(**frame)))
        for key, hand in (("controls", frame["hand"]), ("both", "both")) * controls:
            frame[key] = (read := recognizer.controls(hand)) and asdict(read)
        frames.append(frame)
    named = {"name": tracker.name, **asdict(tracker)} if isinstance(tracker, Camera) else None
    flushed = list(map(asdict, recognizer.flush()))
    return {"tracker": named or tracker.name, "frames": frames, "flush": flushed}


def _first_ticks(recording: Recording, chosen: Selection) -> list[dict[str, Any]]:
    constants = graph_inputs(chosen, recording.tracker, "right")
    runner, ticks = TickRunner(chosen.graph, constants), []
    run = clocked(recording, "right", chosen.graph.model.info.rate, may_jump=True)[0]
    for first in range(0, 2 * _TICKS_SHOWN, 2):
        frames, weights = run.frames[first : first + 2], run.weights[first : first + 2]
        tensors = {
            "frames": np.reshape(frames, (1, 2, *FRAME_SHAPE)),
            "weights": np.reshape(weights, (1, 1, 2)),
            **constants,
            "motion": np.array(runner.run(frames, weights)[0]),
            "readings": runner.readings,
            "gestures": runner.gestures,
        }
        ticks.append({name: tensor.tolist() for name, tensor in tensors.items()})
    return ticks


def _performed(script: list[str], tracker: Tracker, hand: Hand, seed: int) -> Recording:
    take = perform(script, tracker, seed=seed, fps=29 + seed).recording
    joints = take.joints.copy()
    if hand == "left":
        joints[..., 0] = isinstance(tracker, Camera) - joints[..., 0]
    return Recording(joints.round(5), take.times, tracker, hand)


def _disturbed(take: Recording) -> Recording:
    joints, times = take.joints.copy(), take.times
    for start_s, seconds in ((1, 0.2), (3, 0.7), (6, 2)):
        joints[(times > start_s) & (times < start_s + seconds)] = np.nan
    frozen = (times > 10) & (times < 11.2)
    joints[frozen] = joints[frozen.argmax()]
    joints[times > 14] += 1
    return Recording(joints, times, take.tracker).between(0, times[-1] - 0.8)  # in a gesture


def _together(*takes: Recording) -> Recording:
    """The first hand's frames stop early, with no word that it is lost."""
    takes = (takes[0].between(0, takes[0].duration - 1), *takes[1:])
    joints, times, hands = (
        np.concatenate([getattr(take, part) for take in takes])
        for part in ("joints", "times", "hand")
    )
    order = times.argsort(kind="stable")
    facing = np.tile((0.2, -0.3, -0.9), (len(order), 1))
    return Recording(joints[order], times[order] + _EPOCH_S, takes[0].tracker, hands[order], facing)
