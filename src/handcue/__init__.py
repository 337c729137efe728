"""Spot hand gestures, live, in skeleton streams from any tracker."""
