"""Events as OSC messages."""

import contextlib
import socket

from pythonosc.udp_client import SimpleUDPClient

from handcue.errors import InputError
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
        with contextlib.suppress(OSError):  # a receiver that is away must not stop the others
            self._client.send_message(f"/handcue/{event.phase}", values)
