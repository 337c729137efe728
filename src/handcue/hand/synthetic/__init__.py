"""A procedural hand for the demo, the tests and training. All that it makes is synthetic."""

from handcue.hand.synthetic.gestures import GESTURES, POSES
from handcue.hand.synthetic.performance import perform

__all__ = ["GESTURES", "POSES", "perform"]
