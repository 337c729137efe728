"""The canonical hand, trackers as data, recordings and events."""
