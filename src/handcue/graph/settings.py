"""What a graph is built from, and the shapes of its tensors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from handcue.hand.motion import Motion
from handcue.hand.skeleton import JOINT_COUNT

FRAME_SHAPE = (JOINT_COUNT + 1, 3)
"""The canonical joints in the tracker's space, and then the head's forward vector or zeros."""
PREPROCESSING_STATE = {"track": (1, 4), "heading": (1, 2)}
DECODER_AGEING = np.array([[0], [0], [0], [1], [1]], np.float32)
"""What a tick takes from each row of the decoder's state. The last two are a start and an end."""
DECODER_STATE_ROWS = len(DECODER_AGEING)
ABSENT_TICKS = 6
"""The ticks of zeros that tell a network that the hand has gone."""
TAUGHT_RATE = 20
"""The ticks a second at which the embedding was trained."""
DECISION_FIELDS = dict.fromkeys(
    ("open", "peak", "start", "end", "last_end", "waited", "quiet", "gone", "bar"), 1
)
"""What is remembered of the taught gesture that is open, or about to be."""
FOLLOWING_STATE = "paths", "path_starts", "choice", "barred", "decision"
"""The part of the taught gestures' state that fits only the templates that it was made with."""
PRESS_FIELDS = dict.fromkeys(("pressed", "doubt", "pointing", "steering"), 1)
HAND_FIELDS = {
    **{"centre": 3, "place": 3, "palm": 6, "size": 1, "pointer": 2, "drag": 2},
    **dict.fromkeys(("roll", "twist", "pinch"), 1),
    **PRESS_FIELDS,
}
"""What the controls remember of a hand. `place` and `twist` are `centre` and `roll`, smoothed."""
CONTROLS_STATE = {"hand": (1, sum(HAND_FIELDS.values())), "heading": (1, 2), "pair": (1, 4)}


@dataclass(frozen=True)
class DecoderSettings:
    threshold: float = 0.7
    """The smoothed confidence that announces a gesture."""
    label_thresholds: dict[str, float] = field(default_factory=dict)
    """For the labels that have their own."""
    smoothing_s: float = 0.07
    """The time constant of that smoothing, which keeps one stray tick from firing."""
    release: float = 0.1
    """Below this confidence a tick is no evidence of the gesture."""
    patience_s: float = 0.45
    """A released gesture closes once this long has passed since its estimated end."""
    margin_s: float = 0.02
    """Added at both ends, because the estimates of very short gestures are a frame out."""

    def __post_init__(self) -> None:
        levels = (self.threshold, self.release, *self.label_thresholds.values())
        finite = math.isfinite(self.patience_s + self.margin_s + self.smoothing_s)
        if not (all(0 < level < 1 for level in levels) and self.smoothing_s > 0 and finite):
            raise ValueError("decoder settings out of range")

    def gain(self, rate: float) -> float:
        """The share of each tick in the smoothed confidence."""
        return 1 - math.exp(-1 / (rate * self.smoothing_s))


@dataclass(frozen=True)
class Network:
    """A gesture model as the graph needs it."""

    file: bytes
    state: Mapping[str, tuple[int, ...]]
    labels: tuple[str, ...]
    rate: float
    decoder: DecoderSettings

    @property
    def whole_state(self) -> dict[str, tuple[int, ...]]:
        """The shape of each input that takes, at the next tick, the output `next_` + its name."""
        decoder = (DECODER_STATE_ROWS, len(self.labels))
        return {**PREPROCESSING_STATE, **self.state, "decoder": decoder}


@dataclass(frozen=True, eq=False)
class Taught:
    """Taught gestures as the graph needs them. A gesture may have several templates."""

    one_hand: bytes
    two_hands: bytes
    """The embedding's networks."""
    memory: Mapping[str, tuple[int, ...]]
    """The state of the first."""
    whitening: Motion
    """(2, size, size), for their vectors: of one hand, and of both."""
    templates: Motion
    """(templates, keyframes, size), already whitened, with those of both hands last."""
    bias: Motion
    """For the right hand and the left, what is added to each template's sum."""
    gestures: Motion
    """(templates, gestures), with a one for each template's gesture."""
    undoing: Motion
    """(gestures, templates), with a one where the gesture's way back might match the template."""
    poses: Motion
    both: Motion
    """For each template, one or zero."""

    @property
    def shared_fields(self) -> dict[str, int]:
        """What each hand tells the other."""
        flags = dict.fromkeys(("present", "claim", "holds", "silent_for"), 1)
        return {"hidden": self.memory["taught_history"][1], "centre": 3, **flags}

    @property
    def state(self) -> dict[str, tuple[int, ...]]:
        count, keyframes, _ = self.templates.shape
        return {
            **self.memory,
            **dict.fromkeys(("paths", "path_starts"), (keyframes, count)),
            **dict.fromkeys(("choice", "barred"), (1, count)),
            "decision": (1, len(DECISION_FIELDS)),
            "shared": (1, sum(self.shared_fields.values())),
        }

    @property
    def batch_state(self) -> tuple[str, ...]:
        """All of it but what the hands tell each other."""
        return (*self.memory, *FOLLOWING_STATE)
