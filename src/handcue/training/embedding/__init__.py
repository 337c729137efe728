"""Training the embedding by which taught gestures are matched."""
