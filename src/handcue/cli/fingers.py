"""`handcue fingers add` and `fill`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from handcue.cli import finger_models, options
from handcue.cli.console import say
from handcue.errors import InputError
from handcue.extras import require_extra
from handcue.formats.text import naming

if TYPE_CHECKING:
    from handcue.formats.bodies import Body
    from handcue.hand.skeleton import Floats


def register(commands: options.Commands) -> None:
    group = commands.add_parser("fingers", help="Give fingers to body-only motion.")
    actions = group.add_subparsers(metavar="ACTION", required=True)
    parsers = [
        options.add_command(actions, *pair) for pair in (("add", run_add), ("fill", run_fill))
    ]
    for parser in parsers:
        parser.add_argument(
            "file", type=Path, metavar="IN", help=".bvh, SMPL .npz or landmark .npz"
        )
        parser.add_argument("-o", "--output", type=Path, metavar="OUT", required=True)
        parser.add_argument("--model", default="default", metavar="M")
        parser.add_argument("--preview", type=Path, metavar="OUT.gif|mp4")
        parser.add_argument(
            "--video", type=Path, metavar="CLIP", help="of the landmarks, for a model with images"
        )
        finger_models.add_body_options(parser)
    parsers[0].add_argument("--wrists", action="store_true", help="also animate a rig's wrists")
    parsers[0].add_argument("--replace", action="store_true", help="lose fingers that already move")
    finger_models.register(actions)


def run_add(args: argparse.Namespace) -> None:
    """Make fingers from the motion of the arms."""
    from handcue import fingers
    from handcue.fingers.model import load_finger_model

    model = load_finger_model(args.model)
    if model.info.windows and args.file.suffix.lower() == ".npy":
        return finger_models.add_to_windows(args, model)
    body, images = _open(args)
    with naming(args.file):
        result = fingers.add(body, model, wrists=args.wrists, replace=args.replace, images=images)
    _save(args, body, result)


def run_fill(args: argparse.Namespace) -> None:
    """Keep the hands that a tracker saw, and fill its gaps."""
    from handcue import fingers
    from handcue.fingers.model import load_finger_model

    model, (body, images) = load_finger_model(args.model), _open(args)
    with naming(args.file):
        result = fingers.fill(body, model, images)
    _save(args, body, result)


def _open(args: argparse.Namespace) -> tuple["Body", "Floats | None"]:
    from handcue.formats.bodies import read_body
    from handcue.formats.bodies.landmarks import Landmarks

    inputs = [args.file, Path(args.model), *filter(None, [args.video])]
    options.check_output(args.output, inputs)
    if args.preview:
        options.check_output(args.preview, inputs)
        if args.preview.suffix.lower() not in (".gif", ".mp4"):
            raise InputError(f"{args.preview}: a preview is a .gif or an .mp4")
        require_extra("plot", "--preview")
    body = read_body(args.file, finger_models.body_options(args))
    if args.output.suffix.lower() != body.ending:
        raise InputError(
            f"{args.output}: the output keeps its input's format; end it in {body.ending}"
        )
    if not args.video:
        return body, None
    if not isinstance(body, Landmarks):
        raise InputError(f"{args.file}: --video needs landmarks, which say where the wrists are")
    require_extra("train", "--video")
    require_extra("plot", "--video")
    from handcue.training.fingers.crops import CropReader

    return body, CropReader(args.resnet).of_video(args.video, body.figure(), body.camera)


def _save(args: argparse.Namespace, before: "Body", after: "Body") -> None:
    from handcue import fingers

    fingers.write(after, args.output)
    say(f"{args.output}: {len(after.times)} frames, {after.times[-1] - after.times[0]:.1f} s")
    if args.preview:
        from handcue.fingers.preview import write_preview

        write_preview(args.preview, after, before)
