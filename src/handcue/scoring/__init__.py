"""Protocols that judge events against true gestures."""
