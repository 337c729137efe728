"""Times as people write them."""

import contextlib
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import numpy as np

from handcue.errors import InputError
from handcue.hand.skeleton import Floats

_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d+(?:\.\d*)?) ?([ap]m)?", re.IGNORECASE)


def parse_seconds(value: object, unit: float = 1.0) -> float:
    """A number in `unit` seconds, a clock time such as 1:02.5, or an ISO date and time."""
    text = str(value).strip().replace(",", ".")
    try:
        return float(text) * unit
    except ValueError:
        pass
    if clock := _CLOCK.fullmatch(text):
        hours = int(clock[1] or 0)
        if clock[4]:
            hours = hours % 12 + 12 * (clock[4].lower() == "pm")
        return 3600 * hours + 60 * int(clock[2]) + float(clock[3])
    moment = datetime.fromisoformat(text.replace("/", "-"))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def parse_times(values: Sequence[object], unit: float, place: Callable[[int], str]) -> Floats:
    with contextlib.suppress(ValueError):  # plain numbers, as most are
        return np.array(list(map(float, map(str, values)))) * unit
    times = np.empty(len(values))
    for row, value in enumerate(values):
        try:
            times[row] = parse_seconds(value, unit)
        except ValueError:
            raise InputError(
                f"{place(row)}: {str(value)[:40]!r} is not seconds, h:mm:ss or an ISO date and time"
            ) from None
    return times
