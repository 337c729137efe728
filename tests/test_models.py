"""The bundled models: their files, their cards, and their figures on the real test sets."""

import json
import re
from importlib.resources import files

import pytest

from handcue import InputError
from handcue.gestures.model import BUNDLED, Model, load_model


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_model_is_small_and_its_card_lists_its_labels(name):
    folder = files("handcue") / "models"
    assert len((folder / f"{name}.onnx").read_bytes()) < 3e6
    card = (folder / f"{name}.md").read_text()
    assert [label for label in load_model(name).info.labels if f"`{label}`" not in card] == []


def test_a_damaged_or_newer_model_is_refused():
    content = (files("handcue") / "models" / "default.onnx").read_bytes()
    with pytest.raises(InputError, match="damaged"):
        Model(content[: len(content) // 2])
    with pytest.raises(InputError, match="version 9; upgrade"):
        Model(re.sub(rb'{"version": \d', b'{"version": 9', content))


@pytest.mark.parametrize(
    ("contest", "model", "detection", "false_positives"),
    [
        ("shrec21", "shrec21", 0.96, 0.025),
        ("shrec22", "shrec22", 0.965, 0.02),
        ("shrec21", "default", 0.93, 0.06),
        ("shrec22", "default", 0.93, 0.06),
    ],
)
def test_accuracy_and_promptness_hold(cli, data, contest, model, detection, false_positives):
    result = json.loads(cli("evaluate", data / contest, "--model", model, "--json").out)
    assert result["detection_rate"] >= detection
    assert result["false_positive_rate"] <= false_positives
    assert round(result["dynamic_latency_s"], 6) <= 0.1
    assert result["static_latency_s"] <= 0.7
