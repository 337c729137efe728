"""What a preview shows, and where."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from puppets import arms, hands, puppet, turn

from handcue.body.posing import track_of
from handcue.hand.angles import shape_of

av = pytest.importorskip("av", reason='needs the "plot" extra')
Image = pytest.importorskip("PIL.Image", reason='needs the "plot" extra')
ImageDraw = pytest.importorskip("PIL.ImageDraw")
drawing = pytest.importorskip("handcue.fingers.drawing")
preview = pytest.importorskip("handcue.fingers.preview")

FLAT = shape_of(np.zeros((5, 4)))


def drawn(pixels):
    picture = Image.new("RGB", (200, 200))
    drawing.draw_hand(ImageDraw.Draw(picture), pixels, 5)
    return lambda point: "#" + bytes(picture.getpixel(tuple(map(round, point[:2])))).hex()


def test_each_finger_has_its_colour_and_the_nearer_one_is_on_top():
    pixels = FLAT * 180 + (100, 5, 0)
    colour = drawn(pixels)
    assert tuple(map(colour, pixels[4::4])) == drawing.FINGER_COLOURS
    assert colour(pixels[[0, 9]].mean(0)) == "#59616e"
    pixels[5:9] = pixels[9:13] + np.array([0, 0, 9])
    assert drawn(pixels)(pixels[11]) == drawing.FINGER_COLOURS[1]
    pixels[20] = np.nan
    assert drawn(pixels)(pixels[11]) == "#000000"


def test_a_body_is_shown_upright_about_its_chest_whatever_its_space():
    body = track_of(puppet(arms(), 1)).body
    moved = 3 * body @ turn(90, 20, 0) + 50
    chest_hips_and_wrist = [(180, 132), (180, 264), (180 + 72 / 45 * 132, 132)]
    pixels = preview._in_view(moved, moved, False)[0, :, :2]
    assert_allclose([pixels[:2].mean(0), pixels[6], pixels[4]], chest_hips_and_wrist, atol=0.01)
    body[:, 6:] = np.nan
    assert_allclose(preview._in_view(body, body, True)[0, 0, :2], (180 + 66 / 1.4, 132), atol=0.01)


def test_close_ups_are_upright_mirror_images_of_one_size():
    pixels = preview._close_ups(7 * np.array([[FLAT * (-1, 1, 1), FLAT]]) @ turn(10, 70, 0))[0]
    assert_allclose(pixels[:, 0], [(120, 223.2, 0)] * 2, atol=0.01)
    assert_allclose(pixels[0] * (-1, 1, 1) + (240, 0, 0), pixels[1], atol=0.01)
    assert pixels[1, 12, 1] == pytest.approx(223.2 - 0.76 * 240, abs=1)
    right, _, nearer = pixels[1, 5] - pixels[1, 17]  # the index is on the thumb's side
    assert right == pytest.approx(35, abs=2) and nearer > 0


def test_a_preview_draws_bones_small_hands_and_a_column_for_each_source():
    lowered = {"LeftForeArm": (0, 0, -90), "RightForeArm": (0, 0, 90)}
    made = puppet(hands(), 1, LeftIndex1=(0, 0, 5), RightIndex1=(0, 0, 5), **lowered)
    for original, width in ((puppet(arms(), 1), 600), (made, 840)):
        picture = next(preview._pictures(made, original, np.arange(1)))
        assert picture.size == (width, 480)
    pixels = np.array(picture, int)
    assert pixels[130:134, 300].max() > 200  # the left arm
    coloured = np.ptp(pixels, axis=2) > 100
    assert coloured[:, :180].any() and coloured[:, 180:360].any()
    assert coloured[:, 360:].reshape(2, 240, 2, 240).any((1, 3)).all()


@pytest.mark.parametrize(("ending", "fps", "seconds"), [(".GIF", 10, 30), (".mp4", 25, 600)])
def test_a_preview_takes_frames_at_its_own_rate_up_to_its_limit(
    monkeypatch, tmp_path, ending, fps, seconds
):
    chosen = []

    def pictures(made, original, rows):
        chosen.extend(rows.tolist())
        return (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue", "green"))

    monkeypatch.setattr(preview, "_pictures", pictures)
    body = replace(puppet(arms()), times=5 + np.arange(35000) / 50)
    preview.write_preview(path := tmp_path / f"p{ending}", body, body)
    assert chosen == list(range(0, 50 * seconds + 1, 50 // fps))
    with av.open(path) as movie:
        assert [frame.time for frame in movie.decode()] == pytest.approx(np.arange(3) / fps)
    assert ending == ".mp4" or b"NETSCAPE2.0\3\1\0\0" in path.read_bytes()  # it loops for ever
