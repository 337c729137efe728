import shutil
import signal
from contextlib import closing
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest

import handcue
import handcue.fingers
from handcue.video import HandTracker, webcam
from handcue.video.files import by_wrist
from handcue.video.identity import Identities
from handcue.video.movie import read_movie

av = pytest.importorskip("av", reason='needs the "video" extra')

from PIL import Image  # noqa: E402

HAND = np.random.default_rng(0).uniform(0, 0.1, (21, 3))


def write_video(path, pictures, rotation=0, codec="h264", pixel_shape=1, **flips):
    with av.open(path, "w") as movie:
        stream = movie.add_stream(
            codec, 30, width=pictures[0].shape[1], height=pictures[0].shape[0]
        )
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_shape)
        stream.set_display_rotation(rotation, **flips)
        for picture in pictures:
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        movie.mux(stream.encode())
    return path


def seen(tracker, picture, time=0):
    hands = tracker.track(np.ascontiguousarray(picture), time).hands
    return {hand: joints for hand, joints in hands.items() if joints is not None}


def test_photos_of_right_hands_are_right_and_their_mirror_images_left(data, mediapipe):
    wrong = []
    for path in sorted((data / "photos").glob("*.jpg")):
        photo = np.array(Image.open(path))
        cases = (
            (photo, False, "right"),
            (photo[:, ::-1], False, "left"),
            (photo[:, ::-1], True, "right"),
        )
        for picture, mirrored, hand in cases:
            with HandTracker(mirrored=mirrored) as tracker:
                wrong += [path.name] * (list(seen(tracker, picture)) != [hand])
    assert set(wrong) <= {"0_1.jpg"}  # a closed hand side on, which MediaPipe cannot tell


def test_two_real_hands_keep_their_names_as_they_change_sides(data, mediapipe):
    photo = np.array(Image.open(data / "photos" / "5_1.jpg").resize((200, 200)))
    with HandTracker() as tracker:
        for frame, x in enumerate(range(0, 440, 20)):
            picture = np.full((440, 640, 3), 200, np.uint8)
            picture[10:210, x : x + 200], picture[230:430, 440 - x : 640 - x] = (
                photo,
                photo[:, ::-1],
            )
            hands = seen(tracker, picture, frame / 30)
            assert hands["right"][9, 1] < 0.5 < hands["left"][9, 1]


def test_a_flickering_label_renames_no_hand_but_a_lasting_one_does():
    identities, rng = Identities(), np.random.default_rng(0)
    for frame in range(100):
        votes = (0.9, -0.9) if frame % 7 < 5 else (-0.9, -0.9)
        hands = [(HAND + 0.005 * frame, votes[0]), (HAND + (0.6 - 0.005 * frame, 0, 0), votes[1])]
        named = identities.assign([hands[i] for i in rng.permutation(2)], frame / 30)
        assert named["right"] is hands[0][0]
    lone = Identities()
    names = [next(iter(lone.assign([(HAND, 0.9 if i else -0.6)], i / 30))) for i in range(20)]
    assert (names[0], names[-1]) == ("left", "right")


def test_hands_go_to_the_nearest_wrist_and_strangers_to_none():
    body = np.zeros((8, 3))
    body[[0, 4], 0], body[[1, 5], 0] = 0.7, 0.3
    left, right, far = (HAND - HAND[0] + (x, 0, 0) for x in (0.7, 0.3, 1.3))
    np.testing.assert_array_equal(by_wrist(np.array([right, left]), body), [left, right])
    np.testing.assert_array_equal(by_wrist(np.array([far, right]), body), [left * np.nan, right])


def test_a_video_gives_events_and_landmarks(cli, data, mediapipe, tmp_path):
    cli("convert", data / "samples" / "one_hand.mp4", "-o", tmp_path / "take.hands")
    events = handcue.detect(handcue.read(tmp_path / "take.hands"))
    assert {(event.label, event.hand) for event in events} >= {("four", "right"), ("grab", "right")}


def test_a_phones_sideways_video_is_turned_upright(cli, data, mediapipe, tmp_path):
    photo = np.array(Image.open(data / "photos" / "2_1.jpg").resize((240, 240)))
    stored = np.rot90(np.pad(photo, ((40, 40), (0, 0), (0, 0)), "edge"))
    printed = cli("detect", write_video(tmp_path / "CLIP.MP4", [stored] * 45, rotation=-90))
    assert "240x320" in printed.err
    assert "two      right" in printed.out


def test_a_video_of_a_person_goes_on_to_fingers(cli, mediapipe, tmp_path):
    from matplotlib.cbook import get_sample_data

    with closing(get_sample_data("grace_hopper.jpg")) as file:
        portrait = np.array(Image.open(file))
    cli("convert", write_video(tmp_path / "p.mp4", [portrait] * 8), "-o", tmp_path / "p.npz")
    cli("fingers", "fill", tmp_path / "p.npz", "-o", tmp_path / "filled.npz")
    filled = np.load(tmp_path / "filled.npz")
    assert (filled["body"][:, 0, 0] > filled["body"][:, 1, 0]).all()
    assert np.isfinite(filled["hands"]).all()
    flipped = write_video(tmp_path / "m.mp4", [portrait[:, ::-1]] * 8)
    cli("convert", flipped, "--mirrored", "-o", tmp_path / "m.npz")
    mirrored = handcue.fingers.read(tmp_path / "m.npz")
    assert mirrored.camera == handcue.MediaPipe(512, 600, mirrored=True)
    np.testing.assert_allclose(1 - mirrored.body[:, :2, 0], filled["body"][:, :2, 0], atol=0.1)


def test_reading_a_video_takes_a_mirror_a_hand_and_a_rate(cli, data, mediapipe, tmp_path):
    photo = np.array(Image.open(data / "photos" / "2_1.jpg").resize((240, 240)))
    path = write_video(tmp_path / "a.mp4", [photo] * 4)
    found = handcue.read(path, handcue.MediaPipe(9, 9, mirrored=True), fps=10)
    assert (found.hands, found.tracker.width, found.duration) == (
        ("left",),
        240,
        pytest.approx(0.3),
    )
    assert not len(handcue.read(path, hand="left"))
    assert "mirrored, left hand" in cli("detect", path, "--mirrored", "--hand", "left").err
    assert "no left hand is seen" in cli("detect", path, "--hand", "left", status=1).err


def test_a_cameras_pictures_are_tracked_as_rgb_until_it_stops(cli, mediapipe, monkeypatch):
    import cv2

    blue, pictures = np.tile(np.uint8([255, 0, 0]), (64, 64, 1)), []
    camera = Mock(read=Mock(side_effect=[(True, blue)] * 3 + [(False, None)]))
    monkeypatch.setattr(cv2, "VideoCapture", opened := Mock(return_value=camera))

    def track(self, picture, time, track=HandTracker.track):
        pictures.append(picture[0, 0].tolist())
        return track(self, picture, time)

    monkeypatch.setattr(HandTracker, "track", track)
    said = cli("detect", "camera:2").err
    assert "stopped giving pictures" in said and "3 frames" in said
    assert pictures == [[0, 0, 255]] * 3
    opened.assert_called_once_with(2)
    camera.release.assert_called_once()


def test_pixels_that_are_not_square_are_made_so(tmp_path):
    path = write_video(tmp_path / "a.mp4", [CORNER], pixel_shape=Fraction(4, 3))
    assert [picture().shape for _, picture in read_movie(path)] == [(64, 128, 3)]


def test_bad_videos_and_models_give_one_line(cli, mediapipe, tmp_path):
    good = write_video(tmp_path / "good.mp4", [np.zeros((64, 64, 3), np.uint8)] * 3)
    playlist = tmp_path / "list.mp4"
    playlist.write_text("ffconcat version 1.0\nfile good.mp4\n")
    shutil.copy(good, tmp_path / "model.task")
    assert "not a video" in cli("detect", playlist, status=1).err
    assert (
        "not a MediaPipe"
        in cli("detect", good, "--hand-model", tmp_path / "model.task", status=1).err
    )
    assert "no gestures" in cli("detect", good).out
    assert "camera 99" in cli("detect", "camera:99", status=1).err


CORNER = np.zeros((64, 96, 3), np.uint8)
CORNER[:16, :32] = 255
MOVING = [np.roll(CORNER, frame, axis=1) for frame in range(60)]


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
@pytest.mark.parametrize("flip", [None, "hflip", "vflip"])
def test_a_video_is_shown_as_its_display_matrix_says(tmp_path, rotation, flip):
    path = write_video(tmp_path / "a.mp4", [CORNER], rotation, **{flip: True} if flip else {})
    shown = np.flip(np.rot90(CORNER, rotation // 90), {"hflip": 1, "vflip": 0}.get(flip, ()))
    ((_, picture),) = read_movie(path)
    assert np.abs(picture().astype(int) - shown).mean() < 5


@pytest.mark.parametrize(("name", "codec"), [("a.mts", "h264"), ("a.mov", "hevc")])
def test_camcorders_and_phones_files_open(cli, mediapipe, tmp_path, name, codec):
    assert (
        "60 frames at 30 fps" in cli("detect", write_video(tmp_path / name, MOVING, 0, codec)).err
    )


def test_seconds_and_fps_apply_to_a_video(cli, mediapipe, tmp_path):
    path = write_video(tmp_path / "a.mp4", MOVING)
    assert "16 frames at 30 fps" in cli("detect", path, "--seconds", 0.51).err
    assert "60 frames at 120 fps" in cli("detect", path, "--fps", 120).err


def test_a_damaged_packet_costs_only_itself(tmp_path):
    path = write_video(tmp_path / "a.mp4", MOVING)
    with av.open(path) as movie:
        place = [packet.pos for packet in movie.demux()][30]
    content = path.read_bytes()
    path.write_bytes(content[:place] + b"\xff" * 8 + content[place + 8 :])
    with pytest.warns(handcue.InputWarning, match="skipped 1 damaged packets"):
        times = [time for time, _ in read_movie(path)]
    assert (len(times), round(times[-1], 1)) == (59, 2)


def test_ctrl_c_keeps_what_was_tracked_and_progress_is_shown(cli, mediapipe, tmp_path, monkeypatch):
    def track(self, picture, time, track=HandTracker.track):
        if time == 12:
            signal.raise_signal(signal.SIGINT)
        return track(self, picture, time)

    monkeypatch.setattr(HandTracker, "track", track)
    path = write_video(tmp_path / "a.mp4", MOVING)
    said = cli("convert", path, "--fps", 4, "-o", tmp_path / "a.hands", status=130).err
    assert "tracked 10 s of 15" in said
    assert "stopped at 12.0 s" in said
    assert handcue.read(tmp_path / "a.hands").duration == 12


def test_a_mac_is_given_time_to_ask_for_the_camera(mediapipe, monkeypatch):
    import cv2

    answers = iter([False, False, True])
    camera = Mock(isOpened=lambda: next(answers), read=lambda: (True, CORNER))
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: camera)
    monkeypatch.setattr("handcue.video.tracking.sys", Mock(platform="darwin"))
    with closing(webcam()) as sightings:
        assert next(sightings).hands == {"left": None, "right": None}


@pytest.mark.parametrize(("platform", "version"), [("win32", "0.10.35"), ("linux", "1.0.0")])
def test_a_release_of_mediapipe_that_reports_usage_is_not_run(
    mediapipe, monkeypatch, platform, version
):
    monkeypatch.setattr("handcue.extras.sys", Mock(platform=platform))
    monkeypatch.setattr("importlib.metadata.version", lambda name: version)
    with pytest.raises(handcue.InputError, match="sends usage logs to Google"):
        HandTracker()
