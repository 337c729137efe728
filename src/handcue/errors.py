"""The errors and the warning that handcue gives about its input."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the file, the place and the cause."""


class FrameError(InputError):
    """A fault in one frame of a recording, which a reader can trace to its line."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"frame {row + 1}: {cause}")
        self.row, self.cause = row, cause


class InputWarning(UserWarning):
    """A fault in the input that was named and worked around."""
