"""Draws docs/gallery/*.svg: the synthetic hand making each gesture, as its owner sees it."""

from pathlib import Path

import numpy as np

from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import FINGERS, INDEX, KNUCKLES, THUMB, WRIST
from handcue.hand.synthetic import GESTURES, POSES, perform
from handcue.hand.trackers import to_canonical

SIZE, FPS = 200, 20
PALM = (WRIST, THUMB[0], *KNUCKLES)
# From above and to the left, as one's own right hand is seen. Movements ahead show best side on.
USUAL_VIEW, SIDE_VIEW = (0.35, 0.1, 0), (0.15, 1.2, 0)
SIDE_ON = ("grab", "pinch", "tap", "point", "ok")


def outline(points, chains):
    return "".join("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in points[list(c)]) for c in chains)


def draw(label):
    act = perform([label], fps=FPS, variety=0.05)
    span = act.spans[0]
    joints = to_canonical(act.recording.between(span.start, span.end).joints, act.recording.tracker)
    if label in POSES:
        joints = joints[len(joints) // 2][None]
    view = from_rotation_vectors(np.array(SIDE_VIEW if label in SIDE_ON else USUAL_VIEW))
    points = (joints @ view.T)[..., :2] * (1, -1)
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    scale = 0.82 * SIZE / max((high - low).max(), 0.19)
    points = (points - (low + high) / 2) * scale + SIZE / 2
    frames = [*[points[0]] * 6, *points, *[points[-1]] * 8]

    def path(chains, style):
        shapes = [outline(frame, chains) for frame in frames]
        motion = (
            f'<animate attributeName="d" dur="{len(frames) / FPS}s" repeatCount="indefinite" '
            f'values="{";".join(shapes)}"/>'
        )
        return f'<path d="{shapes[-1]}" {style}>{motion if len(points) > 1 else ""}</path>'

    trail = outline(points[:, INDEX[-1]], [range(len(points))])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {SIZE} {SIZE}" width="160" '
        f'height="160" fill="none" stroke-width="{0.009 * scale:.1f}" stroke-linecap="round" '
        f'stroke-linejoin="round"><title>{label}</title>'
        f'<rect width="{SIZE}" height="{SIZE}" rx="12" fill="#f4f6f9"/>'
        f'<path d="{trail}" stroke="#2fa37a" stroke-width="2.5" stroke-dasharray="1 5"/>'
        + path([(*PALM, WRIST)], 'fill="#c5d5ec" stroke="#c5d5ec"')
        + path(FINGERS[1:], 'stroke="#2b5ca8" stroke-opacity=".85"')
        + path([THUMB], 'stroke="#e07b28"')
        + "</svg>\n"
    )


if __name__ == "__main__":
    folder = Path(__file__).parent / "gallery"
    folder.mkdir(exist_ok=True)
    for label in GESTURES:
        (folder / f"{label}.svg").write_text(draw(label))
