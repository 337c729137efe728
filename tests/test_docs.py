"""The manual's Python runs, its commands parse, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from rigs import bvh_text
from support import CAMERA, csv_text

from handcue.cli import build_parser
from handcue.hand.synthetic import perform

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / folder / "README.md" for folder in (".", "js", "examples")]
PAGES += [*ROOT.glob("docs/*.md"), *ROOT.glob("src/handcue/models/*.md")]
TEXTS = {page: page.read_text("utf-8") for page in sorted(PAGES)}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", "".join(TEXTS.values()), re.DOTALL)


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[-1][:40])
@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
def test_python_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    take = perform(["circle"] * 4, CAMERA if "tracker=handcue.M" in code else "webxr").recording
    Path("take.csv").write_text(csv_text(take))
    Path("talk.bvh").write_text(bvh_text())
    exec(code, {"joints": take.joints[0], "time": 0.0})


def test_commands_parse():
    commands = re.findall(r"\bhandcue (.*)", "".join(blocks("sh")))
    assert commands
    for command in commands:
        assert build_parser().parse_args(shlex.split(command, comments=True)).run


def test_links_lead_somewhere():
    for page, text in TEXTS.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / (file or page.name)).resolve()
            assert target.exists(), page
            titles = re.findall(r"(?m)^#+ (.*)", TEXTS.get(target, ""))
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert anchor in ["", *anchors], page
