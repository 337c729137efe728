"""Training a published method on a data set."""

from handcue.baselines.baseline import train_baseline
from handcue.datasets import Dataset
from handcue.scoring.evaluate import evaluate, summary
from handcue.training.config import hold_out
from handcue.training.loop import Job


def train_method(
    name: str,
    dataset: Dataset,
    job: Job,
    preset: str | None = None,
    variant: str | None = None,
    steps: int | None = None,
    validate_on: str | None = None,
) -> None:
    """On every stream, as the contest's entrants did, unless someone is held out by name."""
    parts = None if validate_on in (None, "none") else hold_out(dataset, validate_on)
    kept = parts[0] if parts else dataset
    model = train_baseline(name, kept, job, preset or "cpu", variant, steps)
    if parts:
        metrics = evaluate(parts[1], model.detect).metrics
        job.say(f"validation on {parts[1].description} {summary(metrics)}")
