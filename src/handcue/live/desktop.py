"""Gestures as key presses, and the controls as the mouse, for whatever app has the focus."""

import sys
from collections.abc import Iterable
from typing import Any

from handcue.errors import InputError
from handcue.gestures.controls import Controls, PairControls
from handcue.hand.event import Event

try:
    import screeninfo
    from pynput import keyboard, mouse
except ImportError as error:  # pynput connects to the display as it is imported
    raise InputError("--key and --mouse need a desktop; on Linux, an X11 DISPLAY") from error

_KEYS = {name.replace("_", ""): key for name, key in keyboard.Key.__members__.items()}
_KEYS |= {"escape": keyboard.Key.esc, "return": keyboard.Key.enter, "plus": "+"}


class Keys:
    """Only the command line chooses keys. An event's label is looked up, and never typed."""

    def __init__(self, bindings: Iterable[tuple[str, str]]) -> None:
        self._chords = [(label, list(map(_key, keys.split("+")))) for label, keys in bindings]
        self._keyboard = keyboard.Controller()

    def __call__(self, event: Event) -> None:
        for label, chord in self._chords:
            if event.phase == "start" and event.label == label:
                with self._keyboard.pressed(*chord[:-1]):
                    self._keyboard.tap(chord[-1])


def _key(name: str) -> Any:
    name = name.strip().lower()
    if len(name) == 1:
        # On X11, pynput sends a character as an event that many apps ignore, but a keysym as a key.
        as_keysym = sys.platform == "linux" and name.isascii() and name.isalnum()
        return keyboard.KeyCode.from_vk(ord(name)) if as_keysym else name
    if not (key := _KEYS.get(name.replace("_", ""))):
        raise InputError(f"--key: no key is called {name!r:.40}; there are {', '.join(_KEYS)}")
    return key


class Mouse:
    """Follows one hand: the first in view, until another points or presses while it does not."""

    def __init__(self) -> None:
        try:
            self._screen = max(screeninfo.get_monitors(), key=lambda one: bool(one.is_primary))
        except screeninfo.ScreenInfoError:
            raise InputError("--mouse cannot find the screen's size") from None
        self._mouse = mouse.Controller()
        self._followed: tuple[int, str] | None = None
        self._steering = self._down = False

    def __call__(
        self, source: int, hand: str, now: Controls | PairControls | None, awake: bool
    ) -> None:
        now = now if awake and isinstance(now, Controls) else None
        if now and (not self._followed or (now.steering and not self._steering)):
            self._followed = source, hand
        if self._followed != (source, hand):
            return
        if now:
            (x, y), screen, self._steering = now.pointer, self._screen, now.steering
            left, top = round(x * (screen.width - 1)), round(y * (screen.height - 1))
            self._mouse.position = screen.x + left, screen.y + top
        else:
            self._followed = None
        if self._down != (down := bool(now and now.pressed)):
            (self._mouse.press if down else self._mouse.release)(mouse.Button.left)
            self._down = down
