"""Landmarks from video files and cameras, by MediaPipe."""
