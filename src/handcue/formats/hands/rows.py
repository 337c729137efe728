"""Gathering the frames of a long file without ever holding two copies of them."""

import numpy as np

from handcue.hand.skeleton import Floats

_DOUBLE_PRECISION_BYTES = 64 * 2**20


class Rows:
    """Past 64 MB they are kept in single precision, which is what trackers measure in."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._dtype: type[np.floating] = np.float64
        self._leading_gaps = 0
        self.shape: tuple[int, ...] | None = None
        """Of one row, once there is one."""

    def add(self, rows: Floats) -> None:
        if self.shape is None:
            self.shape = rows.shape[1:]
            self.add_gaps(self._leading_gaps)
        self._bytes += rows.astype(self._dtype, copy=False).tobytes()
        if self._dtype is np.float64 and len(self._bytes) > _DOUBLE_PRECISION_BYTES:
            self._bytes, self._dtype = bytearray(self.array().astype(np.float32)), np.float32

    def add_gaps(self, count: int) -> None:
        if self.shape is None:
            self._leading_gaps += count
        else:
            self.add(np.full((count, *self.shape), np.nan))

    def array(self) -> Floats:
        return np.frombuffer(self._bytes, self._dtype).reshape(-1, *self.shape or (1, 3))
