"""Gestures taught from a few examples, spotted by streaming time warping."""
