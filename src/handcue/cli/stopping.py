"""Ctrl-C as a request to stop, so that a long job can keep what it has done."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

requested = threading.Event()
"""Set while a job is expected to wind up."""
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def on_signals(stop: Callable[[], object]) -> Iterator[None]:
    """Calls `stop` on any request to end, unless it was set to be ignored, as by nohup."""
    main = threading.current_thread() is threading.main_thread()
    heard = [number for number in _SIGNALS if main and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, lambda *_: stop()) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def deferred() -> Iterator[None]:
    """The first interrupt takes effect when the block ends, and a second one at once."""

    def stop() -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    try:
        with on_signals(stop):
            yield
        if requested.is_set():
            raise KeyboardInterrupt
    finally:
        requested.clear()
