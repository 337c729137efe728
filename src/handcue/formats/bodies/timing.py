"""Frame times of a body file, within the limits that handcue works to."""

import numpy as np

from handcue.errors import InputError
from handcue.hand.skeleton import Floats

_MIN_FPS, _MAX_FPS = 2, 2000
_MAX_HOURS = 24


def steady_times(count: int, fps: float | None) -> Floats:
    if fps is None:
        raise InputError("the file has no frame rate: give it with --fps (in Python, fps=)")
    if not _MIN_FPS <= fps <= _MAX_FPS:
        raise InputError(f"the frame rate must be from {_MIN_FPS} to {_MAX_FPS}, not {fps:g}")
    return checked_times(np.arange(count) / fps)


def checked_times(times: Floats) -> Floats:
    if not len(times):
        raise InputError("the file holds no frames")
    steps = np.diff(times.astype(np.float64))
    if (faulty := np.flatnonzero(~np.isfinite(times) | np.append(False, ~(steps > 0)))).size:
        raise InputError(f"frame {faulty[0] + 1}: its time is missing, or not after the last")
    if len(steps) and not 0.99 / _MAX_FPS <= (step := np.median(steps)) <= 1.01 / _MIN_FPS:
        raise InputError(f"times advance by {step:g} a frame, which cannot be seconds; give --fps")
    if steps.sum() > _MAX_HOURS * 3600:
        raise InputError(f"it lasts over the limit of {_MAX_HOURS} hours")
    return times.astype(np.float64)
