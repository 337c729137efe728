"""The many sources that the `default` and `open` models learn from, under their everyday labels."""
