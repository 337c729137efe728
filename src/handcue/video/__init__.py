"""Hands from a camera or from pictures. Needs the "video" extra."""

from handcue.video.tracking import HandTracker, Sighting, webcam

__all__ = ["HandTracker", "Sighting", "webcam"]
