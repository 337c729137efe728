"""One self-contained HTML page that compares models on a data set."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from typing import Any

from handcue.datasets import Dataset
from handcue.formats.labels.contests import gesture_type
from handcue.hand.event import Span
from handcue.scoring.evaluate import Evaluation
from handcue.scoring.protocols import overlap
from handcue.scoring.score import StreamResult, in_true_labels

_FIGURES = {
    "detection_rate": "Detection rate",
    "false_positive_rate": "False positive rate",
    "jaccard": "Jaccard index",
    "frame_jaccard": "Frame Jaccard",
    "dynamic_latency_s": "Delay after a movement (s)",
    "static_latency_s": "Delay into a pose (s)",
}
_CHARTED = ("jaccard", "detection_rate", "false_positive_rate")
_NOTHING = "(none)"


def report(dataset: Dataset, evaluations: Mapping[str, Evaluation]) -> str:
    metrics = {name: evaluation.metrics for name, evaluation in evaluations.items()}
    results = {name: in_true_labels(evaluation.results) for name, evaluation in evaluations.items()}
    first = next(iter(metrics.values()))
    labels = [label for label, own in first["per_class"].items() if own["gestures"]]
    labels.sort(key=lambda label: gesture_type(label) or "", reverse=True)
    legend = "".join(f"<span><i {_paint(i)}></i>{escape(n)}</span>" for i, n in enumerate(metrics))
    parts = [
        "<h1>Gesture spotting report</h1>",
        f"<p>{escape(dataset.description)}; {first['gestures']} gestures, scored from live events "
        f"by the {first['protocol']} protocol. Brackets hold 95% intervals.</p>",
        _table(metrics),
    ]
    for key in _CHARTED:
        values = {c: [own["per_class"][c][key] for own in metrics.values()] for c in labels}
        parts += [f"<h2>{_FIGURES[key]} by class</h2><p class=legend>{legend}</p>", _bars(values)]
    if types := _by_type(labels, metrics.values()):
        parts += [f"<h2>Jaccard index by type</h2><p class=legend>{legend}</p>", _bars(types)]
    parts.append(
        "<h2>Confusion</h2><p>Each true gesture (row) with the prediction that covers most of it. "
        "The last row counts predictions that touch no gesture.</p><div class=matrices>"
    )
    parts += [_confusion(name, labels, own) for name, own in results.items()]
    parts.append(
        "</div><h2>Timelines</h2><p>Green predictions touch a true gesture with their label, and "
        "red ones do not. Point at a span for its ends.</p>"
    )
    parts += _timelines(dataset, results)
    style = files("handcue.scoring").joinpath("report.css").read_text()
    head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>handcue report</title>'
    return f"{head}<style>{style}</style><main>{''.join(parts)}</main></html>\n"


def _paint(index: int, more: str = "") -> str:
    return f'style="background:hsl({(210 + 137 * index) % 360} 55% {42 + index % 3 * 8}%);{more}"'


def _table(metrics: Mapping[str, dict[str, Any]]) -> str:
    def cell(own: dict[str, Any], key: str) -> str:
        bounds = " to ".join(f"{bound:.2f}" for bound in own["intervals"].get(key) or ())
        value = "" if own[key] is None else f"{own[key]:.3f}"
        return f"<td>{value} <small>{bounds and f'({bounds})'}</small>"

    rows = (
        f"<tr><th>{escape(name)}" + "".join(cell(own, key) for key in _FIGURES)
        for name, own in metrics.items()
    )
    return f"<table><tr><th>Model<th>{'<th>'.join(_FIGURES.values())}{''.join(rows)}</table>"


def _by_type(labels: list[str], metrics: Iterable[dict[str, Any]]) -> dict[str, list[float]]:
    groups: dict[str, list[str]] = {}
    for label in labels:
        if kind := gesture_type(label):
            groups.setdefault(kind, []).append(label)
    classes = [own["per_class"] for own in metrics]
    return {
        kind: [sum(own[label]["jaccard"] for label in group) / len(group) for own in classes]
        for kind, group in groups.items()
    }


def _bars(values: Mapping[str, Sequence[float]]) -> str:
    top = max([1.0, *(value for own in values.values() for value in own)])
    groups = (
        "<div><div class=group>"
        + "".join(
            f'<b {_paint(index, f"height:{value / top:.1%}")} title="{value:.3f}"></b>'
            for index, value in enumerate(own)
        )
        + f"</div>{escape(label)}</div>"
        for label, own in values.items()
    )
    axis = "".join(f"<span>{top * share:.2g}</span>" for share in (1, 0.5, 0))
    return f"<div class=bars><div class=axis>{axis}</div>{''.join(groups)}</div>"


def confusion_counts(results: Iterable[StreamResult]) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for result in results:
        for true in result.truth:
            touching = [
                (overlap(true, p), p.label == true.label, p.label) for p in result.predictions
            ]
            counts[true.label, max((t for t in touching if t[0] > 0), default=(_NOTHING,))[-1]] += 1
        for predicted in result.predictions:
            counts[_NOTHING, predicted.label] += all(
                overlap(t, predicted) <= 0 for t in result.truth
            )
    return +counts


def _confusion(name: str, labels: list[str], results: Sequence[StreamResult]) -> str:
    counts = confusion_counts(results)
    columns = [*labels, *sorted({said for _, said in counts} - {*labels, _NOTHING}), _NOTHING]
    top, rows = max(counts.values(), default=1), []
    for true in (*labels, _NOTHING):
        rows.append(f"<tr><th>{escape(true)}")
        for said in columns:
            count, hue = counts[true, said], 145 if true == said else 5
            shade = f' style="background:hsl({hue} 60% 50% / {0.15 + 0.6 * count / top:.2f})"'
            rows.append(f"<td{shade}>{count}" if count else "<td>")
    heads = "".join(f"<th><span>{escape(label)}</span>" for label in columns)
    body = f"<tr><th>{heads}{''.join(rows)}"
    return f"<table class=matrix><caption>{escape(name)}</caption>{body}</table>"


def _timelines(dataset: Dataset, results: Mapping[str, Sequence[StreamResult]]) -> Iterator[str]:
    for index, stream in enumerate(dataset.streams):
        times, truth = stream.recording.times, next(iter(results.values()))[index].truth
        ends = (0, len(times)) if dataset.contest else (times.min(), times.max())
        yield f"<section class=stream><h3>{escape(stream.name)}</h3>"
        yield _lane("truth", truth, None, *ends)
        yield from (
            _lane(name, own[index].predictions, truth, *ends) for name, own in results.items()
        )
        yield "</section>"


def _lane(
    name: str, spans: Sequence[Span], truth: Sequence[Span] | None, first: float, last: float
) -> str:
    marks, length = [], last - first or 1
    for span in spans:
        right = any(t.label == span.label and overlap(t, span) > 0 for t in truth or ())
        kind, label = "true" if truth is None else "right" if right else "wrong", escape(span.label)
        left, width = (span.start - first) / length, max(span.end - span.start, 0) / length
        place = f"left:{left:.2%};width:{width:.2%}"
        title = f"{label}: {span.start:g} to {span.end:g}"
        marks.append(f'<b class={kind} style="{place}" title="{title}">{label}</b>')
    return f"<span>{escape(name)}</span><div>{''.join(marks)}</div>"
