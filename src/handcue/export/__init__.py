"""The recognizer as one file for hosts without Python. docs/graph.md is its contract."""
