"""Events and controls as OSC messages."""

import contextlib
import socket

from pythonosc.udp_client import SimpleUDPClient

from handcue.errors import InputError
from handcue.gestures.controls import Controls, PairControls
from handcue.hand.event import Event


class OscOut:
    def __init__(self, host: str, port: int) -> None:
        try:
            # A name such as localhost may have both kinds of address. Receivers listen on IPv4.
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            address = min(found, key=lambda entry: entry[0] != socket.AF_INET)[4]
            self._client = SimpleUDPClient(str(address[0]), port)
        except (OSError, UnicodeError) as error:
            raise InputError(f"--osc {host}:{port}: {error}") from None

    def __call__(self, event: Event) -> None:
        values: list[str | float] = [event.label, event.hand, event.confidence]
        values += [] if event.end is None else [event.end - event.start]
        self._send(event.phase, values)

    def controls(
        self, source: int, hand: str, now: Controls | PairControls | None, awake: bool
    ) -> None:
        if isinstance(now, Controls):
            press = now.pinch, int(now.pressed), *now.drag, now.twist
            self._send("controls", [hand, *now.pointer, *press, int(awake)])
        elif now:
            self._send("both", [now.scale, *now.drag, now.twist])
        else:
            self._send("gone", [hand])

    def _send(self, name: str, values: list[str | float]) -> None:
        with contextlib.suppress(OSError):  # a receiver that is away must not stop the others
            self._client.send_message(f"/handcue/{name}", values)
