"""Other hands, viewpoints and trackers, imitated on a batch of motion."""

from dataclasses import dataclass

import numpy as np

from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import palm_centre, palm_vectors
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import BONES, JOINT_COUNT, TIPS, Floats
from handcue.training.batches import RATE, Streams


@dataclass(frozen=True)
class Augmentation:
    view_degrees: tuple[float, float, float] = (10, 16, 8)
    """The spread of the whole scene's turn about x, y and z."""
    wrist_degrees: float = 8
    bend: float = 0.12
    """The spread, in radians, of a steady error in each bone's direction."""
    webcam_share: float = 0.0
    """The share of streams that get a single camera's poor depth."""
    jitter_bank: Motion | None = None
    """Ticks of a real tracker's jitter. Without it, a network takes jitter as a sign of the one
    noisy source, and so of no gesture."""
    glitch_share: float = 0.0
    """The share of streams whose tracker misplaces whole fingers now and then."""
    walking_share: float = 0.0
    """The share of streams in which the user walks, of those not near a camera."""


def _bone_matrices() -> tuple[Floats, Floats]:
    to_bones = np.zeros((len(BONES), JOINT_COUNT))
    to_joints = np.zeros((JOINT_COUNT, len(BONES)))
    for bone, (base, tip) in enumerate(BONES):
        to_bones[bone, [base, tip]] = -1, 1
        to_joints[tip] = to_joints[base]
        to_joints[tip, bone] = 1
    return to_bones, to_joints - palm_centre(to_joints)


_DEPTH_SHARES = (0.8, 0.12, 0.08)  # cameras whose depth is as usual, absent and inside out
_TO_BONES, _TO_JOINTS = _bone_matrices()
_ALONG, _ACROSS = palm_vectors(np.eye(JOINT_COUNT))
_BONE_TO_PALM = np.array([0.4, 0.4, 0.35, 0.25, *(0.3, 0.5, 0.3, 0.22) * 4])[:, None]


def augment(batch: Streams, settings: Augmentation, rng: np.random.Generator) -> Motion:
    motion, near = batch.motion, batch.nearness[:, 0, 0] > 0
    count, ticks = motion.shape[:2]
    # With time last, each change is one small matrix product for a whole stream.
    pose = np.ascontiguousarray(motion[:, :, :VELOCITY].transpose(0, 2, 3, 1))
    pose = _reshape_hands(count, settings.bend, rng) @ pose.reshape(count, JOINT_COUNT, -1)
    view = from_rotation_vectors(np.radians(rng.normal(0, settings.view_degrees, (count, 3))))
    wrist = from_rotation_vectors(np.radians(rng.normal(0, settings.wrist_degrees, (count, 3))))
    pose = (view @ wrist).astype(np.float32)[:, None] @ pose.reshape(count, JOINT_COUNT, 3, ticks)
    reach = np.exp(rng.normal(0, 0.2, (count, 1, 1)) + rng.normal(0, 0.12, (count, 1, 3)))
    reach[near] *= rng.uniform(0.65, 1, (near.sum(), 1, 1))  # to stay in the picture
    velocity = (view * reach) @ motion[:, :, VELOCITY].transpose(0, 2, 1)

    jitter = np.repeat(rng.uniform(0, 1, (count, 1, 1)) ** 2 * 0.0015, 3, axis=1)
    webcam = np.flatnonzero(rng.random(count) < settings.webcam_share)
    jitter[webcam] *= np.array([[1.5], [1.5], [3.0]])
    # A camera's depth is flattened and tilted, so only the image plane can be relied on.
    depth = rng.normal((0, 0, 0.85), (0.25, 0.2, 0.22), (len(webcam), 3))
    kinds = rng.choice((1, 0, -1), (len(webcam), 1), p=_DEPTH_SHARES)
    depth *= np.where(batch.needs_depth[webcam, None], 1, kinds)
    pose[webcam, :, 2] = np.einsum("sa,sjat->sjt", depth.clip(max=1.3), pose[webcam])
    # Apps and data sets often misstate the picture's shape.
    pose[webcam, :, 1] *= np.exp(rng.normal(0, 0.08, (len(webcam), 1, 1))).astype(np.float32)
    velocity[webcam, 2] *= rng.uniform(0.3, 1.2, (len(webcam), 1))
    # A camera's idea of the hand's size wanders, and so does the depth that comes from it.
    wander = _drift(count, ticks, rng, 0.1, 0.9)[webcam]
    pose[webcam] *= np.exp(0.04 * wander[:, None, :1]).astype(np.float32)
    velocity[webcam, 2] += 0.08 * wander[:, 1]
    for row in np.flatnonzero(rng.random(count) < settings.glitch_share):
        pose[row, 1:] += _glitches(motion[row], rng)
    noise = rng.random(pose.shape, np.float32) - np.float32(0.5)
    pose += noise * (3.5 * jitter[:, None]).astype(np.float32)
    velocity += np.diff(rng.normal(0, 1, (count, 3, ticks + 1))) * jitter * RATE
    velocity += 0.015 * _drift(count, ticks, rng, 0.03, 0.25)  # of an arm, or a worn sensor
    for row in np.flatnonzero((rng.random(count) < settings.walking_share) & ~near):
        velocity[row] += _walk(ticks, rng)

    changed = np.empty_like(motion)
    changed[:, :, :VELOCITY] = pose.transpose(0, 3, 1, 2)
    changed[:, :, VELOCITY] = velocity.transpose(0, 2, 1)
    if (bank := settings.jitter_bank) is not None:
        for row in np.union1d(webcam, np.flatnonzero(rng.random(count) < 0.15)):
            first = rng.integers(len(bank) - ticks)
            changed[row] += rng.uniform(0.2, 1.3) * bank[first : first + ticks]
    flat = webcam[~depth.any(axis=1)]
    changed[flat, :, :VELOCITY, 2] = 0
    changed[np.roll(batch.absent, 1, axis=1) | (batch.age == 0), VELOCITY] = (
        0  # it has just appeared
    )
    changed[batch.absent] = 0
    return changed


def _reshape_hands(count: int, bend: float, rng: np.random.Generator) -> Motion:
    """Matrices over the joints that change each bone's length and lean."""
    lengths = 1 + rng.normal(0, 0.07, (count, len(BONES), 1)) + rng.normal(0, 0.04, (count, 1, 1))
    leans = rng.normal(0, bend, (2, count, len(BONES), 1)) * _BONE_TO_PALM
    bones = lengths * _TO_BONES + leans[0] * _ALONG - leans[1] * _ACROSS
    # Trackers put the wrist in different places.
    bones[:, ::4] += rng.normal(0, 0.08, (count, 1, 1)) * _ALONG
    return (_TO_JOINTS @ bones).astype(np.float32)


def _glitches(motion: Motion, rng: np.random.Generator) -> Motion:
    """Errors, (20, 3, ticks), in the joints of one finger or more. Movement brings them on."""
    ticks, hold = len(motion), rng.integers(2, 5)
    speed = np.abs(np.diff(motion[:, TIPS], axis=0, prepend=motion[:1, TIPS])).mean((1, 2)) * RATE
    speed += np.abs(motion[:, VELOCITY]).mean(1)
    wrong = rng.random((5, 1, ticks // hold + 1)).repeat(hold, -1)[..., :ticks] < 0.05 + 2 * speed
    errors = rng.normal(0, rng.uniform(0.004, 0.02), (5, 3, ticks // hold + 1)).repeat(hold, -1)
    along_finger = np.array([0.1, 0.45, 0.75, 1])[:, None, None]
    return (
        ((errors[..., :ticks] * wrong)[:, None] * along_finger)
        .reshape(20, 3, ticks)
        .astype(np.float32)
    )


def _walk(ticks: int, rng: np.random.Generator) -> Floats:
    """The velocity, (3, ticks), of someone who sets off and stops, bobbing at each step."""
    times = np.arange(ticks) / RATE
    start = rng.uniform(-6, 5)
    ramps = np.minimum(times - start, start + rng.uniform(3, 14) - times) / rng.uniform(0.5, 1.2)
    steps = 2 * np.pi * (times * rng.uniform(1.5, 2.1) + rng.random())
    sway, bob, surge = rng.uniform(0, (0.12, 0.25, 0.15))
    # Where the heading is only inferred, ahead may seem to be any way.
    heading = rng.normal(0, rng.choice((0.4, 1.2))) + rng.normal(0, 0.15) * (times - times.mean())
    ahead = 1 + surge * np.cos(steps)
    way = ahead * np.sin(heading) + sway * np.sin(steps / 2), bob * np.sin(steps)
    return np.stack([*way, -ahead * np.cos(heading)]) * ramps.clip(0, 1) * rng.uniform(0.3, 1.5)


def _drift(
    count: int, ticks: int, rng: np.random.Generator, slowest: float, fastest: float
) -> Floats:
    """Three waves of about unit size for each stream, at some radians a tick."""
    phases = rng.uniform(slowest, fastest, (count, 3, 1)) * np.arange(ticks)
    phases += rng.uniform(0, 2 * np.pi, (count, 3, 1))
    return np.sin(phases) * rng.exponential(1, (count, 1, 1))
