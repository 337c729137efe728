"""Recordings, label files and data sets on disk."""
