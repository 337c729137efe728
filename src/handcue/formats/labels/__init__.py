"""True and predicted gestures."""
