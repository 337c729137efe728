"""The HIERARCHY part of a BVH file, kept as text so that an edit changes nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from handcue.body.animation import Joint
from handcue.errors import InputError, without_absurd
from handcue.hand.skeleton import Floats

_MAX_JOINTS = 2000
_TOKEN = re.compile(
    r"(?P<joint>(?:root|joint)[ \t]+(?P<name>[^{\r\n]*[^{\s])\s*\{)|(?P<site>end\s+site[^{]*\{)"
    r"|offset(?P<offset>(?:\s+[^\s{}]+){3})|(?P<close>\})|(?P<other>\S+)",
    re.IGNORECASE,
)
_CHANNELS = re.compile(r"\s+(\d+)((?:\s+[xyz](?:position|rotation|scale)\b)*)", re.IGNORECASE)


@dataclass
class _Node:
    joint: Joint
    channels: list[str] = field(default_factory=list)
    """Such as "xrotation"."""
    first_column: int = 0
    end_column: int = 0
    """After the last column of its descendants."""
    close: int = 0
    site: tuple[int, int] | None = None


class Hierarchy:
    def __init__(self, text: str, first: int) -> None:
        """`first` is where the joints begin in `text`."""
        self.text, self._first = text, first
        self._nodes: list[_Node] = []
        self.width = 0
        self._parse()
        self.joints = [node.joint for node in self._nodes]

    def columns(self, joint: int, kind: str) -> tuple[str, list[int]]:
        """The axes and columns of a joint's "rotation" or "position" channels."""
        node = self._nodes[joint]
        own = [index for index, channel in enumerate(node.channels) if channel[1:] == kind]
        return "".join(node.channels[i][0] for i in own), [node.first_column + i for i in own]

    def with_fingers(
        self, parent: int, fingers: Sequence[Sequence[Joint]]
    ) -> tuple[Hierarchy, int]:
        """The new hierarchy, and the column where the new channels go. The parent's end site
        makes way, since readers take it to close the chain."""
        node, text = self._nodes[parent], self.text
        newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
        indent = re.split(r"[\r\n]", text[: node.close])[-1]
        step = re.search(r"[\r\n]([ \t]+)\S", text)
        order = self.columns(parent, "rotation")[0]
        lines = [
            line
            for finger in fingers
            for line in _chain_lines(
                finger, order if len(order) == 3 else "zxy", step[1] if step else ""
            )
        ]
        indent = indent if indent.isspace() else ""
        block = "".join(f"{newline}{indent}{line}" for line in lines) + newline + indent
        start, stop = node.site or (node.close, node.close)
        before = (text[:start].rstrip() + text[stop : node.close]).rstrip()
        return Hierarchy(before + block + text[node.close :], self._first), node.end_column

    def _parse(self) -> None:
        text, nodes, at = self.text, self._nodes, self._first
        inside: list[int] = []
        site_from = None
        while token := _TOKEN.search(text, at):
            at, node = token.end(), nodes[inside[-1]] if inside else None
            if token["joint"] and site_from is None and len(nodes) < _MAX_JOINTS:
                nodes.append(_Node(Joint(token["name"], inside[-1] if inside else -1, np.zeros(3))))
                inside.append(len(nodes) - 1)
            elif node and token["site"] and site_from is None:
                site_from = token.start()
            elif node and token["offset"]:
                part = "offset" if site_from is None else "end"
                node.joint = replace(node.joint, **{part: self._vector(token)})  # type: ignore[arg-type]
            elif node and token["close"] and site_from is not None:
                node.site, site_from = (site_from, at), None
            elif node and token["close"]:
                node.close, node.end_column = token.start(), self.width
                inside.pop()
            elif node and token[0].lower() == "channels" and (found := _CHANNELS.match(text, at)):
                node.channels = found[2].lower().split()
                node.first_column = self.width
                at = found.end()
                if found[1] != str(len(node.channels)):
                    raise self._fault(token, f"expected {found[1][:9]} channels, such as Xrotation")
                self.width += len(node.channels)
            elif len(nodes) >= _MAX_JOINTS:
                raise self._fault(token, f"over the limit of {_MAX_JOINTS} joints")
            else:
                raise self._fault(token, f"{token[0][:40]!r} does not belong here")
        if inside or not self.width:
            raise InputError("the hierarchy is cut short before MOTION")

    def _vector(self, token: re.Match[str]) -> Floats:
        try:
            return np.asarray_chkfinite(without_absurd(np.array(token["offset"].split(), float)))
        except ValueError:
            raise self._fault(token, "an offset must be three numbers") from None

    def _fault(self, token: re.Match[str], cause: str) -> InputError:
        return InputError(f"line {len(self.text[: token.start() + 1].splitlines())}: {cause}")


def _chain_lines(chain: Sequence[Joint], order: str, step: str) -> Iterator[str]:
    def offset(vector: Floats) -> str:
        return "OFFSET " + " ".join(f"{value:.6f}" for value in vector)

    joint, *rest = chain
    lines = [offset(joint.offset), "CHANNELS 3 " + " ".join(f"{a.upper()}rotation" for a in order)]
    if joint.end is not None:
        lines += ["End Site", "{", step + offset(joint.end), "}"]
    yield from (f"{step}JOINT {joint.name}", step + "{")
    yield from (2 * step + line for line in lines)
    yield from (step + line for line in (_chain_lines(rest, order, step) if rest else ()))
    yield step + "}"
