"""The server behind `handcue live`. Its protocol is in docs/live.md."""
