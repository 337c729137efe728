"""Sending to one client without ever waiting for it."""

import asyncio
import json
from typing import Any

from websockets import CloseCode
from websockets.asyncio.server import ServerConnection, broadcast

_MAX_UNSENT_BYTES = 2**20
_GRACE_S = 2


class Outbox:
    def __init__(self, connection: ServerConnection) -> None:
        self._connection = connection
        self._closing: asyncio.Task[None] | None = None

    def send(self, kind: str, **fields: Any) -> None:
        self.send_text(json.dumps({"type": kind, **fields}))

    def send_text(self, text: str) -> None:
        if self._closing:
            return
        if self._connection.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
            self._closing = asyncio.create_task(self._drop())
        else:
            broadcast([self._connection], text)

    async def _drop(self) -> None:
        """The reason waits behind what is unread, so a client that reads nothing is cut off."""
        reason = "too slow: over 1 MB of messages were left unread"
        try:
            async with asyncio.timeout(_GRACE_S):
                await self._connection.close(CloseCode.TRY_AGAIN_LATER, reason)
        except TimeoutError:
            self._connection.transport.abort()
