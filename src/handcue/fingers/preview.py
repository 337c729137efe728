"""A moving picture of the body and its enlarged hands, beside the true hands if there are any."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from handcue.body.animation import Animation, Pose
from handcue.body.posing import track_of
from handcue.body.track import HIPS, SHOULDERS
from handcue.fingers.drawing import draw_hand
from handcue.formats.atomic import write_atomically
from handcue.formats.bodies import Body
from handcue.formats.outputs import PREVIEW_MARK
from handcue.hand.palm import axes_of, in_palm
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import HANDS, Floats

_FPS = {".gif": 10, ".mp4": 25}
_LONGEST_S = {".gif": 30, ".mp4": 600}
_CELL = 240
_ARMS = ((0, 1), (0, 2), (2, 4), (1, 3), (3, 5), (0, 6), (1, 7), (6, 7))
_BACKDROP, _INK = "#171b22", "#c9d1dc"


def write_preview(path: Path, made: Body, original: Body) -> None:
    """A GIF shows the first 30 seconds, and an MP4 the first ten minutes."""
    ending, times = path.suffix.lower(), made.times
    fps, end = _FPS[ending], min(times[-1], times[0] + _LONGEST_S[ending])
    rows = times.searchsorted(np.arange(times[0], end + 1e-9, 1 / fps) - 1e-9)
    pictures = _pictures(made, original, rows.clip(max=len(times) - 1))
    content, first = io.BytesIO(), next(pictures)
    if ending == ".gif":
        timing = {"duration": 1000 // fps, "loop": 0}
        first.save(
            content, "GIF", save_all=True, append_images=pictures, comment=PREVIEW_MARK, **timing
        )
    else:
        with av.open(content, "w", "mp4") as movie:
            movie.metadata["comment"] = PREVIEW_MARK
            stream = movie.add_stream("h264", fps, {"preset": "veryfast"})
            stream.cctx.width, stream.cctx.height = first.size
            for picture in itertools.chain([first], pictures):
                movie.mux(stream.encode(av.VideoFrame.from_image(picture)))
            movie.mux(stream.encode())
    write_atomically(path, content.getvalue())


def _body_and_hands(clip: Body, rows: np.ndarray) -> tuple[Floats, Floats]:
    track = track_of(clip, True, rows) if isinstance(clip, Animation) else clip.track()
    assert track.hands is not None
    chosen = rows if track.filmed else slice(None)
    return track.body[chosen], track.hands[chosen]


def _in_view(points: Floats, body: Floats, filmed: bool) -> Floats:
    """(T, N, 3) as pixels. The view follows the chest, so any up axis and any walk stay in it."""
    chest, across = body[:, SHOULDERS].mean(1), body[:, 0] - body[:, 1]
    trunk, points = chest - body[:, HIPS].mean(1), points - chest[:, None]
    if filmed:
        # The hips may be out of the picture, and depth is too rough to measure by.
        height, width = (np.linalg.norm(span[:, :2], axis=1) for span in (trunk, across))
        lengths = np.fmax(height, 1.4 * width)
    else:
        points, lengths = points @ axes_of(trunk, across), np.linalg.norm(trunk, axis=1)
    scale = 0.55 * _CELL / np.nanmedian(lengths)
    return points * (scale, -scale, 1) + (0.75 * _CELL, 0.55 * _CELL, 0)


def _pictures(made: Body, original: Body, rows: np.ndarray) -> Iterator[Image.Image]:
    body, hands = _body_and_hands(made, rows)
    close_ups = {"made": _close_ups(hands)}
    if np.isfinite(truth := _body_and_hands(original, rows)[1]).any():
        close_ups["true"] = _close_ups(truth)
    points, bones, filmed = body, list(_ARMS), not isinstance(made, Animation)
    if isinstance(made, Animation):
        pose = Pose(made, rows)
        points = np.stack([pose.position(joint) for joint in range(len(made.joints))], 1)
        bones = [(i, joint.parent) for i, joint in enumerate(made.joints) if joint.parent >= 0]
    skeleton, *small = (_in_view(p, body, filmed) for p in (points, hands[:, 0], hands[:, 1]))
    for frame, time in enumerate(made.times[rows]):
        picture = Image.new("RGB", (int(_CELL * (1.5 + len(close_ups))), 2 * _CELL), _BACKDROP)
        canvas = ImageDraw.Draw(picture)
        for bone in bones:
            if np.isfinite(ends := skeleton[frame, list(bone), :2]).all():
                canvas.line(ends.clip(-1e4, 1e4).ravel().tolist(), _INK, 2)
        canvas.text((8, 6), f"{time:.1f} s", _INK, font_size=14)
        for side in (0, 1):
            draw_hand(canvas, small[side][frame], 2)
        for (column, name), side in itertools.product(enumerate(close_ups), (0, 1)):
            left, top = _CELL * (1.5 + column), _CELL * side
            canvas.rectangle((left, top, left + _CELL, top + _CELL), _BACKDROP, "#2b323d")
            draw_hand(canvas, close_ups[name][frame, side] + (left, top, 0), 9)
            canvas.text((left + 8, top + 6), f"{HANDS[side]} hand, {name}", _INK, font_size=14)
        yield picture


def _close_ups(hands: Floats) -> Floats:
    """Each hand upright, from between its palm and its thumb, where a curl shows best."""
    shapes = np.stack([in_palm(hands[:, side], left=not side) for side in (0, 1)], 1)
    middle_finger = shapes[:, :, [0, 9, 10, 11, 12]]
    bones = np.diff(middle_finger, axis=2)
    lengths = np.linalg.norm(bones, axis=-1).sum(-1)
    scale = 0.76 * _CELL / np.median(lengths[np.isfinite(lengths)].tolist() or 1)
    seen = shapes @ from_rotation_vectors(np.array([0, 2.2, 0])).T * (scale, -scale, 1)
    seen[:, 0, :, 0] *= -1
    return seen + (0.5 * _CELL, 0.93 * _CELL, 0)
