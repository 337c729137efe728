"""From a gesture's examples to its templates and thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from handcue.gestures.taught import segmentation
from handcue.gestures.taught.dtw import Templates
from handcue.gestures.taught.features import CHANGE, POSE, RATE, features_of
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import palm_axes
from handcue.hand.skeleton import TIPS

# A movement's distance is about 1 for a still hand. Its threshold grows with its examples' spread.
_BASE, _SLOPE, _HIGHEST, _LONE, _OUTLIER = 0.46, 0.6, 0.85, 0.7, 1.0
_CAMERA_SLACK, _ODD_SLACK = 0.15, 0.6
_POSE_THRESHOLD, _REST_SHARE = 0.17, 0.4
_SMALL_BURST_PENALTY, _ASTRAY_PENALTY = 0.7, 2.0
_CLEARANCE = 0.9
_ROLL = np.radians(50)
T = TypeVar("T")
_MAX_TEMPLATES = 8
_HOLD_TICKS = 8
_COMMON = 0.4  # of a threshold
_PIECE_TICKS, _PIECE_OVERLAP = 200, 40


@dataclass(frozen=True)
class Sample:
    """The gesture within one example."""

    example: int
    motion: Motion
    """The whole example."""
    ticks: slice

    def features(self) -> Motion:
        return features_of(self.motion)[self.ticks]


@dataclass(frozen=True)
class Learned:
    samples: tuple[Sample, ...]
    threshold: float
    hold: int
    """The ticks for which a pose must be held; zero for a movement."""
    returns: bool = False
    outliers: tuple[int, ...] = ()
    mistaken: Mapping[int, str] = field(default_factory=dict)
    """Examples that show another gesture, with its name."""
    common: bool = False
    """Whether the background comes so close that no threshold can keep it out."""

    def templates(self) -> list[Motion]:
        features = [sample.features() for sample in self.samples]
        return (
            [np.median(f[:, POSE], 0, keepdims=True) for f in features] if self.hold else features
        )

    @property
    def strays_sideways(self) -> bool:
        sideways, *others = np.abs(np.concatenate(self._steps())).sum(0)
        return not self.hold and bool(sideways > 0.7 * max(others))

    @property
    def is_sideways(self) -> bool:
        """Whether it ends up to one side, as a swipe does and a circle or a roll does not."""
        steps = [own[:, 0] for own in self._steps()]
        net, length = sum(own.sum() for own in steps), sum(abs(own).sum() for own in steps)
        ends = np.array(
            [palm_axes(sample.motion[sample.ticks][[0, -1]]) for sample in self.samples]
        )
        across, along, _ = np.median(np.arccos(ends.prod(1).sum(1).clip(-1, 1)), 0)
        rolls = across > max(_ROLL, 1.3 * along)
        return self.strays_sideways and bool(abs(net) > 0.5 * length and not rolls)

    def _steps(self) -> list[Motion]:
        motions = (sample.motion[sample.ticks] for sample in self.samples)
        return [np.diff(m[:, TIPS].mean(1), axis=0) + m[1:, VELOCITY] / RATE for m in motions]

    def reversed_sideways(self) -> "Learned":
        samples = (replace(s, motion=_reversed_sideways(s.motion, s.ticks)) for s in self.samples)
        return replace(self, samples=tuple(samples))


def learn(examples: Mapping[int, Motion], filmed: bool = False) -> Learned:
    numbers, motions = list(examples), list(examples.values())
    holds = list(map(segmentation.held_pose, motions))
    if sum(hold is not None for hold in holds) * 2 > len(holds):
        gesture = _pose(motions, holds)
    else:
        gesture = _movement(motions)
        # A camera's errors drift over minutes, so examples agree more than later tries will.
        threshold = min(gesture.threshold + _CAMERA_SLACK * filmed, _HIGHEST)
        gesture = replace(gesture, threshold=threshold)
    samples = tuple(replace(s, example=numbers[s.example]) for s in gesture.samples)
    return replace(gesture, samples=samples, outliers=tuple(numbers[i] for i in gesture.outliers))


def _pose(examples: Sequence[Motion], holds: list[slice | None]) -> Learned:
    samples = [Sample(i, examples[i], hold) for i, hold in enumerate(holds) if hold]
    poses = np.concatenate(Learned(tuple(samples), 0, 1).templates())
    apart = np.square(poses[:, None] - poses).sum(-1) + np.diag([np.inf] * len(poses))
    nearest = apart.min(1) if len(poses) > 1 else np.zeros(1)
    odd = nearest > max(3 * _POSE_THRESHOLD, 4 * nearest.min() * (len(poses) > 2))
    kept = [s for s, is_odd in zip(samples, odd, strict=True) if not is_odd] or samples
    threshold = _POSE_THRESHOLD + min(float(np.median(nearest)), _POSE_THRESHOLD)
    usual = {s.example for s, is_odd in zip(samples, odd, strict=True) if not is_odd}
    outliers = tuple(index for index in range(len(examples)) if index not in usual)
    # How the hand rested before it took up the pose must not count as the pose.
    rests = [features_of(s.motion[:1])[:, POSE] for s in kept if s.ticks.start > _HOLD_TICKS / 2]
    if rests:
        away = np.median(np.square(np.array(rests) - poses[~odd | odd.all()]).sum(-1).min(1))
        threshold = float(np.clip(_REST_SHARE * away, 0.5 * _POSE_THRESHOLD, threshold))
    shortest = min(sample.ticks.stop - sample.ticks.start for sample in kept)
    hold = int(np.clip(0.6 * shortest, 3, _HOLD_TICKS))
    return Learned(_spread(kept), threshold, hold, outliers=outliers)


def _movement(examples: Sequence[Motion]) -> Learned:
    """The burst that the other examples best repeat says where the gesture is in each of them."""
    runs = list(map(features_of, examples))
    cuts = list(map(segmentation.movements, examples))
    tried = _spread(range(len(runs)))
    seeds = [(index, cut) for index in tried for cut in cuts[index][:3]]
    distances, firsts = Templates([runs[index][cut.ticks] for index, cut in seeds]).scan(runs)
    lasts, best = distances.argmin(1), distances.min(1)
    owners = np.array([index for index, _ in seeds])
    others = np.arange(len(runs))[:, None] != owners
    misfit = (best.clip(max=_OUTLIER) * others).sum(0) / max(len(runs) - 1, 1)
    # The better the examples agree, the less it takes to be the odd one out.
    limits = (_ODD_SLACK + np.where(others, best, _OUTLIER).min(0)).clip(max=_OUTLIER)
    odd = others & (best > limits)

    def matched(index: int, seed: int) -> tuple[slice, segmentation.Cut]:
        last = lasts[index, seed]
        ticks = slice(int(firsts[index, last, seed]), int(last) + 1)
        return ticks, max(cuts[index], key=lambda cut: _overlap(cut.ticks, ticks))

    def doubt(index: int, seed: int) -> float:
        """A match should be the example's main burst, and not the way there or back, which is
        often the easier to repeat."""
        (ticks, own), main = matched(index, seed), cuts[index][0]
        astray = 1 - max(_shared(ticks, main.ticks), 0) / (ticks.stop - ticks.start)
        smallness = 1 - own.size / (main.size + 1e-9)
        return _SMALL_BURST_PENALTY * smallness + _ASTRAY_PENALTY * astray * main.returns

    doubts = [
        np.mean([doubt(i, s) for i in np.flatnonzero(~row).tolist()]) for s, row in enumerate(odd.T)
    ]
    seed = int(np.argmin(misfit + doubts))
    samples, outliers, returns = [], [], []
    for index, motion in enumerate(examples):
        ticks, own = matched(index, seed)
        if odd[index, seed]:
            outliers.append(index)
            own, ticks = cuts[index][0], cuts[index][0].ticks
        elif _overlap(own.ticks, ticks) > 0.6:
            ticks = own.ticks
        # Where most examples disagree, there is no telling which of them are wrong.
        if index not in outliers or np.median(best[:, seed]) > _OUTLIER or len(runs) == 2:
            samples.append(Sample(index, motion, ticks))
            returns.append(own.returns)
    kept = _spread(samples)
    threshold = _LONE
    if len(kept) > 1:
        apart = (
            Templates([s.features() for s in kept]).scan([runs[s.example] for s in kept])[0].min(1)
        )
        nearest = float(np.median((apart + np.diag([np.inf] * len(kept))).min(1)))
        threshold = _BASE + _SLOPE * nearest
    return Learned(kept, threshold, 0, any(returns), tuple(outliers))


def guarded(
    gestures: dict[str, Learned], background: Sequence[Motion], lowest_share: float
) -> dict[str, Learned]:
    """Thresholds tightened, down to a share of themselves, until `background` is clear of them."""
    step, runs = _PIECE_TICKS - _PIECE_OVERLAP, map(features_of, background)
    pieces = [run[first:][:_PIECE_TICKS] for run in runs for first in range(0, len(run), step)]
    if not pieces or not gestures:
        return gestures
    result, nearest = {}, closest(list(gestures.values()), pieces).min(1)
    for (name, gesture), distance in zip(gestures.items(), nearest.tolist(), strict=True):
        threshold = np.clip(
            _CLEARANCE * distance, lowest_share * gesture.threshold, gesture.threshold
        )
        common = gesture.common or distance < _COMMON * gesture.threshold
        result[name] = replace(gesture, threshold=float(threshold), common=common)
    return result


def closest(gestures: Sequence[Learned], runs: Sequence[Motion]) -> np.ndarray:
    """(gestures, runs): the distance of each gesture's best match in each run of features."""
    result = np.full((len(gestures), len(runs)), np.inf)
    moving = [(row, t) for row, g in enumerate(gestures) if not g.hold for t in g.templates()]
    if moving:
        templates = Templates([template for _, template in moving])
        batches = (runs[first : first + 32] for first in range(0, len(runs), 32))
        distances = np.concatenate([templates.scan(batch)[0].min(1) for batch in batches])
        np.minimum.at(result, [row for row, _ in moving], distances.T)
    for row, gesture in enumerate(gestures):
        poses = np.concatenate(gesture.templates())
        for column, run in enumerate(runs if gesture.hold else ()):
            apart = pose_distances(run, poses).min(1)
            held = np.lib.stride_tricks.sliding_window_view(apart, min(gesture.hold, len(run)))
            result[row, column] = held.max(1).min()
    return result


def pose_distances(features: Motion, poses: Motion) -> Motion:
    """(ticks, poses). A hand that is on the move is far from any pose."""
    gaps, change = features[:, None, POSE] - poses, features[:, CHANGE]
    return np.vecdot(gaps, gaps) + np.maximum(np.vecdot(change, change) - 0.8, 0)[:, None]


def _spread(items: Sequence[T]) -> tuple[T, ...]:
    picks = np.linspace(0, len(items) - 1, min(len(items), _MAX_TEMPLATES)).round().astype(int)
    return tuple(items[pick] for pick in picks)


def _shared(a: slice, b: slice) -> int:
    return int(min(a.stop, b.stop) - max(a.start, b.start))


def _overlap(a: slice, b: slice) -> float:
    return _shared(a, b) / (max(a.stop, b.stop) - min(a.start, b.start))


def _reversed_sideways(motion: Motion, ticks: slice) -> Motion:
    """The same hand from the same start, travelling and turning the other way."""
    flip, axes = np.diag(np.array([-1, 1, 1], np.float32)), palm_axes(motion)
    rotations = axes @ axes[ticks.start].T
    joints = motion[:, :VELOCITY] @ rotations @ flip @ rotations.mT @ flip
    return np.concatenate([joints, motion[:, VELOCITY:] @ flip], 1)
