"""What one studio page asks of the server: sources, examples and taught gestures."""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable
from typing import Any

from websockets.asyncio.server import ServerConnection

from handcue.errors import InputError
from handcue.formats.hands.frames import ReadOptions
from handcue.formats.hands.reading import parse_recording
from handcue.gestures.taught.examples import checked_tracks
from handcue.gestures.taught.gestures import MAX_EXAMPLES, checked_name
from handcue.hand.recording import Recording
from handcue.hand.synthetic import GESTURES
from handcue.live import sources
from handcue.live.hub import Hub
from handcue.live.outbox import Outbox
from handcue.live.pictures import Pictures
from handcue.live.stream import Stream

Message = dict[str, Any]
Handler = Callable[[Message], Awaitable[None]]
_MAX_UPLOAD_BYTES = 32 * 2**20
_PICTURE, _UPLOAD = b"\x01", b"\x02"


class StudioSession:
    def __init__(
        self, hub: Hub, shared: Stream, own: Stream, outbox: Outbox, connection: ServerConnection
    ) -> None:
        self._hub, self._shared, self._stream = hub, shared, own
        self._outbox, self._connection, self._pictures = outbox, connection, Pictures(hub)
        self._playing: asyncio.Task[None] | None = None
        self._demo_label: str | None = None
        self._upload = bytearray()
        self._examples: list[Recording] = []
        self._recording: Stream | None = None

    def handlers(self) -> dict[str, Handler]:
        return {
            "studio": self._studio,
            "play": self._play,
            "stop": self.stop,
            "record": self._record,
            "keep": self._keep,
            "discard": self._discard,
            "teach": self._teach,
            "remove": self._remove,
            "export": self._export,
        }

    async def binary(self, kind: bytes, content: bytes) -> None:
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

    async def _studio(self, message: Message) -> None:
        self._hub.studios.add(self._outbox)
        self._outbox.send("state", **self._hub.state())

    async def _play(self, message: Message) -> None:
        upload, self._upload = bytes(self._upload), bytearray()
        label = message.get("label")
        if label not in (None, *GESTURES):
            raise InputError(f"the synthetic hand has no gesture {label!r:.40}")
        await self.stop(message)
        source, self._demo_label = sources.demo(label), label
        if message.get("upload"):
            source = sources.replay(await asyncio.to_thread(_parsed, upload))
        self._playing = asyncio.create_task(sources.play(source, self._stream))

    async def stop(self, message: Message) -> None:
        if self._playing:
            self._playing.cancel()
        self._playing = self._demo_label = None
        self._stream.flush()
        await self._pictures.close()

    async def _record(self, message: Message) -> None:
        if self._demo_label:  # like a person, the synthetic hand waits for its cue
            await self._play({"label": self._demo_label})
        self._recording = self._shared if message.get("shared") else self._stream
        self._recording.start_keeping()

    async def _keep(self, message: Message) -> None:
        stream, self._recording = self._recording, None
        if not (example := stream and stream.stop_keeping()):
            raise InputError("no hand was seen")
        checked_tracks(example)
        self._examples = [*self._examples, example][-MAX_EXAMPLES:]

    async def _discard(self, message: Message) -> None:
        self._examples = []

    async def _teach(self, message: Message) -> None:
        name = checked_name(message.get("name"))
        if not self._examples:
            raise InputError("record an example first")
        await self._hub.change(lambda gestures: gestures.add(name, self._examples))
        self._examples = []

    async def _remove(self, message: Message) -> None:
        name = checked_name(message.get("name"))
        await self._hub.change(lambda gestures: gestures.remove(name))

    async def _export(self, message: Message) -> None:
        content = await asyncio.to_thread(self._hub.file.read_bytes)
        # Past the outbox, whose limit this may exceed; the wait holds up only this client.
        await self._connection.send(
            json.dumps({"type": "file", "base64": base64.b64encode(content).decode()})
        )


def _parsed(upload: bytes) -> Recording:
    try:
        return parse_recording(upload, ReadOptions())
    except InputError as error:
        advice = ". Options go to `handcue convert FILE -o FILE.hands`; then open that file here"
        raise InputError(f"{error}{advice * ('--' in str(error))}") from None
