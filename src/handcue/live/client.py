"""One WebSocket connection and the messages that it may send."""

import asyncio
import base64
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

from websockets import ConnectionClosed
from websockets.asyncio.server import ServerConnection

from handcue.errors import InputError
from handcue.formats.frames import ReadOptions
from handcue.formats.reading import parse_recording
from handcue.gestures.taught.examples import checked_name, example_motion
from handcue.gestures.taught.gestures import MAX_EXAMPLES
from handcue.hand.recording import Recording
from handcue.hand.skeleton import checked_hand
from handcue.hand.synthetic import GESTURES
from handcue.hand.trackers import MediaPipe, Tracker, resolve_tracker
from handcue.live import sources
from handcue.live.hub import Hub
from handcue.live.outbox import Outbox
from handcue.live.pictures import Pictures
from handcue.live.stream import Stream

MAX_MESSAGE_BYTES = 2**20
_MAX_TEXT, _MAX_UPLOAD_BYTES = 2**16, 32 * 2**20
_RATE, _BURST = 1000, 5000
_COSTLY = 50  # frames that any other message counts as
_PICTURE, _UPLOAD = b"\x01", b"\x02"
_Message = dict[str, Any]


class Client:
    def __init__(self, hub: Hub, shared: Stream, connection: ServerConnection) -> None:
        self._hub, self._shared, self._connection = hub, shared, connection
        self._outbox = Outbox(connection)
        self._stream, self._pictures = Stream(hub, self._outbox), Pictures(hub)
        self._playing: asyncio.Task[None] | None = None
        self._demo_label: str | None = None
        self._upload = bytearray()
        self._examples: list[Recording] = []
        self._recording: Stream | None = None
        self._allowance, self._counted_at, self._warned_at = float(_BURST), time.monotonic(), 0.0

    async def run(self) -> None:
        try:
            async for message in self._connection:
                cost = _COSTLY
                try:
                    cost = await self._handle(message)
                except (InputError, OSError) as error:
                    self._outbox.send("error", message=str(error)[:400], refused=True)
                await self._keep_pace(cost)
        except ConnectionClosed:
            pass
        finally:
            self._hub.subscribers.discard(self._outbox)
            self._hub.studios.discard(self._outbox)
            await self._stop({})

    async def _handle(self, raw: str | bytes) -> int:
        """Returns what the message counts as against the client's rate."""
        if isinstance(raw, bytes):
            return await self._binary(raw[:1], raw[1:])
        if len(raw) > _MAX_TEXT:
            raise InputError(
                f"the message is too large; the limit for text is {_MAX_TEXT >> 10} kB"
            )
        try:
            message = json.loads(raw)
            kind = message["type"]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise InputError('a message must be a JSON object with a "type"') from None
        if kind == "frame":
            self._frame(message)
            return 1
        if not isinstance(kind, str) or kind not in _HANDLERS:
            raise InputError(f"unknown type {kind!r:.40}; there are: frame, {', '.join(_HANDLERS)}")
        await _HANDLERS[kind](self, message)
        self._outbox.send("done", request=kind)
        return 1 if kind == "ping" else _COSTLY

    async def _keep_pace(self, cost: int) -> None:
        """A client that is too fast is told so and read more slowly; it loses no frames."""
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._counted_at) * _RATE, _BURST) - cost
        self._counted_at = now
        if self._allowance < 0 and now - self._warned_at > 5:
            self._warned_at = now
            self._outbox.send(
                "error", message=f"too fast: the limit is {_RATE} frames a second", refused=False
            )
        await asyncio.sleep(max(-self._allowance, 0) / _RATE)  # even a pause of 0 lets others in

    def _frame(self, message: _Message) -> None:
        if missing := [key for key in ("tracker", "time", "joints") if key not in message]:
            raise InputError(f'a frame needs "{missing[0]}"')
        hand, facing = checked_hand(message.get("hand", "right")), message.get("facing")
        self._stream.update(_tracker_of(message), message["joints"], message["time"], hand, facing)

    async def _binary(self, kind: bytes, content: bytes) -> int:
        if kind == _PICTURE:
            sighting = await self._pictures.track(content)
            self._stream.show(sighting.tracker, sighting.time, sighting.hands)
            self._outbox.send("done", request="picture")
        elif kind != _UPLOAD:
            raise InputError("send JSON as text; a binary message begins with byte 1 or 2")
        elif len(self._upload) + len(content) > _MAX_UPLOAD_BYTES:
            self._upload.clear()
            raise InputError(f"the file is over the limit of {_MAX_UPLOAD_BYTES >> 20} MB")
        else:
            self._upload += content
            self._outbox.send("done", request="upload")
        return 10

    async def _ping(self, message: _Message) -> None:
        """Its answer says that every frame before it has been dealt with."""

    async def _flush(self, message: _Message) -> None:
        self._stream.flush()

    async def _subscribe(self, message: _Message) -> None:
        self._hub.subscribers.add(self._outbox)

    async def _studio(self, message: _Message) -> None:
        self._hub.studios.add(self._outbox)
        self._outbox.send("state", **self._hub.state())

    async def _play(self, message: _Message) -> None:
        upload, self._upload = bytes(self._upload), bytearray()
        label = message.get("label")
        if label not in (None, *GESTURES):
            raise InputError(f"the synthetic hand has no gesture {label!r:.40}")
        await self._stop(message)
        source, self._demo_label = sources.demo(label), label
        if message.get("upload"):
            options = ReadOptions(_tracker_of(message) if message.get("tracker") else None)
            source = sources.replay(await asyncio.to_thread(parse_recording, upload, options))
        self._playing = asyncio.create_task(sources.play(source, self._stream))

    async def _stop(self, message: _Message) -> None:
        if self._playing:
            self._playing.cancel()
        self._playing = self._demo_label = None
        self._stream.flush()
        await self._pictures.close()

    async def _record(self, message: _Message) -> None:
        if self._demo_label:  # like a person, the synthetic hand waits for its cue
            await self._play({"label": self._demo_label})
        self._recording = self._shared if message.get("shared") else self._stream
        self._recording.start_keeping()

    async def _keep(self, message: _Message) -> None:
        stream, self._recording = self._recording, None
        if not (example := stream and stream.stop_keeping()):
            raise InputError("no hand was seen")
        example_motion(example)
        self._examples = [*self._examples, example][-MAX_EXAMPLES:]

    async def _discard(self, message: _Message) -> None:
        self._examples = []

    async def _teach(self, message: _Message) -> None:
        name = checked_name(message.get("name"))
        if not self._examples:
            raise InputError("record an example first")
        await self._hub.change(lambda gestures: gestures.add(name, self._examples))
        self._examples = []

    async def _remove(self, message: _Message) -> None:
        name = checked_name(message.get("name"))
        await self._hub.change(lambda gestures: gestures.remove(name))

    async def _export(self, message: _Message) -> None:
        content = await asyncio.to_thread(self._hub.file.read_bytes)
        # Past the outbox, whose limit this may exceed; the wait holds up only this client.
        await self._connection.send(
            json.dumps({"type": "file", "base64": base64.b64encode(content).decode()})
        )


_HANDLERS: dict[str, Callable[[Client, _Message], Awaitable[None]]] = {
    "ping": Client._ping,
    "flush": Client._flush,
    "subscribe": Client._subscribe,
    "studio": Client._studio,
    "play": Client._play,
    "stop": Client._stop,
    "record": Client._record,
    "keep": Client._keep,
    "discard": Client._discard,
    "teach": Client._teach,
    "remove": Client._remove,
    "export": Client._export,
}


def _tracker_of(message: _Message) -> Tracker:
    if str(message["tracker"]).lower() != MediaPipe.name:
        return resolve_tracker(str(message["tracker"]))
    if "width" not in message or "height" not in message:
        raise InputError('mediapipe frames need the image\'s "width" and "height" in pixels')
    return MediaPipe(message["width"], message["height"], message.get("mirrored", False))
