"""The online decoder: a network's readings become the starts and ends of gestures.

Each label is followed on its own, so leaving one out changes no other. Times are in ticks from the
present one, which float32 holds however long a stream lasts.
"""

from collections.abc import Sequence

import numpy as np

from handcue.graph.builder import TINY, Value, concat
from handcue.graph.settings import DECODER_AGEING, DecoderSettings

_SHORTEST_S = 0.05
SENSITIVITY_LOG_ODDS = 4  # how far the whole range of sensitivity moves a threshold


def thresholds(sensitivity: Value, labels: Sequence[str], settings: DecoderSettings) -> Value:
    """A sensitivity of 0.5 changes nothing, and one below 0 puts the threshold out of reach."""
    usual = np.array([settings.label_thresholds.get(k, settings.threshold) for k in labels])
    wariest = np.log(usual / (1 - usual)) + SENSITIVITY_LOG_ODDS / 2
    moved = (sensitivity * -SENSITIVITY_LOG_ODDS + wariest).apply("Sigmoid")
    return moved + sensitivity.ramp(0, -TINY)


def decode(
    state: Value, reading: Value, threshold: Value, settings: DecoderSettings, rate: float
) -> tuple[Value, Value]:
    """The next state, and this tick's `gestures` as in docs/graph.md."""
    margin, patience = settings.margin_s * rate, settings.patience_s * rate
    was_open, peak, start, end, confidence, level, began, later, until_now = _sums(
        concat(state, reading, axis=0), settings, rate
    )
    level = level.apply("ThresholdedRelu", alpha=settings.gain(rate) * settings.release)
    opens = (level > threshold).as_float()
    peak = (peak.max(confidence) * was_open).max(level)
    # Until a label opens, `end` is that of its last gesture, or the hand's first tick.
    start += opens * (began.min(-max(margin, 0)).max(end) - start)

    goes_on = (confidence > settings.release).as_float() * was_open
    closes = (was_open - goes_on) * (end < -patience).as_float()
    # Surer ticks weigh more, but a gesture that goes on always moves its end along.
    trust = (later > patience / 2 + margin).as_float().max(opens).max(confidence * confidence)
    step = (trust * later.min(until_now)).max(start + until_now + _SHORTEST_S * rate)
    end += (opens + goes_on) * step.min(until_now)

    change = opens - closes
    rows = zip((was_open + change, level, peak, start, end), DECODER_AGEING, strict=True)
    state = concat(*(row - age if age else row for row, (age,) in rows), axis=0)
    return state, concat(change, start, end, peak, axis=0)


def _sums(known: Value, settings: DecoderSettings, rate: float) -> list[Value]:
    """A live step pays for each operator, so everything linear is one matrix product."""
    was_open, level, peak, start, end, confidence, since_start, since_end, one = np.eye(9)
    # An open label's level falls below zero, so it cannot open again.
    level = level + (confidence - level) * settings.gain(rate) - was_open
    began = -(since_start + settings.margin_s * one) * rate
    ended = -(since_end - settings.margin_s * one) * rate
    rows = np.array([was_open, peak, start, end, confidence, level, began, ended - end, -end])
    sums = known.graph.add("Gemm", rows[:, :-1], known, rows[:, -1:])
    return sums.split(*[1] * len(rows), axis=0)
