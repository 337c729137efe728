"""Taught gestures on sets that the embedding never saw, beside plain time warping.

    python benchmarks/teaching.py DATA FOLDER

FOLDER keeps a stand-in for the `default` embedding, which is trained first if it is missing. Plain
time warping gets the threshold that is best in hindsight, which flatters it.
"""

import argparse
import subprocess
import sys
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from plain_dtw import plain_events

import handcue
from handcue.gestures.taught.embedding import Embedding
from handcue.training.corpus.recorded import clip_set, conversation, webcam_prompts

EXAMPLE_S, EARLY_S, PROMPT_S = 2.5, 0.4, 3.0
COUNTS, ROUNDS, TAUGHT = range(1, 6), 8, 10
SPEAKER = "c"
LEFT_OUT = ("nvgesture", "leap", "webcam", "oil", f"conversation/{SPEAKER}")


def unseen_signs(signs):
    """A quarter of the words, each with all its variants."""
    words = sorted({sign.gesture.partition(".")[0] for sign in signs})[::4]
    return [sign for sign in signs if sign.gesture.partition(".")[0] in words]


def stand_in(data, folder, signs):
    path = folder / "stand-in.embedding"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        left_out = ",".join([*LEFT_OUT, *sorted({f"wlasl/{sign.gesture}" for sign in signs})])
        command = ["train", data, "--everyday", "--embedding", "--leave-out", left_out, "-o", path]
        command += ["--from", "open"]  # `default` has seen every set
        subprocess.run([sys.executable, "-m", "handcue", *command], check=True)
    return Embedding(path)


def taught_events(embedding, examples):
    gestures = handcue.Gestures(examples, embedding=embedding)

    def events(recording):
        found = handcue.detect(recording, gestures=gestures, only=list(gestures))
        return [(event.time, event.label, 0) for event in found if event.phase == "start"]

    return events


def best_in_hindsight(distances, gain):
    return max(np.quantile(distances, np.linspace(0, 1, 41)), key=gain)


def on_clips(method, clips, count):
    """Found, wrong and stray, with each example and each tested clip by another person."""
    people = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        people[clip.gesture][clip.person].append(clip.recording)
    names = sorted(name for name, own in people.items() if len(own) > max(COUNTS))
    rng, results = np.random.default_rng(0), []
    for _ in range(ROUNDS):
        takes = {}
        for name in rng.permutation(names)[: 2 * TAUGHT].tolist():
            theirs = [own[rng.integers(len(own))] for own in people[name].values()]
            takes[name] = [theirs[index] for index in rng.permutation(len(theirs))]
        taught = list(takes)[:TAUGHT]
        events = method({name: takes[name][:count] for name in taught})
        for name, own in takes.items():
            results += [(name * (name in taught), events(r)) for r in own[max(COUNTS) :][:2]]

    def figures(threshold):
        fired = [(name, [e[1] for e in own if e[2] <= threshold]) for name, own in results]
        found = [labels[:1] == [name] for name, labels in fired if name]
        wrong = [any(label != name for label in labels) for name, labels in fired if name]
        stray = [bool(labels) for name, labels in fired if not name]
        return np.mean(found), np.mean(wrong), np.mean(stray)

    distances = [event[2] for _, own in results for event in own]
    return figures(best_in_hindsight(distances, lambda t: np.dot(figures(t), (1, -1, -0.5))))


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


def on_streams(method, streams, talk, count):
    """Found and false for each gesture asked for, and false triggers an hour in conversation."""
    trials = [webcam_trial(stream, count, method) for stream in streams]

    def tally(threshold):
        pairs = zip(streams, trials, strict=True)
        return sum(counts(stream, *trial[1:], threshold) for stream, trial in pairs)

    distances = [event[2] for trial in trials for event in trial[1]]
    threshold = best_in_hindsight(distances, lambda value: tally(value) @ (1, -1, 0))
    # Each stream's gestures meet a fifth of the conversation.
    fired = sum(
        distance <= threshold
        for index, take in enumerate(talk)
        for _, _, distance in trials[index % len(trials)][0](take.recording)
    )
    found, false, asked = tally(threshold)
    return found / asked, false / asked, 3600 * fired / sum(t.recording.duration for t in talk)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)
    signs = unseen_signs(list(clip_set("wlasl", args.data)))
    methods = partial(taught_events, stand_in(args.data, args.folder, signs)), plain_events
    talk = [take for take in conversation(args.data) if take.person == SPEAKER]
    streams, drivers = webcam_prompts(args.data), list(clip_set("nvgesture", args.data))
    measures = {
        "webcam streams: found, false, triggers an hour": partial(
            on_streams, streams=streams, talk=talk
        ),
        "signs: found, wrong, stray": partial(on_clips, clips=signs),
        "nvgesture: found, wrong, stray": partial(on_clips, clips=drivers),
    }
    for title, measure in measures.items():
        print(f"\n{title}\n\n| examples | handcue | plain time warping |\n| --- | --- | --- |")
        for count in COUNTS:
            cells = (", ".join(f"{x:.2f}" for x in measure(m, count=count)) for m in methods)
            print("|", count, "|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
