"""The training config for one labelled data set, and how to hold part of it out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from handcue.datasets import Dataset
from handcue.errors import InputError
from handcue.formats.labels.contests import CONTESTS, LONGEST_GESTURE_S, Contest, everyday_label
from handcue.gestures.taught.timeline import lead_hand
from handcue.graph.settings import DecoderSettings
from handcue.hand.trackers import MediaPipe
from handcue.training import contests
from handcue.training.augment import Augmentation
from handcue.training.clips import Clip, clips_of, renamed, ticks_by_label, with_doubts
from handcue.training.corpus.recorded import Example
from handcue.training.corpus.shapes import last_until_release
from handcue.training.corpus.synthetic import synthetic_clips
from handcue.training.corpus.variants import tight_clips
from handcue.training.narrowing import narrowed
from handcue.training.network import WIDTH
from handcue.training.sources import Source
from handcue.training.targets import POSE_WAIT_S, Vocabulary, infer_vocabulary

_SYNTHETIC_SHARE = 0.3
_EXTRA_WEIGHT, _IDLE_WEIGHT = 0.35, 0.12


@dataclass(frozen=True)
class TrainingConfig:
    """Everything that our network is trained on."""

    sources: Sequence[Source]
    vocabulary: Vocabulary
    augmentation: Augmentation
    decoder: DecoderSettings
    width: int = WIDTH
    peak_weight: float = 0.0
    """The cost, in ticks, of the highest false reading in a stretch. One is enough to fire."""
    muon: bool = False
    """Whether Muon trains the hidden matrices. It learns more a step than AdamW does."""
    coverage: float = 0.7
    """The share of true starts and ends that spans should reach. Over a half, they widen where the
    network is unsure."""
    tuning_rate: float = 2e-3
    """The highest learning rate, when training starts from a model."""


def vocabulary_of(dataset: Dataset) -> Vocabulary:
    clips = _loose_clips(dataset) if dataset.clips else _clips(dataset)
    vocabulary = infer_vocabulary(clips)
    if not vocabulary.labels:
        raise InputError("no label covers a tracked hand, so there is nothing to learn")
    if dataset.contest is CONTESTS["shrec21"]:
        return contests.shrec21_vocabulary(vocabulary)
    return vocabulary


def config_of(
    dataset: Dataset, vocabulary: Vocabulary, seed: int, steps: int, extra: Dataset | None = None
) -> TrainingConfig:
    clips = _clips(dataset)
    if dataset.contest is CONTESTS["shrec21"]:
        clips = list(map(contests.with_whole_pointing, clips))
    clips = [_without_fleeting_poses(clip, vocabulary) for clip in clips]
    if not any(clip.spans for clip in clips):
        raise InputError("no gestures are left to train on; try --validate-on none")
    sources = [Source(clips, 1 - _SYNTHETIC_SHARE, gesture_share=0.55)]
    if dataset.contest:
        # The synthetic hand knows the contests' gestures, in styles that their few people lack.
        synthetic = contests.synthetic_twins(
            vocabulary, dataset.contest.name, seed, min(steps, 1000)
        )
        sources += [Source(synthetic, _SYNTHETIC_SHARE, gesture_share=0.55)] if synthetic else []
    if extra and (borrowed := _borrowed(extra, dataset, vocabulary)):
        sources.append(Source(borrowed, _EXTRA_WEIGHT, gesture_share=0.55))
    decoder = contests.DECODERS[dataset.contest.name] if dataset.contest else DecoderSettings()
    return TrainingConfig(sources, vocabulary, Augmentation(), decoder)


def for_tuning(config: TrainingConfig, contest: Contest | None) -> TrainingConfig:
    """A network that knows many hands can take harder lessons from a contest's few people."""
    if not contest:
        return replace(config, muon=True)
    return replace(
        config,
        sources=[replace(source, mined_share=0.15) for source in config.sources],
        augmentation=Augmentation((14, 20, 12), 11, 0.15, glitch_share=0.25),
        muon=True,
        **contests.TUNING[contest.name],
    )


def clips_config(
    dataset: Dataset, vocabulary: Vocabulary, seed: int, steps: int, extra: Dataset | None = None
) -> TrainingConfig:
    """For clips with no boundaries, which are spliced into streams and timed by the network."""
    clips = _loose_clips(dataset)
    if not any(clip.windows + clip.spans for clip in clips):
        raise InputError("no gestures are left to train on; try --validate-on none")
    drawing = Source((), gesture_share=1, restart_share=0.7, near_share=0.4)
    idle = list(
        synthetic_clips([], ["webxr", MediaPipe(1280, 720)], min(steps // 10 + 1, 100), seed)
    )
    sources = [
        replace(drawing, clips=[clip for clip in clips if clip.windows + clip.spans]),
        replace(
            drawing, clips=[clip for clip in clips if not clip.windows + clip.spans], weight=0.15
        ),
        # Clips alone never show a hand that is up to something else. It may chance on a label.
        replace(drawing, clips=idle, weight=_IDLE_WEIGHT, mined_share=0.3, trust=0.3),
        replace(
            drawing,
            clips=_borrowed(extra, dataset, vocabulary) if extra else [],
            weight=_EXTRA_WEIGHT,
        ),
    ]
    augmentation = Augmentation(webcam_share=0.15, glitch_share=0.15)
    sources = [source for source in sources if source.clips]
    return TrainingConfig(sources, vocabulary, augmentation, DecoderSettings(), muon=True)


def hold_out(dataset: Dataset, person: str | None) -> tuple[Dataset, Dataset] | None:
    """The rest, and one person (the last, if none is named) or else every fifth recording."""
    streams, people = dataset.streams, dataset.people
    if person is not None and person not in people:
        raise InputError(f"no person is named {person!r}; there are: {', '.join(people) or 'none'}")
    if person or len(people) > 1:
        person = person or people[-1]
        held, name = [stream for stream in streams if stream.person == person], f"person {person}"
    else:
        held, name = streams[::-5], "every fifth recording"
    names = {stream.name for stream in held}
    rest = [stream for stream in streams if stream.name not in names]
    if not all(any(stream.spans for stream in part) for part in (rest, held)):
        return None
    return replace(dataset, streams=rest), replace(dataset, streams=held, description=name)


def _loose_clips(dataset: Dataset) -> list[Clip]:
    clips: list[Clip] = []
    for stream in dataset.streams:
        label = stream.spans[0].label if stream.spans else ""
        for hand in lead_hand(stream.recording):
            clips += tight_clips(Example(stream.recording.of_hand(hand), "", label, label))
    return narrowed(clips)


def _clips(dataset: Dataset) -> list[Clip]:
    longest = LONGEST_GESTURE_S if dataset.contest else np.inf
    clips: list[Clip] = []
    for stream in dataset.streams:
        slips = [span for span in stream.spans if span.end - span.start > longest]
        spans = tuple(span for span in stream.spans if span not in slips)
        clips += clips_of(replace(stream, spans=spans), slips)
    return clips


def _without_fleeting_poses(clip: Clip, vocabulary: Vocabulary) -> Clip:
    """A pose that the tracker saw for only an instant would teach firing on any glimpse of it."""
    fleeting = [
        span
        for span in clip.spans
        if span.label in vocabulary.poses and span.end - span.start < POSE_WAIT_S
    ]
    doubts = [replace(span, end=span.end + 3) for span in fleeting]
    spans = tuple(span for span in clip.spans if span not in fleeting)
    return replace(with_doubts(clip, ticks_by_label(clip, doubts)), spans=spans)


def _borrowed(extra: Dataset, dataset: Dataset, vocabulary: Vocabulary) -> list[Clip]:
    """Another data set under this one's labels. Its other gestures become things to ignore."""
    names = {everyday_label(label): label for label in vocabulary.labels}
    theirs = {span.label for stream in extra.streams for span in stream.spans}
    clips = [renamed(clip, {k: everyday_label(k) for k in theirs}) for clip in _clips(extra)]
    if dataset.contest is CONTESTS["shrec21"]:
        clips = [contests.closing_only(last_until_release(clip)) for clip in clips]
    return [renamed(clip, names) for clip in clips]
