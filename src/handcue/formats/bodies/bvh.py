"""BVH motion. Writing keeps every number that was not changed exactly as it was spelt."""

import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from handcue.body.animation import Animation, Joint, Rows
from handcue.errors import InputError, InputWarning, without_absurd
from handcue.formats.bodies.bvh_hierarchy import Hierarchy
from handcue.formats.bodies.timing import steady_times
from handcue.hand.rotation import euler_angles, from_euler_angles
from handcue.hand.skeleton import Floats

_MOTION = re.compile(
    r"\bmotion\s+frames\s*:?\s*(?P<count>\d{1,12})\s+frame\s*time\s*:?\s*(?P<period>\S+)[ \t]*"
    r"(?P<newline>\r\n|\r|\n|$)",
    re.IGNORECASE,
)
_CHUNK_ROWS = 2048
_NEXT_TO_ZERO = 0.01  # of the offset; exporters leave rounding errors where they mean zero


@dataclass(frozen=True)
class Bvh(Animation):
    ending = ".bvh"
    hierarchy: Hierarchy
    motion: re.Match[str]
    rows: list[str]
    sources: NDArray[np.intp]
    """Each column's place in `rows`, or -1 for one that was added."""
    values: Floats
    edited: NDArray[np.bool_]
    joints: Sequence[Joint]
    times: Floats
    mapping: Mapping[str, str]

    @classmethod
    def parse(cls, text: str, fps: float | None, mapping: Mapping[str, str], name: str) -> Bvh:
        if not (start := re.search(r"^\s*hierarchy\b", text[:5000], re.IGNORECASE | re.MULTILINE)):
            raise InputError("neither BVH, which begins with HIERARCHY, nor an .npz archive")
        if not (motion := _MOTION.search(text)):
            raise InputError('found no MOTION line followed by "Frames:" and "Frame Time:"')
        if "," in motion["period"]:
            return cls.parse(text.replace(",", "."), fps, mapping, name)
        hierarchy = Hierarchy(text[: motion.start()], start.end())
        lines, first = text.splitlines(), len(text[: motion.end()].splitlines())
        numbers = [n for n in range(first, len(lines)) if lines[n] and not lines[n].isspace()]
        rows = [lines[number] for number in numbers]
        try:
            times = steady_times(len(rows), fps or 1 / float(motion["period"]))
        except (ValueError, ZeroDivisionError) as error:
            cause = error if isinstance(error, InputError) else "the frame time is not above zero"
            raise InputError(f"line {first}: {cause}") from None
        values = _values(rows, numbers, hierarchy.width)
        if int(motion["count"]) != len(rows):
            message = f"{name}: its header claims {motion['count']} frames, but it has {len(rows)}"
            warnings.warn(message, InputWarning, stacklevel=2)
        header = _MOTION.match(motion[0])  # a match holds on to the whole of its text
        assert header is not None
        sources, edited = np.arange(hierarchy.width), np.zeros(values.shape, bool)
        return cls(
            hierarchy, header, rows, sources, values, edited, hierarchy.joints, times, mapping
        )

    def rotations(self, joint: int, rows: Rows) -> Floats:
        order, columns = self.hierarchy.columns(joint, "rotation")
        return from_euler_angles(np.radians(_picked(self.values, rows, columns)), order)

    def channels(self, joint: int) -> Floats:
        return self.values[:, self.hierarchy.columns(joint, "rotation")[1]]

    def offsets(self, joint: int, rows: Rows) -> Floats:
        """Position channels take the offset's place, unless they are all zero or next to it."""
        axes, columns = self.hierarchy.columns(joint, "position")
        offset = self.joints[joint].offset
        if self.joints[joint].parent < 0 or len(axes) != 3:
            return offset
        given = np.nan_to_num(_picked(self.values, rows, columns)[:, np.argsort(list(axes))])
        return np.where(
            np.abs(given).max(1, keepdims=True) > _NEXT_TO_ZERO * np.abs(offset).max(),
            given,
            offset,
        )

    def with_fingers(self, parent: int, fingers: Sequence[Sequence[Joint]]) -> Self:
        hierarchy, column = self.hierarchy.with_fingers(parent, fingers)
        places = [column] * (hierarchy.width - self.hierarchy.width)
        return replace(
            self,
            hierarchy=hierarchy,
            joints=hierarchy.joints,
            sources=np.insert(self.sources, places, -1),
            values=np.insert(self.values, places, 0, axis=1),
            edited=np.insert(self.edited, places, True, axis=1),
        )

    def with_rotations(self, rotations: Mapping[int, Floats], rows: Rows) -> Self:
        values, edited = self.values.copy(), self.edited.copy()
        for joint, matrices in rotations.items():
            order, columns = self.hierarchy.columns(joint, "rotation")
            # A hinge has fewer than three channels, and takes the part of the turn that it can.
            whole = "".join(dict.fromkeys(order + "zxy"))
            angles = np.degrees(euler_angles(matrices, whole))
            for column, curve in zip(columns, angles.T, strict=False):
                values[rows, column], edited[rows, column] = curve, True
        return replace(self, values=values, edited=edited)

    def encode(self) -> Iterator[bytes]:
        motion, newline = self.motion, self.motion["newline"] or "\n"
        before = motion[0][: motion.start("count")]
        after = motion[0][motion.end("count") :]
        yield f"{self.hierarchy.text}{before}{len(self.rows)}{after}".encode()
        writers: dict[bytes, Callable[[str, list[float]], str]] = {}
        changed = np.flatnonzero(self.edited.any(0))
        for first in range(0, len(self.rows), _CHUNK_ROWS):
            chunk, lines = slice(first, first + _CHUNK_ROWS), []
            values = self.values[chunk, changed].tolist()
            for row, new, edited in zip(self.rows[chunk], values, self.edited[chunk], strict=True):
                if (key := edited.tobytes()) not in writers:
                    writers[key] = self._writer(edited, changed)
                lines.append(writers[key](row, new))
            yield (newline.join(lines) + newline).encode()

    def _writer(
        self, edited: NDArray[np.bool_], changed: NDArray[np.intp]
    ) -> Callable[[str, list[float]], str]:
        """Writes a row from its old text and the new values of the `changed` columns."""
        if not edited.any():
            return lambda row, new: row
        places = np.where(
            edited, changed.searchsorted(range(len(edited))), len(changed) + self.sources
        )
        pick = operator.itemgetter(*places)
        template = " ".join(np.where(edited, "%.3f", "%s"))
        return lambda row, new: template % pick([*new, *row.split()])


def _picked(values: Floats, rows: Rows, columns: list[int]) -> Floats:
    index: Any = rows if isinstance(rows, slice) else rows[:, None]
    return values[index, np.array(columns, np.intp)]


def _values(rows: list[str], numbers: list[int], width: int) -> Floats:
    try:
        values = np.loadtxt(rows, np.float32, comments=None, ndmin=2)
        if values.shape[1] == width:
            return without_absurd(values)
    except ValueError:
        pass
    for row, number in zip(rows, numbers, strict=True):
        cells = row.split()
        if len(cells) != width:
            raise InputError(f"line {number + 1}: has {len(cells)} values for {width} channels")
        try:
            np.loadtxt(cells, comments=None)
        except ValueError:
            raise InputError(f"line {number + 1}: holds something that is not a number") from None
    raise InputError("its frames are not rows of numbers")
