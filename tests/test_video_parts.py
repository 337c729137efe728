"""Reading videos and cameras, with made-up pictures and landmarks."""

import signal
import sys
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock, Mock

import numpy as np
import pytest
from support import CAMERA
from test_video import CORNER, MOVING, av, write_video

import handcue
import handcue.fingers
from handcue.hand.synthetic import perform
from handcue.video import HandTracker, Sighting, files, landmarker, tracking
from handcue.video.movie import WHOLE, Viewing, read_movie

HAND = perform(["open_palm"], CAMERA, variety=0).recording.joints[30]
HAND = HAND - HAND[0]
BODY = np.linspace(0, 0.32, 33)[:, None] + np.zeros(3)
BODY[[11, 15]], BODY[[12, 16]] = (0.75, 0.5, 0), (0.25, 0.5, 0)


def points(array):
    return [SimpleNamespace(x=x, y=y, z=z) for x, y, z in array]


def result(*hands, people=()):
    """MediaPipe's, from each hand's joints, label and score."""
    return SimpleNamespace(
        hand_landmarks=[points(joints) for joints, _, _ in hands],
        handedness=[[SimpleNamespace(category_name=n, score=s)] for _, n, s in hands],
        pose_landmarks=list(map(points, people)),
    )


@pytest.fixture
def task(monkeypatch):
    """Stands in for MediaPipe's landmarkers."""
    kind = Mock(**{"return_value.detect.return_value": result()})
    for module in (files, tracking):
        monkeypatch.setattr(module, "Landmarker", kind)
        monkeypatch.setattr(module, "require_extra", Mock())
    return kind


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", MOVING[:6])


@pytest.mark.parametrize(
    ("name", "mirrored", "vote"),
    [("Right", False, 0.5), ("Left", False, -0.5), ("Right", True, -0.5), ("Left", True, 0.5)],
)
def test_a_labels_score_becomes_a_vote(name, mirrored, vote):
    ((joints, found),) = landmarker.hands_of(result((HAND, name, 0.75)), mirrored)
    assert (joints.tolist(), found) == (HAND.tolist(), vote)


def test_a_model_is_fetched_once_and_checked(monkeypatch, tmp_path):
    monkeypatch.setenv("HANDCUE_CACHE", str(tmp_path))
    fetch = Mock(side_effect=handcue.InputError("offline"))
    monkeypatch.setattr(landmarker, "fetch", fetch)
    with pytest.raises(handcue.InputError, match=r"offline; .* give --pose-model"):
        landmarker.model_file("pose")
    fetch.side_effect = lambda url, path, sha256: path.touch()
    paths = [landmarker.model_file("hand") for _ in range(2)]
    assert paths == [tmp_path / "mediapipe" / "hand_landmarker.task"] * 2
    pose, hand = fetch.call_args_list
    assert pose.args[0].endswith("/pose_landmarker_full.task")
    assert len(hand.kwargs["sha256"]) == 64 and hand.kwargs != pose.kwargs


def test_mediapipe_is_given_milliseconds_that_always_rise(monkeypatch, video):
    monkeypatch.setitem(sys.modules, "mediapipe", Mock())
    for name in ("require_extra", "require_private_mediapipe", "_task"):
        monkeypatch.setattr(landmarker, name, made := Mock())
    own = landmarker.Landmarker("hand", video)
    for time in (0, 0.5, 0.5, 0.1, 2):
        own.detect(CORNER, time)
    own.close()
    assert made.call_args.args == ("hand", video.read_bytes(), 2)
    calls = made.return_value.detect_for_video.call_args_list
    assert [call.args[1] for call in calls] == [0, 1, 500, 501, 502, 2000]
    made.return_value.close.assert_called_once()


def test_a_tracker_passes_on_its_model_and_its_pictures_shape(task, monkeypatch):
    monkeypatch.setattr(tracking.Identities, "assign", assign := Mock(return_value={"left": 1}))
    with HandTracker("mine.task", mirrored=True) as tracker:
        sighting = tracker.track(CORNER, 2)
        for bad in (CORNER / 255, CORNER[..., 0], CORNER[..., :2], CORNER.tolist()):
            with pytest.raises(handcue.InputError, match="uint8 array"):
                tracker.track(bad, 3)
    assert sighting == Sighting(2, handcue.MediaPipe(96, 64, True), {"left": 1, "right": None})
    assign.assert_called_once_with([], 2, 64 / 96)
    task.assert_called_once_with("hand", Path("mine.task"), 4)
    task.return_value.close.assert_called_once()


@pytest.fixture
def camera(monkeypatch):
    """One that takes a second over each reading of the clock."""
    made = Mock(read=lambda: (True, CORNER))
    monkeypatch.setitem(sys.modules, "cv2", Mock(VideoCapture=lambda index: made))
    monkeypatch.setattr(tracking, "clock", Mock(monotonic=iter(range(100, 200)).__next__))
    return made


@pytest.mark.parametrize(("platform", "tries"), [("linux", 1), ("darwin", 20)])
def test_only_a_mac_waits_for_a_camera_and_not_for_ever(task, camera, monkeypatch, platform, tries):
    monkeypatch.setattr(tracking, "sys", Mock(platform=platform))
    camera.isOpened.return_value = False
    with pytest.raises(handcue.InputError, match="camera 3: there is none"):
        next(tracking.webcam(3))
    assert camera.release.call_count == tries


def test_filming_lasts_for_the_seconds_given(cli, task, camera, tmp_path):
    words = "--seconds", 3, "--hand-model", "mine.task", "-o", tmp_path / "a.hands"
    assert cli("convert", "camera", *words).err.count("camera 0: filming") == 1
    assert handcue.read(tmp_path / "a.hands").times.tolist() == [1, 2, 3]
    assert task.call_args.args[1] == Path("mine.task")


@pytest.mark.parametrize("stop", ["once", "twice"])
def test_ctrl_c_is_the_usual_end_of_filming(cli, task, camera, stop):
    def pictures():
        yield from [(True, CORNER)] * 2
        for _ in range(1 + (stop == "twice")):
            signal.raise_signal(signal.SIGINT)
        yield from [(True, CORNER)] * 5

    camera.read = pictures().__next__
    assert f"{2 + (stop == 'once')} frames" in cli("detect", "camera:1").err


def test_a_camera_that_gives_no_picture_is_a_failure(cli, task, camera):
    camera.read = lambda: (False, None)
    assert cli("detect", "camera", status=1).err == "handcue: camera 0: stopped giving pictures\n"


def test_a_recording_has_rows_for_each_hand_that_was_ever_seen():
    lone = Sighting(1, CAMERA, {"left": HAND, "right": None})
    other = Sighting(2, CAMERA, {"left": None, "right": HAND + 1})
    assert files.recording_of([lone]).hands == ("left",)
    both = files.recording_of([lone, other])
    assert (both.times.tolist(), list(both.hand)) == ([1, 1, 2, 2], ["left", "right"] * 2)
    np.testing.assert_allclose(both.joints[:, 0, 0], [0, np.nan, np.nan, 1])


def test_a_video_without_hands_or_a_person_says_so(cli, task, video, tmp_path):
    assert "no hand is seen in it" in cli("detect", video).err
    assert "no person is seen" in cli("convert", video, "-o", tmp_path / "a.npz", status=1).err


def test_only_the_hand_that_was_asked_for_is_kept(cli, task, video):
    hands = (HAND + 0.3, "Left", 1), (HAND * (-1, 1, 1) + 0.7, "Right", 1)
    task.return_value.detect.return_value = result(*hands)
    assert "both hands, 6 frames" in (said := cli("detect", video).err)
    assert "warning" not in said
    assert "left hand, 6 frames" in cli("detect", video, "--hand", "left").err


def test_a_hand_that_was_mislabelled_at_first_has_one_name_in_hindsight(task, video):
    right = HAND * (-1, 1, 1) + 0.5  # CAMERA's pictures are mirrored, and these are not
    names = ["Left"] * 2 + ["Right"] * 58
    task.return_value.detect.side_effect = [result((right, name, 1)) for name in names]
    found = files.read_video(write_video(video.with_name("long.mp4"), MOVING))
    assert list(found.hand[np.isfinite(found.joints).all((1, 2))]) == ["right"] * 60


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_person_is_shoulders_elbows_wrists_and_hips_with_a_hand_at_each_wrist(
    cli, task, video, tmp_path, mirrored
):
    hand = HAND + BODY[15], "Right", 1
    frames = [result(hand, people=[BODY]), result(hand), result(people=[BODY])]
    task.return_value.detect.side_effect = [frame for frame in frames for _ in range(2)]
    words = "--hand-model", "h", "--pose-model", "p", "--fps", 10, "--seconds", 0.25
    said = cli("convert", video, "-o", tmp_path / "a.NPZ", *words, *["--mirrored"] * mirrored).err
    assert "3 frames, 2 with a hand" in said
    assert [call.args for call in task.call_args_list] == [("hand", Path("h")), ("pose", Path("p"))]
    assert task.return_value.close.call_count == 2
    person = handcue.fingers.read(tmp_path / "a.NPZ")
    order = [12, 11, 14, 13, 16, 15, 24, 23] if mirrored else [11, 12, 13, 14, 15, 16, 23, 24]
    np.testing.assert_allclose(person.body[0], BODY[order], atol=1e-6)
    np.testing.assert_allclose(person.times, [0, 0.1, 0.2], atol=1e-6)
    seen = np.isfinite(person.hands).all((2, 3)).tolist()
    assert seen[:2] == [[not mirrored, mirrored], [mirrored, not mirrored]]  # by wrist, by label


@pytest.mark.parametrize(
    ("wrists", "hands", "expected"),
    [
        ((0, 5), (0.59, 5.61), (0.59, np.nan)),
        ((0, 0.2), (0.125, 0.075), (0.125, 0.075)),
        ((0, 0.2), (0.135, 0.065), (0.065, 0.135)),
        ((0, 5), (np.nan, 0.1), (0.1, np.nan)),
    ],
)
def test_a_hand_must_be_near_its_wrist_and_clearly_nearer_to_change_sides(wrists, hands, expected):
    body, joints = np.zeros((8, 3)), np.zeros((2, 21, 3))
    body[1], body[4:6, 0], joints[:, 0, 0], joints[:, 0, 2] = (0.6, 0.8, 9), wrists, hands, 9
    np.testing.assert_array_equal(files.by_wrist(joints, body)[:, 0, 0], expected)


@pytest.fixture
def movie(monkeypatch):
    """Two seconds at ten frames a second, of packets that each hold a frame or a fault."""

    def make(*packets):
        made = MagicMock(duration=2 * av.time_base)
        made.streams.video = [Mock(guessed_rate=Fraction(10), sample_aspect_ratio=None)]
        made.demux.return_value = [
            Mock(decode=Mock(side_effect=[p if isinstance(p, Exception) else [Mock(time=p)]]))
            for p in packets
        ]
        made.__enter__.return_value = made
        monkeypatch.setattr(av, "open", Mock(return_value=made))
        return made

    return make


def times_of(viewing=WHOLE):
    return [time for time, _ in read_movie(Path(__file__), viewing)]


@pytest.mark.parametrize(
    ("stamps", "options", "times", "length"),
    [
        ((7, 7.5, 7.25, None, 8), {}, [0, 0.5, 0.5, 0.6, 1], 2),
        ((None, None), {"seconds": 9}, [0, 0.1], 2),
        ((0, 0.5, 1), {"seconds": 0.5}, [0, 0.5], 0.5),
        ((0, 0.5, 1), {"fps": 40}, [0, 0.025, 0.05], 0.5),
    ],
)
def test_a_videos_time_begins_at_zero_and_never_runs_back(movie, stamps, options, times, length):
    movie(*stamps)
    assert times_of(Viewing(**options, go_on=(go_on := Mock()))) == pytest.approx(times)
    assert go_on.call_args.args == pytest.approx((times[-1], length))


def test_damage_is_placed_and_a_file_with_nothing_else_is_refused(movie, task):
    fault = av.InvalidDataError(1, "bad data")
    movie(0, 1.5, fault, 3, fault)
    with pytest.warns(handcue.InputWarning, match=r"2 damaged packets, the first at 1\.5 s"):
        assert times_of() == [0, 1.5, 3]
    movie(fault)
    with pytest.raises(handcue.InputError, match=r"a damaged one \(bad data\)"):
        times_of()
    made = movie()
    with pytest.raises(handcue.InputError, match="holds no frames"):
        files.read_video(Path(__file__))
    made.streams.video = []
    with pytest.raises(handcue.InputError, match="holds no video"):
        times_of()
    task.assert_not_called()
