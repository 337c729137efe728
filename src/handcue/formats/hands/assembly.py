"""A file's frames and the user's options, put together into a recording."""

from dataclasses import replace

import numpy as np

from handcue.errors import FrameError, InputError, without_absurd
from handcue.formats.hands.frames import Frames, ReadOptions, seen_rows
from handcue.formats.hands.layout import laid_out
from handcue.formats.hands.sides import Marks, frame_numbers, kept_rows, named_hands
from handcue.formats.names import parse_hand
from handcue.formats.text import warn
from handcue.hand.recording import MAX_GAP_S, Recording
from handcue.hand.skeleton import Floats, Hand, checked_hand

MAX_FPS = 2000


def to_recording(frames: Frames, options: ReadOptions, labels_are_sure: bool = False) -> Recording:
    if not len(frames.joints):
        raise InputError("the file holds no frames")
    chosen = options.hand and checked_hand(options.hand)
    frames = replace(frames, joints=without_absurd(frames.joints))
    if chosen and (lone := _lone_hand(frames)):
        # The user's word settles a lone hand, whatever its label and its shape.
        if lone != chosen:
            warn(f"the file has only a {lone} hand; it is read as the {chosen}, as asked")
        own = np.isin(np.asarray(frames.hands), (lone, ""))
        frames, labels_are_sure = replace(frames, hands=np.where(own, chosen, "other")), True
    frames, tracker = laid_out(frames, options.tracker)
    joints = frames.joints
    marks = np.asarray([""] * len(joints) if frames.hands is None else frames.hands, np.str_)
    times = _times(frames, marks, options.fps)
    sides = marks if labels_are_sure else named_hands(joints, times, marks, tracker)
    rows, hands = kept_rows(joints, times, sides, chosen)
    facing = None if frames.facing is None else without_absurd(frames.facing[rows])
    if len(rows) != len(joints) or (np.diff(rows) != 1).any():
        joints = joints[rows]
    try:
        recording = Recording(joints, times[rows], tracker, hands, facing)
    except FrameError as error:
        if frames.lines is None:
            raise
        raise InputError(f"line {frames.lines[rows[error.row]]}: {error.cause}") from None
    _check_pace(recording.frame_times)
    return recording


def _lone_hand(frames: Frames) -> Hand | None:
    if frames.hands is None or frames.joints.ndim != 3:
        return None
    stated = np.unique(np.asarray(frames.hands)[seen_rows(frames.joints)])
    return parse_hand(stated[0]) if len(stated) == 1 else None


def _times(frames: Frames, marks: Marks, fps: float | None) -> Floats:
    if fps is None and frames.times is not None:
        return frames.times
    fps = frames.fps if fps is None else fps
    if fps is None:
        raise InputError("the file has no times: give its frame rate with --fps (in Python, fps=)")
    if not 1 / MAX_GAP_S <= fps <= MAX_FPS:
        raise InputError(f"the frame rate must be from {1 / MAX_GAP_S} to {MAX_FPS}, not {fps}")
    if frames.frame_numbers is not None:
        return (frames.frame_numbers - frames.frame_numbers[0]) / fps
    return frame_numbers(frames.joints, marks) / fps


def _check_pace(times: Floats) -> None:
    """Times in another unit, or rounded to seconds, would give no events and no reason."""
    steps = np.diff(times)
    step = float(np.median(steps[steps > 0])) if steps.any() else 0.0
    if len(steps) > 1 and not 0.99 / MAX_FPS <= step <= 1.01 * MAX_GAP_S:
        raise InputError(
            f"times advance by {step:g} a frame, which cannot be seconds: "
            "put the unit in the name, as in time_ms, or give --fps"
        )
