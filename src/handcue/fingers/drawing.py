"""Hands and bodies as simple pictures."""

import numpy as np
from PIL import ImageDraw

from handcue.hand.skeleton import BONES, Floats

FINGER_COLOURS = ("#e4572e", "#f3a712", "#4cb963", "#3f88c5", "#9b5de5")
_PALM = (0, 1, 5, 9, 13, 17)


def draw_hand(canvas: ImageDraw.ImageDraw, pixels: Floats, width: int) -> None:
    """`pixels` is (21, 3): x, y, and a depth that grows towards the viewer."""
    if not np.isfinite(pixels).all():
        return
    points = [(float(x), float(y)) for x, y, _ in pixels.clip(-1e4, 1e4)]
    canvas.polygon([points[joint] for joint in _PALM], "#59616e")
    for a, b in sorted(BONES, key=lambda bone: pixels[list(bone), 2].sum()):
        if a:
            colour = FINGER_COLOURS[(b - 1) // 4]
            canvas.line([points[a], points[b]], colour, width)
            canvas.circle(points[b], width / 2, colour)
