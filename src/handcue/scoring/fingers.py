"""How far made hands are from true ones, beside the median pose and the nearest neighbour."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from handcue.fingers.curves import averaged, bridged
from handcue.fingers.editing import filled_angles, filled_joints
from handcue.fingers.features import ANGLES, POINTS, BodyFeatures
from handcue.fingers.guess import guess_hands
from handcue.fingers.model import FingerModel
from handcue.formats.bodies.collection import MocapClip
from handcue.formats.bodies.windows import Windows
from handcue.hand.palm import in_palm
from handcue.hand.skeleton import Floats

Figures = dict[str, float]
_SHOULDERS_MM = 300
_CONTEXT_S = np.array([-0.5, -0.25, 0, 0.25, 0.5])
_MAX_NEIGHBOURS = 20_000
_GAP_S = 0.3, 2.0


def compare(
    kept: Sequence[MocapClip],
    held: Sequence[MocapClip],
    models: dict[str, FingerModel],
    images: Callable[[MocapClip], Floats] | None = None,
) -> dict[str, dict[str, Figures]]:
    """For filmed takes together, and for each person's rig: every method's figures on the held
    takes. The baselines learn from the kept takes of the same kind."""
    results = {}
    for group in dict.fromkeys(map(_group, held)):
        tests = [clip for clip in held if _group(clip) == group]
        known = [clip for clip in kept if _group(clip) == group]
        known = known or [clip for clip in kept if clip.track.filmed == tests[0].track.filmed]
        all_features, examples = (
            [BodyFeatures(clip.track) for clip in clips] for clips in (tests, known or tests)
        )
        truth = _joined([_measures(features, features.hands()) for features in all_features])
        pool = _joined([_measures(features, features.hands()) for features in examples])
        median = {key: np.nanmedian(values, 0, keepdims=True) for key, values in pool.items()}
        scale = _errors(median, truth)
        made = {"nearest neighbour": _nearest(examples, all_features)} if known else {}
        for name, model in models.items():
            crops = [images(clip) if images and model.info.images else None for clip in tests]
            made[name] = [
                guess_hands(v, model, images=c) for v, c in zip(all_features, crops, strict=True)
            ]
        results[group] = {"median": _figures(scale, scale) | {"movement": 0.0}}
        for name, hands in made.items():
            errors = _errors(_joined(list(map(_measures, all_features, hands, strict=True))), truth)
            results[group][name] = _figures(errors, scale) | _liveliness(all_features, hands)
            if name in models:
                results[group][name] |= _fill_ratios(all_features, hands)
    return results


def compare_windows(
    kept: Windows, held: Windows, models: dict[str, FingerModel]
) -> dict[str, Figures]:
    """Mean absolute error of the 6D rotations. Millimetres would need the authors' skeleton."""
    median = np.median(kept.hands[:: len(kept.hands) // 500 + 1], (0, 1))
    errors = {"median": np.mean([np.abs(window - median).mean() for window in held.hands])}
    for name, model in models.items():
        windows = held if model.info.images else replace(held, images=None)
        made = (model.run(windows.inputs(row))[:, 0] for row in range(len(held.hands)))
        errors[name] = np.mean(
            [np.abs(a - b).mean() for a, b in zip(made, held.hands, strict=True)]
        )
    return {
        name: {"l1": float(error), "l1_ratio": float(error / errors["median"])}
        for name, error in errors.items()
    }


def _group(clip: MocapClip) -> str:
    return "filmed" if clip.track.filmed else clip.person


def _measures(features: BodyFeatures, hands: Floats) -> dict[str, Floats]:
    """What is compared, each (T, 2, parts, axes)."""
    if not features.track.filmed:
        return {"angle_degrees": np.degrees(hands[..., ANGLES, None])}
    body, joints = features.track.body, features.joints(hands)
    width = np.nanmedian(np.linalg.norm((body[:, 0] - body[:, 1])[:, :2], axis=-1))
    joints = (joints - joints[:, :, :1]) * (_SHOULDERS_MM / width)
    shapes = np.stack([in_palm(joints[:, side], left=not side) for side in (0, 1)], 1)
    return {"wrist_mm": joints[:, :, 1:], "palm_mm": shapes[:, :, 1:]}


def _joined(parts: list[dict[str, Floats]]) -> dict[str, Floats]:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _errors(made: dict[str, Floats], truth: dict[str, Floats]) -> Figures:
    return {
        key: float(np.nanmean(np.linalg.norm(made[key] - truth[key], axis=-1))) for key in truth
    }


def _figures(errors: Figures, median: Figures) -> Figures:
    return errors | {
        f"{key.split('_')[0]}_ratio": errors[key] / max(median[key], 1e-9) for key in errors
    }


def _liveliness(all_features: list[BodyFeatures], made: list[Floats]) -> Figures:
    """How far fingers stray from a take's mean pose, and how fast they move, over the truth's."""
    totals = np.zeros((2, 2))
    for features, hands in zip(all_features, made, strict=True):
        truth = features.hands()
        for column, own in enumerate((np.where(np.isnan(truth), np.nan, hands), truth)):
            *_, values = _measures(features, own).values()
            mean = np.nansum(values, 0) / np.isfinite(values).sum(0).clip(1)
            changes = values - mean, np.diff(values, axis=0)
            totals[:, column] += [np.nansum(np.linalg.norm(c, axis=-1)) for c in changes]
    return dict(
        zip(("movement", "speed"), (totals[:, 0] / totals[:, 1].clip(1e-9)).tolist(), strict=True)
    )


def _nearest(examples: list[BodyFeatures], all_features: list[BodyFeatures]) -> list[Floats]:
    """For each frame and side, the true hand that went with the most alike second of body."""

    def keys(features: BodyFeatures) -> Floats:
        times, points = features.track.times, features.body_inputs()[..., POINTS]
        return np.concatenate([averaged(points, times, times + s, 0.1) for s in _CONTEXT_S], -1)

    known = np.concatenate(list(map(keys, examples)))
    hands = np.concatenate([v.hands() for v in examples])
    made = [np.zeros_like(features.hands()) for features in all_features]
    for side in (0, 1):
        rows = np.flatnonzero(np.isfinite(hands[:, side, 0]))
        rows = rows[:: len(rows) // _MAX_NEIGHBOURS + 1]
        pool = known[rows, side]
        for features, own in zip(all_features, made if len(rows) else [], strict=False):
            parts = np.array_split(keys(features)[:, side], len(own) // 500 + 1)
            best = [(np.vecdot(pool, pool) - 2 * part @ pool.T).argmin(1) for part in parts]
            own[:, side] = hands[rows[np.concatenate(best)], side]
    return made


def _fill_ratios(all_features: list[BodyFeatures], made: list[Floats]) -> Figures:
    """The error in gaps cut from seen hands, over that of straight lines between their ends. On
    film `fill` is about the wrist, and `fill_in_image` includes where the hand is."""
    rng, totals = np.random.default_rng(0), dict[str, Floats]()
    for features, hands in list(zip(all_features, made, strict=True)) * 3:
        times, truth = features.track.times, features.hands()
        known = np.isfinite(truth[..., 0])
        cut = np.stack([_gaps_in(own, times, rng) for own in known.T], 1)
        if features.track.filmed:
            true = features.joints(truth)
            filled = filled_joints(features, np.where(cut[..., None, None], np.nan, true), hands)
            pairs = {
                "fill": (true - true[:, :, :1], filled - filled[:, :, :1]),
                "fill_in_image": (true, filled),
            }
        else:
            filled = filled_angles(features, np.where(cut[..., None], np.nan, truth), hands)
            pairs = {"fill": (truth[..., ANGLES, None], filled.reshape(len(times), 2, -1, 1))}
        for key, (true, filled) in pairs.items():
            lines = np.stack([bridged(true[:, s], (known & ~cut)[:, s], times) for s in (0, 1)], 1)
            errors = [np.linalg.norm(guess - true, axis=-1)[cut].sum() for guess in (filled, lines)]
            totals[key] = totals.get(key, 0) + np.array(errors)
    return {key: float(ours / lines) for key, (ours, lines) in totals.items() if lines}


def _gaps_in(
    known: NDArray[np.bool_], times: Floats, rng: np.random.Generator
) -> NDArray[np.bool_]:
    cut, start = np.zeros(len(times), bool), times[0] + rng.uniform(0.2, 1)
    while (end := start + rng.uniform(*_GAP_S)) < times[-1]:
        first, stop = times.searchsorted([start, end])
        cut[first:stop] = known[first - 1 : stop + 1].all()
        start = end + rng.uniform(0.5, 2)
    return cut
