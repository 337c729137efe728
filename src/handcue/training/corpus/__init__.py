"""The many sources that the `default` model learns from, under its everyday labels."""
