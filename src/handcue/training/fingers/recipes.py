"""From what a user chose to a training run for a finger model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from handcue.fingers.model import FingerModel
from handcue.formats.bodies.collection import MocapClip
from handcue.formats.bodies.windows import Windows
from handcue.hand.skeleton import Floats
from handcue.training import FINGER_STEPS
from handcue.training.fingers.job import Recipe, train_ours, train_paper
from handcue.training.loop import Job


@dataclass(frozen=True)
class Choices:
    method: str
    steps: int | None
    start: FingerModel | None
    adversarial: float

    def recipe(self, data: str) -> Recipe:
        steps = self.steps or FINGER_STEPS["fine-tuning" if self.start else self.method]
        return Recipe(data, steps, self.start, self.adversarial * (self.method == "body2hands"))


def train_on_windows(windows: Windows, choices: Choices, job: Job) -> None:
    train_paper(windows, choices.recipe(f"{len(windows.body)} windows"), job)


def train_on_clips(
    clips: Sequence[MocapClip],
    held_out: str,
    choices: Choices,
    job: Job,
    image_features: Callable[[MocapClip], Floats] | None = None,
) -> None:
    minutes = sum(clip.track.times[-1] - clip.track.times[0] for clip in clips) / 60
    people = ", ".join(dict.fromkeys(clip.person for clip in clips))
    data = f"{len(clips)} takes, {minutes:.1f} minutes, of {people}; held out: {held_out}"
    job.say(data)
    if choices.method == "handcue":
        train_ours(clips, choices.recipe(data), job)
    else:
        images = list(map(image_features, clips)) if image_features else None
        train_paper(clips, choices.recipe(data), job, images)
