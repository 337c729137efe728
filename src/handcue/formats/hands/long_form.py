"""Tables with a row for each joint, turned into a row for each hand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handcue.errors import InputError
from handcue.formats.hands.frames import Frames, joined
from handcue.formats.names import NOT_HANDS, parse_joint

_MAX_JOINTS = 1000


@dataclass(frozen=True)
class Points:
    rows: Frames
    """Whose `joints` hold one point a row."""
    joints: Sequence[str]
    """The name or number of each row's joint."""


def pivoted(parts: Iterable[Points]) -> Frames:
    import polars as pl

    columns: list[pl.Series] = []

    def rows() -> Iterator[Frames]:
        for part in parts:
            columns.append(
                pl.Series("joint", part.joints).str.strip_suffix(".0").cast(pl.Categorical)
            )
            yield part.rows

    points = joined(rows())
    table = pl.concat(columns).to_frame().with_row_index("row")
    table = table.with_columns(hand=pl.lit("") if points.hands is None else pl.Series(points.hands))
    table = table.filter(~pl.col("hand").is_in(NOT_HANDS))
    named = {name: parse_joint(name) for name in table["joint"].unique(maintain_order=True)}
    names = {joint.key: name for name, joint in reversed(named.items()) if name}
    if not 0 < len(names) <= _MAX_JOINTS:
        raise InputError(f"its rows name {len(names)} joints, which no hand has")
    names = {joint.key: names[joint.key] for name, joint in named.items() if name}
    places = {name: list(names).index(joint.key) if name else 0 for name, joint in named.items()}
    sides = {name: joint.group for name, joint in named.items()}
    clock = points.times if points.frame_numbers is None else points.frame_numbers
    joint, side = (pl.col("joint").replace_strict(lookup) for lookup in (places, sides))
    table = table.with_columns(
        joint=joint,
        hand=pl.when(pl.col("hand") == "").then(side).otherwise("hand"),
        clock=pl.lit(0) if clock is None else pl.Series(clock).gather(table["row"]),
    )
    # A joint that comes again in one frame is another hand's, or with no clock the next frame's.
    table = table.with_columns(again=pl.int_range(pl.len()).over("clock", "hand", "joint"))
    first = table.select(pl.col("row").first().over("clock", "hand", "again")).to_series()
    firsts, heads, hand_of_row = np.unique(first.to_numpy(), True, True)
    if len(firsts) * len(names) > 50 * len(table) + _MAX_JOINTS:
        raise InputError("the joints of one frame must share their time or frame number")
    joints = np.full((len(firsts), len(names), points.joints.shape[1]), np.nan, points.joints.dtype)
    joints[hand_of_row, table["joint"].to_numpy()] = points.joints[table["row"].to_numpy()]
    hands = table["hand"].gather(heads).to_list()
    return replace(points.select(firsts, joints), hands=hands, joint_names=list(names.values()))
