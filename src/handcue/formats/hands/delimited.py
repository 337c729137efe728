"""Landmarks in CSV and its relatives: a row a hand, a row a joint, or the two contests' rows."""

import itertools
from collections.abc import Iterator

import numpy as np

from handcue.errors import InputError
from handcue.formats import names
from handcue.formats.hands.frames import HOLISTIC_WIDTHS, Frames, joined, stated_hands
from handcue.formats.hands.long_form import Points, pivoted
from handcue.formats.table import NoTableError, Table, split_cells
from handcue.formats.times import parse_times, usable_clock
from handcue.hand.skeleton import JOINT_COUNT

_WIDE_COLUMNS, _LONG_COLUMNS = 20, 3
SHREC21_FPS = 50
_SHREC21_WIDTH = 20 * 7  # a position and a quaternion for each joint
_SHREC22_WIDTH = 2 + 26 * 3  # the frame and the time come first


def parse_delimited(blocks: Iterator[tuple[int, str]], timed: bool) -> Frames:
    """Unless `timed`, the user has given the rate, and an unreadable clock does no harm."""
    line, text = next(blocks)
    try:
        first = Table.parse(text, _WIDE_COLUMNS, line)
    except NoTableError:
        first = Table.parse(text, _LONG_COLUMNS, line)
    later = (first.with_lines(text.splitlines(), line) for line, text in blocks)
    tables = itertools.chain([first], (table for table in later if table.rows))
    hands = names.joint_columns(tuple(first.header or ()))
    if first.header and (hands := _without_extras(hands)):
        layout = _Layout(first, first.header, hands, timed)
        return (
            joined(map(layout.wide, tables))
            if layout.joint is None
            else pivoted(map(layout.long, tables))
        )
    return joined(map(_unnamed, tables))


def _without_extras(hands: dict[str, dict[str, list[int]]]) -> dict[str, dict[str, list[int]]]:
    """Beside two hands there may be a head, or the pose and face."""
    most = max(map(len, hands.values()), default=0)
    sided = {
        group: joints
        for group, joints in hands.items()
        if group and len(joints) >= min(most, JOINT_COUNT - 1)
    }
    alike = len(hands.get("", ())) == most and all(len(joints) == most for joints in sided.values())
    return ({"": hands[""]} if alike and most else {}) | sided


def _unnamed(table: Table) -> Frames:
    if table.width == _SHREC21_WIDTH:
        values, _ = table.without_empty_rows().read([c for c in range(table.width) if c % 7 < 3])
        joints = values.reshape(-1, 20, 3)
        return Frames(joints, ["right"] * len(joints), fps=SHREC21_FPS, tracker="leap-unity")
    if table.header:
        raise InputError("found no table with joints in it, such as x0, y0, z0 or wrist_x")
    if table.width == _SHREC22_WIDTH:
        table = table.without_empty_rows()
        values, _ = table.read(range(1, table.width))
        joints, hands = values[:, 1:].reshape(-1, 26, 3), ["right"] * len(values)
        return Frames(joints, hands, values[:, 0], tracker="mrtk", lines=table.line_numbers)
    if table.width < 2 * JOINT_COUNT or (table.width % 3 and table.width not in HOLISTIC_WIDTHS):
        raise InputError(
            f"line {table.line_numbers[0]}: {table.width} columns fit no known layout; "
            "add a header such as time,hand,x0,y0,z0,..."
        )
    return Frames(table.read(range(table.width))[0], lines=table.line_numbers)


class _Layout:
    """What the columns of a table with a header mean. The first block decides for all."""

    def __init__(
        self, table: Table, header: list[str], hands: dict[str, dict[str, list[int]]], timed: bool
    ) -> None:
        # An odd step, since rows often alternate between two hands.
        rows = table.rows[:10] + table.rows[:: max(len(table.rows) // 200, 7) | 1]
        rows_cells = (split_cells(row, table.separator) for row in rows)
        cells = [set(column) - {""} for column in itertools.zip_longest(*rows_cells, fillvalue="")]
        self._header, self._groups = header, list(hands)
        self._frame, self._hand = (names.column_for(role, header) for role in ("frame", "hand"))
        sides = (c for c, words in enumerate(cells) if _are_sides(words))
        self._hand = next(sides, self._hand)
        clock = usable_clock(dict(zip(header, cells, strict=False)), timed)
        self._time = None if clock is None else header.index(clock)
        plain = ["_".join(names.words_of(name)) for name in header]
        self._facing = [plain.index(n) for n in ("facing_x", "facing_y", "facing_z") if n in plain]
        joints = next(iter(hands.values()))
        if len(hands) > 2 or any(own.keys() != joints.keys() for own in hands.values()):
            raise InputError("the joint columns are not those of one hand or two alike")
        self._names = [header[columns[0]] for columns in joints.values()]
        self._columns = [c for own in hands.values() for key in joints for c in own[key]]
        self._triples = len(self._columns) == len(hands) * len(joints)
        self.joint = None
        if len(joints) < JOINT_COUNT - 1 and (axes := joints.get("")):
            self.joint, self._columns = names.column_for("joint", header), axes
            if self.joint is None:
                raise InputError('with a row for each joint, name its column "joint" or "landmark"')

    def wide(self, table: Table) -> Frames:
        frames, _ = self._rows(table)
        count = len(self._groups)
        joints = frames.joints.reshape(len(frames.joints) * count, len(self._names), -1)
        frames = frames.select(np.arange(len(joints)) // count, joints)
        if self._hand is None or count > 1:
            frames.hands = [group or "unnamed" for group in self._groups] * (len(joints) // count)
        frames.joint_names = self._names
        return frames

    def long(self, table: Table) -> Points:
        frames, words = self._rows(table)
        assert self.joint is not None
        return Points(frames, words[self.joint])

    def _rows(self, table: Table) -> tuple[Frames, dict[int, list[str]]]:
        time, hand, frame = self._time, self._hand, self._frame
        texts = [column for column in (time, hand, frame, self.joint) if column is not None]
        if texts:
            table = (
                table.without_empty_rows()
            )  # with only joints in it, an empty row is a lost hand
        values, words = table.read(self._columns, texts, self._triples and self.joint is None)
        frames = Frames(values, lines=table.line_numbers)
        if hand is not None:
            frames.hands = stated_hands(words[hand], table.line_numbers)
        if time is not None:
            unit = names.unit_of(self._header[time])
            frames.times = parse_times(words[time], unit, lambda row: table.place(row, time))
        if frame is not None and (time is None or self.joint is not None):
            frames.frame_numbers = table.read([frame])[0][:, 0]
        if len(self._facing) == 3:
            frames.facing = table.read(self._facing)[0]
        return frames, words


def _are_sides(words: set[str]) -> bool:
    """A column of any name that holds only left and right. One side alone might be a class."""
    sides = {}
    for word in words:
        if word.lower() not in (*names.MISSING, *names.NOT_HANDS):
            sides[word] = len(word) > 1 and names.parse_hand(word)
            if not sides[word]:
                return False  # at once, since most columns hold numbers
    return len(set(sides.values())) == 2 or any("hand" in word.lower() for word in sides)
