"""Check that the MediaPipe which each platform would install sends no usage logs.

    python tests/check_wheels.py

It downloads the wheels, so it is part of .ci/run and not of the tests.
"""

import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement

LOG_ADDRESS = b"play.googleapis.com/log"
KNOWN_TO_LOG = "mediapipe==0.10.35", "win_amd64"
PLATFORMS = {
    ("linux", "x86_64"): "manylinux_2_28_x86_64",
    ("linux", "aarch64"): "manylinux_2_28_aarch64",
    ("darwin", "arm64"): "macosx_14_0_arm64",
    ("darwin", "x86_64"): "macosx_14_0_x86_64",
    ("win32", "AMD64"): "win_amd64",
    ("win32", "ARM64"): "win_arm64",
}


def logs_usage(requirement, tag):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", folder]
        subprocess.run([*command, "--platform", tag, requirement], check=True)
        with zipfile.ZipFile(next(Path(folder).iterdir())) as wheel:
            return any(LOG_ADDRESS in wheel.read(name) for name in wheel.namelist())


if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    pins = [Requirement(r) for r in project["optional-dependencies"]["video"] if "mediapipe" in r]
    if not logs_usage(*KNOWN_TO_LOG):
        sys.exit("the check no longer finds the logger in a release that has it")
    for (system, machine), tag in PLATFORMS.items():
        for pin in pins:
            there = {"sys_platform": system, "platform_machine": machine}
            if not pin.marker or pin.marker.evaluate(there):
                if logs_usage(f"{pin.name}{pin.specifier}", tag):
                    sys.exit(f"{pin.name}{pin.specifier} for {tag} sends usage logs")
                print(f"{pin.name}{pin.specifier} for {tag} is clean")
