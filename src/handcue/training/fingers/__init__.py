"""Training finger models: ours, and the network of the Body2Hands paper."""
