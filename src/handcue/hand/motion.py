"""Motion: a hand as the networks take it.

A tick of motion is (22, 3): the 21 canonical joints about the palm's centre, then the palm's
velocity. The hand is a right hand of standard size, turned so that the user faces -z.

Beside it goes the hand's nearness to a camera, from 0 to 1, since people who fill the picture fit
their movements to it.
"""

import numpy as np
from numpy.typing import NDArray

from handcue.hand.skeleton import FINGERS, INDEX, JOINT_COUNT, LITTLE, WRIST

Motion = NDArray[np.float32]
VELOCITY = JOINT_COUNT
MOTION_SHAPE = (JOINT_COUNT + 1, 3)
# Rigid spans, so that the size does not change with the pose.
RULER = (
    (WRIST, INDEX[0]),
    (WRIST, LITTLE[0]),
    (INDEX[0], LITTLE[0]),
    *((finger[joint], finger[joint + 1]) for finger in FINGERS[1:] for joint in (0, 1)),
)
STANDARD_SIZE_M = 0.162  # the root of the ruler's summed squares, on an average adult
