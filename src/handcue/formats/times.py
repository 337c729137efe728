"""Times as people write them."""

import contextlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from handcue.errors import InputError
from handcue.formats.names import time_names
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


def usable_clock(samples: Mapping[str, Collection[object]], needed: bool) -> str | None:
    """The likeliest column of times among those that can be read, from some of their values.

    If none can and one is `needed`, it is the likeliest, so that its fault gets named.
    """
    names = time_names(samples)
    for name in names if needed else ():
        with contextlib.suppress(InputError):
            parse_times(list(samples[name]) or [""], None, str)
            return name
    return names[0] if names and needed else None


def parse_times(
    values: Sequence[object], unit: float | None, place: Callable[[int], str]
) -> Floats:
    """With no `unit`, numbers are seconds, unless they are plainly Unix time in a smaller one."""
    with contextlib.suppress(ValueError):  # plain numbers, as most are
        times = np.array(list(map(float, map(str, values))))
        return times * (unit or _unix_unit(times[0] if len(times) else 0))
    times = np.empty(len(values))
    for row, value in enumerate(values):
        try:
            times[row] = parse_seconds(value, unit or 1)
        except ValueError:
            raise InputError(
                f"{place(row)}: {str(value)[:40]!r} is not seconds, h:mm:ss or an ISO date and time"
            ) from None
    return times * (1 if unit else _unix_unit(times[0]))


def _unix_unit(time: float) -> float:
    return next((unit for unit in (1e-3, 1e-6, 1e-9) if 1e9 < time * unit < 4e9), 1.0)
