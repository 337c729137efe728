"""Models made by a bundled model's recipe, each without some of its data, to be scored on that."""

import functools
import subprocess
import sys

from handcue.training.corpus.everyday import ORIGINS

THIRDS = ("first", "second", "third")
WHOLE_SETS = ("nvgesture", "shrec21")  # a webcam's and a Leap's
AS_DEFAULT = ("--from", "open", "--steps", "15000")
UNSCORED = ("charades", "leap", "mocap", "wlasl")


@functools.cache
def people(data):
    scored = (name for name in ORIGINS if name not in UNSCORED)
    return {name: sorted({s.person for s in ORIGINS[name].read(data)}) for name in scored}


def lacking(data, stand_in):
    """The people, as (source, person), that a stand-in is scored on."""
    if stand_in in THIRDS:
        part = slice(THIRDS.index(stand_in), None, len(THIRDS))
        return {(name, person) for name, own in people(data).items() for person in own[part]}
    if stand_in == "open":
        sets = [name for name in people(data) if "open" not in ORIGINS[name].models]
    else:
        sets = WHOLE_SETS
    return {(name, person) for name in sets for person in people(data)[name]}


def trained(data, folder, stand_in, without=None, options=AS_DEFAULT):
    """The path of a stand-in, which is trained if it is not there yet."""
    path = folder / f"{stand_in}.onnx"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        left_out = ",".join(sorted(map("/".join, without or lacking(data, stand_in))))
        command = ["train", data, "--everyday", "--leave-out", left_out, "-o", path]
        subprocess.run([sys.executable, "-m", "handcue", *command, *options], check=True)
    return path
