"""Make MediaPipe task files for the tests, without Google's site.

    python tests/mediapipe_models.py FOLDER

MediaPipe 0.10.21 is the last wheel that bundles the networks, and a task file is a stored zip of
them. Point HANDCUE_MEDIAPIPE at FOLDER.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest.mock import Mock

import mediapipe  # noqa: F401

# MediaPipe's metadata writer imports two native helpers that its wheel no longer has.
for name in ("cc", "cc.metadata", "cc.metadata.python", "python.metadata.flatbuffers_lib"):
    sys.modules[f"mediapipe.tasks.{name}"] = helpers = Mock()
    helpers._pywrap_metadata_version.GetMinimumMetadataParserVersion.return_value = "1.0.0"

from mediapipe.tasks.python.metadata.metadata_writers import metadata_writer, writer_utils  # noqa: E402

TASKS = {
    "hand_landmarker.task": {
        "hand_detector": "palm_detection/palm_detection_full",
        "hand_landmarks_detector": "hand_landmark/hand_landmark_full",
    },
    "pose_landmarker_full.task": {
        "pose_detector": "pose_detection/pose_detection",
        "pose_landmarks_detector": "pose_landmark/pose_landmark_full",
    },
}


def described(name, network):
    """The pose networks lack the note of how pixels are scaled, which the Tasks API insists on."""
    if not name.startswith("pose"):
        return network
    writer = metadata_writer.MetadataWriter.create(bytearray(network))
    writer.add_general_info(name)
    writer.add_image_input(*(([127.5], [127.5]) if name == "pose_detector" else ([0], [255])))
    for _ in writer_utils.get_output_tensor_names(bytearray(network)):
        writer.add_feature_output()
    return bytes(writer.populate()[0])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", scratch]
        # It is only unpacked, so it need not suit this Python.
        subprocess.run([*download, "--python-version", "3.12", "mediapipe==0.10.21"], check=True)
        with zipfile.ZipFile(next(Path(scratch).iterdir())) as wheel:
            for task, members in TASKS.items():
                with zipfile.ZipFile(folder / task, "w") as archive:
                    for name, source in members.items():
                        network = wheel.read(f"mediapipe/modules/{source}.tflite")
                        archive.writestr(f"{name}.tflite", described(name, network))
