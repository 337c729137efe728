"""The error and the warning that handcue gives about its input."""


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the file, the place and the cause."""


class InputWarning(UserWarning):
    """A fault in the input that was named and worked around."""
