"""Motion: a hand as the networks take it.

A tick of motion is (22, 3): the 21 canonical joints about the palm's centre, then the palm's
velocity. The hand is a right hand of standard size, turned so that the user faces -z.

Beside it goes the hand's nearness to a camera, from 0 to 1, since people who fill the picture fit
their movements to it.
"""

import numpy as np
from numpy.typing import NDArray

from handcue.hand.skeleton import JOINT_COUNT

Motion = NDArray[np.float32]
VELOCITY = JOINT_COUNT
MOTION_SHAPE = (JOINT_COUNT + 1, 3)
