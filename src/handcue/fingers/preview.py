"""A moving picture of the body and its enlarged hands, beside the true hands if there are any."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw

from handcue.body.animation import Animation, Pose
from handcue.body.figure import Figure
from handcue.body.posing import figure_of
from handcue.fingers.drawing import draw_hand
from handcue.formats.atomic import write_atomically
from handcue.formats.bodies import Body
from handcue.hand.angles import axes_of, in_palm, unit
from handcue.hand.rotation import turn
from handcue.hand.skeleton import HANDS, Floats

_FPS = {".gif": 10, ".mp4": 25}
_LONGEST_S = {".gif": 30, ".mp4": 600}
_CELL = 240
_ARMS = ((0, 1), (0, 2), (2, 4), (1, 3), (3, 5), (0, 6), (1, 7), (6, 7))
_BACKDROP, _INK = "#171b22", "#c9d1dc"


def write_preview(path: Path, made: Body, original: Body) -> None:
    """A GIF shows the first 30 seconds, and an MP4 the first ten minutes."""
    ending, times = path.suffix.lower(), made.times
    ticks = np.arange(
        times[0], min(times[-1], times[0] + _LONGEST_S[ending]) + 1e-9, 1 / _FPS[ending]
    )
    pictures = _pictures(made, original, times.searchsorted(ticks - 1e-9).clip(max=len(times) - 1))
    content = io.BytesIO()
    first = next(pictures)
    if ending == ".gif":
        first.save(
            content,
            "GIF",
            save_all=True,
            append_images=pictures,
            duration=1000 // _FPS[ending],
            loop=0,
        )
    else:
        with av.open(content, "w", "mp4") as movie:
            stream = movie.add_stream("h264", _FPS[ending], {"preset": "veryfast"})
            stream.width, stream.height = first.size
            for picture in itertools.chain([first], pictures):
                movie.mux(stream.encode(av.VideoFrame.from_image(picture)))
            movie.mux(stream.encode())
    write_atomically(path, content.getvalue())


def _hands(body: Body, rows: np.ndarray) -> tuple[Figure, Floats]:
    figure = figure_of(body, True, rows) if isinstance(body, Animation) else body.figure()
    assert figure.hands is not None
    return figure, figure.hands if isinstance(body, Animation) else figure.hands[rows]


def _pictures(made: Body, original: Body, rows: np.ndarray) -> Iterator[Image.Image]:
    (figure, hands), (_, truth) = _hands(made, rows), _hands(original, rows)
    columns = {"made": hands} | ({"true": truth} if np.isfinite(truth).any() else {})
    body = figure.body[rows] if figure.filmed else figure.body
    axes: Floats
    origin, axes = body[:, :2].mean(1, keepdims=True), np.broadcast_to(np.eye(3), (len(rows), 3, 3))
    points, bones = body, list(_ARMS)
    if isinstance(made, Animation):
        # The camera follows the chest, so that any up axis and any walk stay in view.
        axes = axes_of(unit(origin[:, 0] - body[:, 6]), body[:, 0] - body[:, 1])
        pose, joints = Pose(made, rows), range(len(made.joints))
        points = np.stack([pose.position(joint) for joint in joints], 1)
        bones = [(i, joint.parent) for i, joint in enumerate(made.joints) if joint.parent >= 0]
    scale = (
        0.55
        * _CELL
        / np.nanmedian(
            np.linalg.norm((origin[:, 0] - body[:, 6:].mean(1))[:, : 3 - figure.filmed], axis=1)
        )
    )
    scale = (
        scale
        if np.isfinite(scale)
        else 0.4 * _CELL / np.nanmedian(np.abs(body[:, 0, 0] - body[:, 1, 0]))
    )

    def placed(values: Floats, frame: int) -> Floats:
        return (values - origin[frame]) @ axes[frame] * (scale, -scale, 1) + (
            0.75 * _CELL,
            0.55 * _CELL,
            0,
        )

    close_ups = {name: _close_ups(own) for name, own in columns.items()}
    for frame, time in enumerate(made.times[rows]):
        picture = Image.new("RGB", (int(_CELL * (1.5 + len(columns))), 2 * _CELL), _BACKDROP)
        canvas, pixels = ImageDraw.Draw(picture), placed(points[frame], frame)
        for bone in bones:
            if np.isfinite(ends := pixels[list(bone), :2]).all():
                canvas.line(ends.clip(-1e4, 1e4).ravel().tolist(), _INK, 2)
        canvas.text((8, 6), f"{time:.1f} s", _INK, font_size=14)
        for side, hand in enumerate(HANDS):
            draw_hand(canvas, placed(hands[frame, side], frame), 2)
            for column, (name, own) in enumerate(close_ups.items()):
                left, top = _CELL * (1.5 + column), _CELL * side
                canvas.rectangle((left, top, left + _CELL, top + _CELL), _BACKDROP, "#2b323d")
                draw_hand(canvas, own[frame, side] + (left, top, 0), 9)
                canvas.text((left + 8, top + 6), f"{hand} hand, {name}", _INK, font_size=14)
        yield picture


def _close_ups(hands: Floats) -> Floats:
    """Each hand upright, from between its palm and its thumb, where a curl shows best."""
    shapes = np.stack([in_palm(hands[:, side], left=not side) for side in (0, 1)], 1)
    lengths = np.linalg.norm(np.diff(shapes[:, :, [0, 9, 10, 11, 12]], axis=2), axis=-1).sum(-1)
    scale = 0.76 * _CELL / np.median(np.append(lengths[np.isfinite(lengths)], 1))
    seen = shapes @ turn(np.array([0, 2.2, 0])).T * (scale, -scale, 1)
    seen[:, 0, :, 0] *= -1
    return seen + (0.5 * _CELL, 0.93 * _CELL, 0)
