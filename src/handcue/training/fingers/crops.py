"""ResNet-34 features of the pictures around the wrists, for the body-plus-image variant."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps

from handcue.body.track import WRISTS, BodyTrack
from handcue.errors import InputError
from handcue.fingers.drawing import draw_hand
from handcue.formats.bodies.collection import MocapClip
from handcue.hand.skeleton import Floats
from handcue.hand.trackers import MediaPipe
from handcue.training.resnet import ResNet
from handcue.video.movie import read_movie

_PIXELS, _EVERY_S, _BATCH = 64, 0.1, 128
_SIDE_IN_SHOULDERS = 1.3
_Crop = tuple[int, int, Image.Image]
"""A frame, a side, and that hand's picture."""


class CropReader:
    """Gives (T, 2, 512). A crop stands for a tenth of a second; an unseen hand gives zeros."""

    def __init__(self, weights: Path | None = None) -> None:
        self._network = ResNet(34).eval()
        self._network.load_imagenet(weights)

    def of_clip_video(self, clip: MocapClip) -> Floats:
        if clip.camera is None:
            raise InputError(f"{clip.path}: a rig has no video; train with images on landmarks")
        return self.of_video(clip.path.with_suffix(".mp4"), clip.track, clip.camera)

    def of_video(self, video: Path, track: BodyTrack, camera: MediaPipe) -> Floats:
        """The video's first frame goes with the landmarks' time 0."""

        def crops() -> Iterator[_Crop]:
            frames, half = list(_chosen(track)), _side(track) / 2
            for time, picture in read_movie(video):
                while frames and track.times[frames[0]] <= time + 0.01:
                    frame, image = frames.pop(0), Image.fromarray(picture())
                    image = ImageOps.mirror(image) if camera.mirrored else image
                    for side, (x, y, _) in enumerate(track.body[frame, WRISTS]):
                        x, y = x % 1 if camera.mirrored else x, -y
                        if 0 <= x <= 1 and 0 <= y <= image.height / image.width:
                            box = image.width * np.array([x - half, y - half, x + half, y + half])
                            yield (
                                frame,
                                side,
                                image.crop(tuple(box.tolist())).resize((_PIXELS, _PIXELS)),
                            )
            if len(frames) * _EVERY_S > 1:
                raise InputError(
                    f"{video}: ends {len(frames) * _EVERY_S:.0f} s before the landmarks"
                )

        return self._features(crops(), track)

    def of_drawn_clip(self, clip: MocapClip) -> Floats:
        """Synthetic crops, drawn from the true hands."""
        track, hands = clip.track, clip.track.hands
        assert hands is not None
        scale = _PIXELS / _side(track)

        def crops() -> Iterator[_Crop]:
            for frame, side in itertools.product(_chosen(track), (0, 1)):
                pixels = (hands[frame, side] - track.body[frame, WRISTS][side]) * (
                    scale,
                    -scale,
                    1,
                )
                if np.isfinite(pixels).all():
                    image = Image.new("RGB", (_PIXELS, _PIXELS))
                    draw_hand(ImageDraw.Draw(image), pixels + (_PIXELS / 2, _PIXELS / 2, 0), 2)
                    yield frame, side, image

        return self._features(crops(), track)

    @torch.inference_mode()
    def _features(self, crops: Iterable[_Crop], track: BodyTrack) -> Floats:
        features = np.zeros((len(track.times), 2, self._network.outputs), np.float32)
        crops = iter(crops)
        while batch := list(itertools.islice(crops, _BATCH)):
            frames, sides, images = zip(*batch, strict=True)
            pixels = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255
            features[frames, sides] = self._network(pixels).numpy()
        chosen = _chosen(track)
        return features[
            chosen[np.interp(range(len(features)), chosen, range(len(chosen))).round().astype(int)]
        ]


def _chosen(track: BodyTrack) -> np.ndarray:
    return np.unique((track.times + 1e-3) // _EVERY_S, return_index=True)[1]


def _side(track: BodyTrack) -> float:
    across = (track.body[:, 0] - track.body[:, 1])[:, :2]
    return _SIDE_IN_SHOULDERS * float(np.nanmedian(np.linalg.norm(across, axis=1)))
