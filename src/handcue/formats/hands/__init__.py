"""Recordings of hands, taught gestures and descriptions of trackers."""
