"""Who may use the server."""

import ipaddress
import secrets
from collections.abc import Iterable
from urllib.parse import parse_qs, urlsplit

from websockets.http11 import Request

from handcue.errors import InputError

_SHORTEST_TOKEN = 8


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class AccessPolicy:
    def __init__(self, host: str, token: str | None, origins: Iterable[str]) -> None:
        if not _is_loopback(host) and len(token or "") < _SHORTEST_TOKEN:
            raise InputError(
                f"listening on {host or 'every address'} needs a token of {_SHORTEST_TOKEN} or "
                "more characters: set HANDCUE_TOKEN or give --token"
            )
        self.host, self.token = host, token
        self._origins = {origin.rstrip("/").lower() for origin in origins}

    def refusal(self, request: Request) -> str | None:
        """Why a WebSocket may not open, if it may not."""
        host, origin, bearer = (
            ", ".join(request.headers.get_all(name)) for name in ("Host", "Origin", "Authorization")
        )
        try:
            named = urlsplit(f"//{host}").hostname
            query = parse_qs(urlsplit(request.path).query)
        except ValueError:
            return "the address is malformed"
        # Programs send no origin. Browsers always do, and a page cannot forge it.
        if origin and origin.lower() not in {
            f"http://{host.lower()}",
            f"https://{host.lower()}",
            *self._origins,
        }:
            return "this page's origin may not connect; see --allow-origin"
        if self.token:
            shown = query.get("token", [bearer.removeprefix("Bearer ")])[0]
            matches = secrets.compare_digest(
                *(t.encode(errors="replace") for t in (shown, self.token))
            )
            return None if matches else "a token is needed: add ?token=... to the address"
        # Any site can point a name of its own at this machine, and so share our origin.
        return None if _is_loopback(named) else "use 127.0.0.1 or localhost in the address"
