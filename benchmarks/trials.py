"""What the scorecard asks of a model: recordings, each with the gestures that it should find."""

from dataclasses import dataclass, replace

import numpy as np

from handcue import MediaPipe, Recording
from handcue.formats.labels.contests import everyday_label
from handcue.training.corpus import recorded

CLIP_SETS = ("nvgesture", "shrec17", "gesto", "hagrid", "oil")
TALK = ("conversation", "conversation, enlarged")
SWIPES = {
    "swipe_left": (-1, 0),
    "swipe_right": (1, 0),
    "swipe_up": (0, -1),
    "swipe_down": (0, 1),
}
# Seconds of stillness before and after, for the sets that were cut tight and for stills.
HOLDS_S = {
    **dict.fromkeys(("shrec17", "gesto", "oil"), (0.5, 0.6)),
    **dict.fromkeys(("hagrid", "photos"), (0, 1.5)),
}
PROMPT_S = (-0.2, 2.6)
LATE_S = 0.8
FPS = 30


@dataclass(frozen=True)
class Ask:
    """`label` should be announced between two times, and nothing else but what is fair."""

    label: str
    fair: tuple[str, ...] = ()
    start: float = -np.inf
    end: float = np.inf


@dataclass(frozen=True)
class Trial:
    group: str
    recording: Recording
    asks: tuple[Ask, ...] = ()


def trials_of(data, people):
    """`people` holds (source, person) for those whose recordings to use."""
    rng, scored = np.random.default_rng(0), recorded.class_labels(data)
    for name in (*CLIP_SETS, "photos"):
        examples = recorded.photos(data) if name == "photos" else recorded.clip_set(name, data)
        for e in examples:
            if (name, e.person) in people and (name == "photos" or (name, e.gesture) in scored):
                yield Trial(
                    name, held(e.recording, HOLDS_S.get(name), rng), (Ask(e.label, e.fair),)
                )
                if name == "hagrid" and e.label == "open_palm" and rng.random() < 0.3:
                    yield close_swipes(e.recording, rng)
    for stream in recorded.webcam_prompts(data):
        if ("webcam", stream.person) in people:
            prompts = [span for span in stream.spans if span.label in SWIPES]
            asks = (Ask(s.label, ("two", "three"), *np.add(s.start, PROMPT_S)) for s in prompts)
            last = max(span.start for span in prompts) + PROMPT_S[1]
            yield Trial("webcam", stream.recording.between(0, last), tuple(asks))
    for stream in recorded.conversation(data):
        if ("conversation", stream.person) in people:
            yield Trial(TALK[0], stream.recording)
            yield Trial(TALK[1], enlarged(stream.recording, 6))
    for name in ("shrec21", "shrec22"):
        for stream in getattr(recorded, name)(data):
            if (name, stream.person) in people:
                spans = (span for span in stream.spans if span.label != "POINTING")
                asks = (Ask(everyday_label(s.label), (), s.start, s.end + LATE_S) for s in spans)
                yield Trial(name, stream.recording, tuple(asks))


def held(recording, seconds, rng):
    """With its first and last pose held, trembling by 0.4% of the palm's length."""
    seen = recording.joints[np.isfinite(recording.joints).all(axis=(1, 2))]
    if not seconds or len(recording.hands) > 1:
        return recording
    tremble = 0.004 * np.linalg.norm(seen[:, 9] - seen[:, 0], axis=1).mean()
    before, after = (np.arange(round(FPS * s)) / FPS + 1 / FPS for s in seconds)
    first, last = (
        rng.normal(pose, tremble, (len(times), *pose.shape))
        for pose, times in ((seen[0], before), (seen[-1], after))
    )
    times = np.concatenate([-before[::-1], recording.times, recording.times[-1] + after])
    joints = np.concatenate([first, recording.joints, last])
    return Recording(joints, times, recording.tracker, recording.hands[0])


def enlarged(recording, zoom):
    """As a camera would see it that was aimed at where the hands mostly are, from much nearer."""
    if np.isnan(recording.joints).all():
        return recording
    joints = (recording.joints - np.nanmedian(recording.joints, axis=(0, 1)) * (1, 1, 0)) * zoom
    joints[(np.abs(joints[..., :2].mean(axis=1)) > 0.5).any(axis=1)] = np.nan
    return replace(recording, joints=joints + (0.5, 0.5, 0))


def close_swipes(still, rng):
    """Synthetic: a photographed palm fills over half the picture's height. Every three seconds it
    slides across a third to a half of the picture at 0.2 to 0.8 m/s, pauses and comes back."""
    palm = still.joints[0] - still.joints[0].mean(axis=0)
    length = rng.uniform(0.5, 0.7)
    palm *= length / np.linalg.norm(palm[12] - palm[0])
    label, picture, metres = str(rng.choice(list(SWIPES))), np.array([16 / 9, 1]), 0.189 / length
    times, shift, asks = np.arange(0, 14, 1 / 25), 0, []
    for start in np.arange(1.5, 12, 3):
        way = rng.normal(SWIPES[label], 0.1) * (picture @ np.abs(SWIPES[label]))
        way *= rng.uniform(1 / 3, 1 / 2)
        out = np.clip(np.linalg.norm(way) * metres / rng.uniform(0.2, 0.8), 0.25, 0.8)
        corners = start + np.cumsum([0, out, rng.uniform(0.2, 0.7), out * rng.uniform(0.9, 1.3)])
        shift += (1 - np.cos(np.pi * np.interp(times, corners, (0, 1, 1, 0))))[:, None] / 2 * way
        asks.append(Ask(label, (), *np.add(start, PROMPT_S)))
    joints = palm + np.pad(shift * (-1, 1), ((0, 0), (0, 1)))[:, None]
    joints += rng.normal(0, 0.002, joints.shape)
    joints = joints / picture[[0, 1, 0]] + (0.5, 0.5, 0)
    recording = Recording(joints, times, MediaPipe(1280, 720), still.hands[0])
    return Trial("close-up, synthetic", recording, tuple(asks))
