"""Adding fingers to a clip, and filling the gaps in those it has."""

from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from handcue.body import posing
from handcue.body.animation import ALL, Animation
from handcue.body.rig import Rig
from handcue.body.track import BodyTrack
from handcue.errors import InputError
from handcue.fingers.curves import CAPTURED_GAPS, FILMED_GAPS, bridged, closed, waits
from handcue.fingers.features import ANGLES, BodyFeatures, angles_in
from handcue.fingers.guess import guess_hands
from handcue.fingers.model import FingerModel, load_finger_model
from handcue.formats.bodies import Body
from handcue.formats.bodies.landmarks import Landmarks
from handcue.formats.text import warn
from handcue.hand.angles import HIGHEST, LOWEST
from handcue.hand.rotation import from_rotation_vectors, rotation_vectors
from handcue.hand.skeleton import HANDS, Floats

_MAX_BODY_GAP_S = 0.5
_HAS_FINGERS = "its fingers already move: give --replace to lose them, or use `fingers fill`"


def add[B: Body](
    body: B,
    model: str | Path | FingerModel = "default",
    *,
    wrists: bool = False,
    replace: bool = False,
    roll: float = 0,
    images: Floats | None = None,
) -> B:
    """A copy with fingers, made from the arms' motion alone.

    `wrists` also animates a rig's wrists. `replace` allows losing fingers that move or grip.
    `roll` turns added hands about the forearm, in degrees from palm down towards palm ahead.
    """
    model = load_finger_model(model)
    if isinstance(body, Landmarks):
        features = BodyFeatures(body.track())
        if not replace and _has_hands(features.track).any():
            raise InputError(_HAS_FINGERS)
        joints = features.joints(guess_hands(features, model, images=images))
        joints[~_in_sight(features)] = np.nan
        return cast(B, body.with_hands(joints, np.ones(joints.shape[:2], bool)))
    assert isinstance(body, Animation)
    if not replace and any(posing.moves(body, arm.finger_joints) for arm in Rig(body).arms):
        raise InputError(_HAS_FINGERS)
    kept = [False, False] if replace else posing.held_grips(body)
    if all(kept):
        raise InputError("both hands hold a grip: give --replace to lose them")
    if any(kept):
        warn(f"the {HANDS[kept.index(True)]} hand holds a grip, which is kept; --replace loses it")
    rig = Rig(posing.with_all_fingers(body, roll))
    track = posing.track_of(rig.animation)
    if wrists and track.palms is not None:
        track.palms[:] = np.nan
    features = BodyFeatures(track)
    hands, rotations = guess_hands(features, model, images=images), dict[int, Floats]()
    for side, arm in enumerate(rig.arms):
        if not kept[side]:
            rotations |= posing.finger_rotations(rig, arm, angles_in(hands[:, side]))
        if wrists:
            rotations[arm.wrist] = posing.wrist_rotations(rig, arm, features.palms(hands)[:, side])
    return cast(B, rig.animation.with_rotations(rotations, ALL))


def fill[B: Body](
    body: B, model: str | Path | FingerModel = "default", images: Floats | None = None
) -> B:
    """A copy in which the hands that were seen are unchanged, and the rest join on to them."""
    model = load_finger_model(model)
    if isinstance(body, Landmarks):
        features = BodyFeatures(body.track())
        missing = ~_has_hands(features.track) & _in_sight(features)
        joints = filled_joints(features, features.track.hands, guess_hands(features, model, images))
        return cast(B, body.with_hands(joints, missing))
    assert isinstance(body, Animation)
    animation = posing.with_all_fingers(body)
    rig, features = Rig(animation), BodyFeatures(posing.track_of(animation, hands=True))
    seen, hands = features.hands(), guess_hands(features, model, images)
    angles = filled_angles(features, seen, hands)
    for side, arm in enumerate(rig.arms):
        known = np.isfinite(seen[:, side, 0])
        kept, gaps = np.flatnonzero(known), np.flatnonzero(~known)
        rotations = posing.finger_rotations(rig, arm, angles[:, side]) if len(gaps) else {}
        for joint, guessed in rotations.items():
            # Angles leave out twists, so what they miss at a gap's ends is carried across.
            missed = np.zeros((len(known), 3))
            if len(kept):
                missed[kept] = rotation_vectors(guessed[kept].mT @ animation.rotations(joint, kept))
            rotations[joint] = np.matmul(
                guessed[gaps], from_rotation_vectors(bridged(missed, known, animation.times)[gaps])
            )
        animation = animation.with_rotations(rotations, gaps)
    return cast(B, animation)


def filled_joints(features: BodyFeatures, seen: Floats | None, hands: Floats) -> Floats:
    """A filmed figure's joints, (T, 2, 21, 3), without gaps."""
    assert seen is not None
    joints, times = features.joints(hands), features.track.times
    for side, anchors in enumerate(features.anchors().swapaxes(0, 1)):
        own, guess = (np.reshape(j[:, side] - anchors, (len(times), -1)) for j in (seen, joints))
        whole = closed(own, guess, times, FILMED_GAPS)
        joints[:, side] = whole.reshape(len(times), -1, 3) + anchors
    return joints


def filled_angles(features: BodyFeatures, seen: Floats, hands: Floats) -> Floats:
    """A rig's finger angles, (T, 2, 5, 4), without gaps."""
    sides = []
    for own, guess in zip(
        *(both[..., ANGLES].swapaxes(0, 1) for both in (seen, hands)), strict=True
    ):
        known = np.isfinite(own[:, 0])
        # The model knows how hands move better than how this performer holds them.
        habit = np.median((own - guess)[known], 0) if known.any() else 0
        sides.append(closed(own, guess + habit, features.track.times, CAPTURED_GAPS))
    return np.stack(sides, 1).reshape(-1, 2, *LOWEST.shape).clip(LOWEST, HIGHEST)


def _has_hands(track: BodyTrack) -> NDArray[np.bool_]:
    assert track.hands is not None
    return np.isfinite(track.hands[:, :, 0, 0])


def _in_sight(features: BodyFeatures) -> NDArray[np.bool_]:
    """No hand is made up for an arm that has left the picture."""
    unseen_s = [waits(own, features.track.times).min(0) for own in features.present.T]
    return np.stack(unseen_s, 1) <= _MAX_BODY_GAP_S


def hands_seen(body: Body) -> NDArray[np.bool_]:
    """(T, 2): the frames that have each hand's fingers."""
    if isinstance(body, Landmarks):
        return _has_hands(body.track())
    return np.stack([posing.tracked(body, arm) for arm in Rig(body).arms], 1)
