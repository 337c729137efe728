"""A model's hands for a whole figure, at the figure's own frames."""

import numpy as np

from handcue.errors import InputError
from handcue.fingers.curves import averaged, sampled
from handcue.fingers.features import ANGLES, BodyFeatures
from handcue.fingers.model import FingerModel
from handcue.hand.angles import HIGHEST, LOWEST
from handcue.hand.skeleton import Floats

WINDOW_S = 0.1


def guess_hands(features: BodyFeatures, model: FingerModel, images: Floats | None = None) -> Floats:
    """(T, 2, HAND_SIZE). `images` is the features of each frame's two crops."""
    info, times = model.info, features.track.times
    if info.windows:
        raise InputError("this model knows only the authors' skeleton; give it their .npy windows")
    if info.images != (images is not None):
        raise InputError("--video goes with a body-plus-image model, and such a model needs it")
    # Counted back from the last frame, so that a live caller's newest frame is a tick.
    ticks = times[-1] - np.arange(int(np.ptp(times) * info.rate + 1.999))[::-1] / info.rate
    inputs = averaged(features.body_inputs(), times, ticks, WINDOW_S)
    if images is not None:
        inputs = np.concatenate([inputs, sampled(images, times, ticks)], -1)
    hands = model.run(inputs)
    hands[..., ANGLES] = hands[..., ANGLES].clip(LOWEST.ravel(), HIGHEST.ravel())
    return sampled(averaged(hands, ticks, ticks, 1 / info.rate), ticks, times)
