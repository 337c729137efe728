"""The values in JSON or JSON Lines, read a block at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from handcue.errors import InputError
from handcue.formats.text import MAX_WHOLE_BYTES

_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e\ufeff]+|(?:#|//).*)*")
# Possessive, so that a brace in a comment begins nothing, and a row of # takes no time.
_JSON_START = re.compile(r"(?:[\s\ufeff]|(?:#|//).*)*+(?:\{|\[\s*[\[\]{])")


def looks_like_json(text: str) -> bool:
    return _JSON_START.match(text[:4096]) is not None


def json_values(blocks: Iterator[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """Each outermost object or list, with the line where it begins."""
    decoder = json.JSONDecoder()
    for first, text in blocks:
        position, line = 0, first
        while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
            try:
                value, position = decoder.raw_decode(text, gap.end())
            except json.JSONDecodeError as error:
                if error.pos >= len(text.rstrip()) and (more := _doubling(text, blocks)):
                    text += more  # the value goes on past this block
                    continue
                raise InputError(
                    f"line {first + error.lineno - 1}: broken JSON: {error.msg}"
                ) from None
            except RecursionError, ValueError:
                raise InputError(f"line {line}: JSON too deep or too large") from None
            line += gap[0].count("\n")
            if not isinstance(value, dict | list):
                raise InputError(f"line {line}: expected a JSON object for each row")
            yield line, value
            line += text.count("\n", gap.end(), position)


def _doubling(text: str, blocks: Iterator[tuple[int, str]]) -> str:
    """About as much again, so that parsing a long value afresh each time stays linear."""
    more = ""
    while len(more) < len(text) and (block := next(blocks, None)):
        more += block[1]
    if more and len(text) > MAX_WHOLE_BYTES:
        raise InputError(f"one JSON value is over {MAX_WHOLE_BYTES >> 20} MB; write JSON Lines")
    return more
