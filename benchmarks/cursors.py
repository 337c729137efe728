"""Real hand shapes on synthetic paths, and the One Euro filter, for controls.py."""

import numpy as np

from handcue import Recording
from handcue.hand.trackers import to_canonical

FPS = 30
PALM_M = 0.088
TREMBLE = 0.004  # of the palm's length


def _palm(joints):
    return np.linalg.norm(joints[..., 9, :] - joints[..., 0, :], axis=-1)


def _carried(still, metres, rng):
    """A camera's first frame, shrunk to fit and moved along a path to the user's right and up."""
    pose = to_canonical(still.joints[0].astype(float), still.tracker)
    pose = (pose - pose.mean(0)) * (0.1 / _palm(pose))
    joints = pose + np.pad(metres, ((0, 0), (0, 1)))[:, None] * (0.1 / PALM_M)
    joints = rng.normal(joints, TREMBLE * 0.1) / still.tracker.axis_scale + (0.5, 0.5, 0)
    return Recording(joints, np.arange(len(joints)) / FPS, still.tracker, still.hands[0])


def swaying(still, hertz):
    path = 0.08 * np.sin(2 * np.pi * hertz * np.arange(6 * FPS) / FPS)
    return _carried(still, np.c_[path, 0 * path], np.random.default_rng(0)), path


def moved_like_a_cursor(still, rng, moves=6):
    """From target to target, each in 0.25 to 0.6 s with a pause after it."""
    path = [np.zeros((FPS // 2, 2))]
    for _ in range(moves):
        here, there = path[-1][-1], rng.uniform((-0.25, -0.15), (0.25, 0.15))
        done = np.linspace(0, 1, round(FPS * rng.uniform(0.25, 0.6)))[:, None]
        path.append(here + (there - here) * done**3 * (10 - 15 * done + 6 * done**2))
        path.append(np.tile(there, (round(FPS * rng.uniform(0.3, 1)), 1)))
    return _carried(still, np.concatenate(path), rng), moves


def dragged(pinch, rng, seconds=10):
    """The narrowest frame is held and carried about, and then the pinch goes on as recorded."""
    pinch = pinch.select(pinch.joints.any(axis=(1, 2)))
    tips = to_canonical(pinch.joints, pinch.tracker)[:, (4, 8)]
    at = np.linalg.norm(tips[:, 0] - tips[:, 1], axis=1).argmin() + 1
    added = np.arange(1, seconds * FPS + 1) / FPS
    path = np.sin(2 * np.pi * added[:, None] * (0.4, 0.3, 0.1)) * (0.15, 0.1, 0.05)
    carried = rng.normal(pinch.joints[at - 1] + path[:, None], 0.001)
    joints = np.concatenate([pinch.joints[:at], carried, pinch.joints[at:]])
    times = np.r_[pinch.times[:at], pinch.times[at - 1] + added, pinch.times[at:] + seconds]
    return Recording(joints, times, pinch.tracker), pinch.times[at - 1]


def palm_then(still, swipe, seconds=1.2):
    """A photographed palm is held where the swipe begins, and turns into it in 0.3 s."""
    first = to_canonical(swipe.joints[np.isfinite(swipe.joints).all((1, 2))][0], swipe.tracker)
    palm = to_canonical(still.joints[0].astype(float), still.tracker)
    palm = palm * (1 if still.hands[0] == swipe.hands[0] else -1, 1, 1)
    palm = (palm - palm[0]) * (
        np.nanmax(_palm(swipe.joints * swipe.tracker.axis_scale)) / _palm(palm)
    )
    before = np.arange(-seconds - 0.3, 0, 1 / FPS)
    share = np.clip(1 + before / 0.3, 0, 1)[:, None, None]
    lead = (palm + first[0]) * (1 - share) + first * share
    lead = np.random.default_rng(0).normal(lead, TREMBLE * _palm(palm)) / swipe.tracker.axis_scale
    times = np.r_[before + swipe.times[0] - 1e-3, swipe.times]
    return Recording(np.concatenate([lead, swipe.joints]), times, swipe.tracker, swipe.hands[0])


def one_euro(path, times, least_hertz=1.0, beta=0.007):
    """Casiez et al. 2012, with the settings of their demonstration, for pixels."""
    smoothed, speed = [path[0]], 0
    for point, seconds in zip(path[1:], np.diff(times), strict=True):
        speed += ((point - smoothed[-1]) / seconds - speed) / (1 + 1 / (2 * np.pi * seconds))
        hertz = least_hertz + beta * np.abs(speed)
        share = 1 / (1 + 1 / (2 * np.pi * hertz * seconds))
        smoothed.append(smoothed[-1] + share * (point - smoothed[-1]))
    return np.array(smoothed)
