"""Landmarks in CSV and its relatives, the two contests' row layouts among them."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from handcue.errors import InputError
from handcue.formats import names
from handcue.formats.frames import Frames, joined, stated_hands
from handcue.formats.table import Table, split_cells
from handcue.formats.times import parse_times
from handcue.hand.skeleton import HANDS
from handcue.hand.trackers import TRACKERS

_MIN_COLUMNS = 20
SHREC21_FPS = 50
_SHREC21_WIDTH = 20 * 7  # a position and a quaternion for each joint
_SHREC22_WIDTH = 2 + 26 * 3  # the frame and the time come first


def parse_delimited(blocks: Iterator[tuple[int, str]]) -> Frames:
    line, text = next(blocks)
    first = Table.parse(text, _MIN_COLUMNS, line)
    later = (first.with_lines(text.splitlines(), line) for line, text in blocks)
    tables = itertools.chain([first], (table for table in later if table.rows))
    return joined(map(_frames, tables))


def _frames(table: Table) -> Frames:
    if table.header and (hands := names.joint_columns(tuple(table.header))):
        return _by_header(table, table.header, hands)
    if table.width == _SHREC21_WIDTH:
        return _shrec21(table.without_empty_rows())
    if table.header:
        raise InputError("no column is named as a joint, such as x0, y0, z0 or wrist_x")
    if table.width == _SHREC22_WIDTH:
        return _shrec22(table.without_empty_rows())
    if table.width not in {3 * tracker.joint_count for tracker in TRACKERS.values()}:
        raise InputError(
            f"line {table.line_numbers[0]}: {table.width} columns fit no known layout; "
            "add a header such as time,hand,x0,y0,z0,..."
        )
    values, _ = table.read(range(table.width))
    return Frames(values.reshape(len(values), -1, 3), lines=table.line_numbers)


def _shrec21(table: Table) -> Frames:
    values, _ = table.read([column for column in range(table.width) if column % 7 < 3])
    joints = values.reshape(-1, 20, 3)
    return Frames(joints, ["right"] * len(joints), fps=SHREC21_FPS, tracker="leap-unity")


def _shrec22(table: Table) -> Frames:
    values, _ = table.read(range(1, table.width))
    joints, hands = values[:, 1:].reshape(-1, 26, 3), ["right"] * len(values)
    return Frames(joints, hands, values[:, 0], tracker="mrtk", lines=table.line_numbers)


def _column_of_sides(table: Table) -> int | None:
    """A column of any name that holds only left and right."""
    sample = table.rows[:: len(table.rows) // 200 + 1]
    if "left" not in "".join(sample).lower():
        return None
    rows = (split_cells(row, table.separator) for row in sample)
    for column, cells in enumerate(itertools.zip_longest(*rows, fillvalue="")):
        words = {cell.lower() for cell in cells} - set(names.MISSING)
        if words == set(HANDS):
            return column
    return None


def _by_header(
    table: Table, header: list[str], hands: dict[str, dict[tuple[int, ...], list[int]]]
) -> Frames:
    def find(test: Callable[[str], object]) -> int | None:
        return next((column for column, name in enumerate(header) if test(name)), None)

    time_name = names.time_name(header)
    time, frame = find(lambda name: name == time_name), find(names.is_frame_name)
    hand = find(names.is_hand_name)
    hand = _column_of_sides(table) if hand is None else hand
    texts = [column for column in (time, hand, frame) if column is not None]
    if texts:
        table = table.without_empty_rows()  # with only joints in it, an empty row is a lost hand
    keys = list(next(iter(hands.values())))
    columns = [column for joints in hands.values() for axes in joints.values() for column in axes]
    sizes = {len(axes) for joints in hands.values() for axes in joints.values()}
    if len(hands) > 2 or len(sizes) > 1 or any(list(joints) != keys for joints in hands.values()):
        raise InputError("the joint columns are not those of one hand or two alike")
    if len(keys[0]) == 1 and keys[-1][0] - keys[0][0] >= len(keys):
        raise InputError("the joints' numbers have gaps")
    values, words = table.read(columns, texts, triples=sizes == {1})
    rows = np.repeat(np.arange(len(values)), len(hands))
    frames = Frames(
        values.reshape(len(rows), len(keys), 3), joint_keys=keys, lines=table.line_numbers[rows]
    )
    if hand is not None and len(hands) == 1:
        frames.hands = stated_hands(words[hand], table.line_numbers)
    else:
        frames.hands = [group or "unnamed" for group in hands] * len(values)
    if time is not None:
        unit = names.unit_of(header[time])
        frames.times = parse_times(words[time], unit, lambda row: table.place(row, time))[rows]
    elif frame is not None:
        frames.frame_numbers = table.read([frame])[0][rows, 0]
    plain = ["_".join(names.words_of(name)) for name in header]
    if set(facing := ["facing_x", "facing_y", "facing_z"]) <= set(plain):
        frames.facing = table.read([plain.index(name) for name in facing])[0][rows]
    if len(keys) == 26 and any("knuckle" in name.lower() for name in header):
        frames.tracker = "mrtk"  # OpenXR has as many joints, but not that word
    return frames
