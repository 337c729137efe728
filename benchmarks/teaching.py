"""Taught gestures on recorded people, beside plain nearest-neighbour time warping.

    python benchmarks/teaching.py DATA

The plain method matches whole examples. It runs on the joints, and on the hidden state of the
`shrec22` network, which has seen none of these people. It gets the threshold that is best in
hindsight on the webcam streams, which flatters it.
"""

import argparse
import functools
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np

import handcue
from handcue.gestures.model import load_model
from handcue.gestures.motion import motion_runs
from handcue.training.corpus.recorded import clip_set, conversation, webcam_prompts

EXAMPLE_S, EARLY_S, PROMPT_S = 2.5, 0.4, 3.0
QUIET_S = 1.5


def taught_events(examples):
    gestures = handcue.Gestures(examples)

    def events(recording):
        found = handcue.detect(recording, gestures=gestures, only=list(gestures))
        return [(event.time, event.label, 0) for event in found if event.phase == "start"]

    return events


def joints_of(motion):
    return (motion * np.append(np.ones(21), 0.3)[:, None]).reshape(len(motion), -1)


def embedding_of(motion):
    """What the network's last block takes in, which is the newest row of its history."""
    model = load_model("shrec22")
    state, rows = model.initial_state, []
    for first in range(0, len(motion), 32):
        chunk = motion[first : first + 32]
        _, state = model.run(chunk, np.zeros((len(chunk), 1), np.float32), state)
        rows.append(state[1][-len(motion[first : first + 32]) :])
    return np.concatenate(rows)


@functools.cache
def described(recording, describe):
    runs = (run for hand in recording.hands for run in motion_runs(recording, hand, 20))
    return [(run.times, describe(motion)) for run, motion in runs if len(motion) > 3]


def plain_events(describe, examples):
    """The best match in each neighbourhood, with its distance, to be thresholded later."""
    named = [
        (n, run[1])
        for n, own in examples.items()
        for r in own
        for run in described(r, describe)[:1]
    ]
    cells = np.concatenate([np.pad(template, ((2, 0), (0, 0))) for _, template in named])
    lengths = np.array([len(template) for _, template in named])
    ends = np.cumsum(lengths + 2) - 1

    def events(recording):
        found = []
        for times, features in described(recording, describe):
            squares = (features**2).sum(1)[:, None] - 2 * features @ cells.T + (cells**2).sum(1)
            paths, distances = np.full(len(cells), np.inf), []
            for costs in np.sqrt(squares.clip(0)):
                paths[ends - lengths], paths[ends - lengths - 1] = 0, np.inf
                paths[2:] = costs[2:] + np.min(
                    [paths[2:], paths[1:-1], paths[:-2] + costs[1:-1]], 0
                )
                distances.append(paths[ends] / lengths)
            best, reach = np.min(distances, 1), round(20 * QUIET_S)
            for tick in np.flatnonzero(np.isfinite(best)):
                if best[tick] == best[max(tick - reach, 0) : tick + reach].min():
                    # A whole example ends well after its gesture, so the event is dated back.
                    found.append(
                        (times[tick] - 1, named[np.argmin(distances[tick])][0], best[tick])
                    )
        return sorted(found)

    return events


def webcam_trial(stream, count, method):
    prompts = defaultdict(list)
    for span in stream.spans:
        prompts[span.label].append(span)
    cut = {
        n: [stream.recording.between(s.start, s.start + EXAMPLE_S) for s in own[:count]]
        for n, own in prompts.items()
    }
    events = method(cut)
    return (
        events,
        events(stream.recording),
        [span for own in prompts.values() for span in own[:count]],
    )


def counts(stream, events, used, threshold):
    """Found, false and asked. Any event but the first right one after a prompt is false."""
    found, false = set(), 0
    for time, label, distance in events:
        prompt = next((s for s in stream.spans[::-1] if s.start - EARLY_S <= time), None)
        prompt = prompt if prompt and time < prompt.start + PROMPT_S else None
        if distance <= threshold and prompt not in used:
            right = prompt and prompt.label == label and prompt not in found
            found.update([prompt] if right else [])
            false += not right
    return np.array([len(found), false, len(stream.spans) - len(used)])


def report(name, method, streams, clips, talk):
    for count in (1, 3):
        trials = [webcam_trial(stream, count, method) for stream in streams]

        def tally(threshold, trials=trials):
            return np.array(
                [counts(s, *trial[1:], threshold) for s, trial in zip(streams, trials, strict=True)]
            )

        options = np.quantile([e[2] for trial in trials for e in trial[1]], np.linspace(0, 1, 41))
        threshold = max(options, key=lambda value, tally=tally: (tally(value) @ (1, -1, 0)).sum())
        groups = {
            "all": tally(threshold),
            **{p: tally(threshold)[[s.person == p for s in streams]] for p in "ab"},
        }
        rates = (
            f"{g} {t[:, 0].sum() / t[:, 2].sum():.3f} / {t[:, 1].sum() / t[:, 2].sum():.3f}"
            for g, t in groups.items()
        )
        print(f"{name}: webcam from {count}, found / false:", ", ".join(rates), flush=True)
    elsewhere = sum(
        counts(other, events(other.recording), [], threshold)
        for stream, (events, _, _) in zip(streams, trials, strict=True)
        for other in streams
        if other is not stream
    )
    print(
        f"{name}: from 3, on the other streams:",
        "{:.3f} / {:.3f}".format(*elsewhere[:2] / elsewhere[2]),
    )
    # Each stream's gestures meet a fifth of the conversation.
    fired = sum(
        distance <= threshold
        for index, take in enumerate(talk)
        for _, _, distance in trials[index % len(trials)][0](take.recording)
    )
    hours = sum(take.recording.duration for take in talk) / 3600
    print(f"{name}: conversation, {fired / hours:.1f} false triggers an hour")
    events = method({label: own[:3] for label, own in clips.items()})
    right = sum(
        [label for _, label, _ in events(own[3])][:1] == [name] for name, own in clips.items()
    )
    print(f"{name}: Leap, {right} of {len(clips)} first events right", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    warnings.simplefilter("ignore", handcue.InputWarning)
    clips = defaultdict(list)
    for clip in clip_set("leap", data):
        if not clip.gesture.startswith("C_swipe"):  # these take both hands
            clips[clip.gesture].append(clip.recording)
    sources = webcam_prompts(data), clips, list(conversation(data))
    report("handcue", taught_events, *sources)
    report("plain, joints", functools.partial(plain_events, joints_of), *sources)
    report("plain, embedding", functools.partial(plain_events, embedding_of), *sources)


if __name__ == "__main__":
    main()
