"""Events as OSC messages."""

import contextlib

from pythonosc.udp_client import SimpleUDPClient

from handcue.errors import InputError
from handcue.hand.event import Event


class OscOut:
    def __init__(self, host: str, port: int) -> None:
        try:
            self._client = SimpleUDPClient(host, port)
        except (OSError, UnicodeError) as error:
            raise InputError(f"--osc {host}:{port}: {error}") from None

    def __call__(self, event: Event) -> None:
        values: list[str | float] = [event.label, event.hand, event.confidence]
        values += [] if event.end is None else [event.end - event.start]
        with contextlib.suppress(OSError):  # a receiver that is away must not stop the others
            self._client.send_message(f"/handcue/{event.phase}", values)
