"""The training clips that are put together from stills, here of the synthetic hand."""

import numpy as np
import pytest

from handcue.datasets import Stream
from handcue.hand.event import Span
from handcue.hand.handedness import rightness
from handcue.hand.motion import VELOCITY
from handcue.hand.palm import palm_axes, unit
from handcue.hand.synthetic import perform

pytest.importorskip("torch", reason='needs the "train" extra')

from handcue.training.clips import CLIP_RATE, Clip, clips_of, during, positions_of
from handcue.training.corpus import fists, hybrids, keyed, poses
from handcue.training.corpus.shapes import extension_of
from handcue.training.corpus.slides import WAYS


def performed(*script):
    act = perform(script)
    (clip,) = clips_of(Stream("", act.recording, act.spans))
    return clip


@pytest.fixture(scope="module")
def photos():
    clips = {label: performed(label) for label in hybrids.PHOTOGRAPHED}
    held = {label: clip.motion[during(clip, clip.spans)][20:25] for label, clip in clips.items()}
    for own in held.values():
        own[:, VELOCITY] = 0
    return held


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def travel(clip, spans=None):
    ticks = slice(None) if spans is None else during(clip, spans)
    return clip.motion[ticks, VELOCITY].sum(0) / CLIP_RATE


def test_a_hasty_swipe_goes_its_way_within_its_span_and_comes_most_of_the_way_back(photos, rng):
    clips = list(keyed.hasty(photos, 80, rng))
    assert {clip.spans[0].label for clip in clips} == {*WAYS, "knob", "tap"}
    for clip in (clip for clip in clips if clip.spans[0].label in WAYS):
        way = WAYS[clip.spans[0].label]
        assert travel(clip, clip.spans) @ way > max(0.04, 3 * travel(clip) @ way)


def test_a_darting_hand_keeps_its_gesture_and_ends_where_and_as_it_began(rng):
    whole, idle = performed("circle", None, "swipe_left"), performed(None)
    darts = list(keyed.darting([whole], [idle], rng))
    for dart, span in zip(darts, whole.spans, strict=True):
        assert [own.label for own in dart.spans] == [span.label]
        assert travel(dart, dart.spans) == pytest.approx(travel(whole, [span]), abs=0.01)
        assert travel(dart) == pytest.approx(np.zeros(3), abs=0.002)
        np.testing.assert_allclose(dart.motion[0], dart.motion[-1], atol=1e-5)


def test_a_wandering_hand_is_no_gesture_whether_it_travels_or_not(photos, rng):
    clips = list(keyed.wandering(np.concatenate(list(photos.values())), 40, rng))
    reach = np.array([np.ptp(c.motion[:, VELOCITY, 0].cumsum()) / CLIP_RATE for c in clips])
    assert not any(clip.spans for clip in clips)
    assert (reach < 0.06).sum() > 5 and (reach > 0.15).sum() > 5


def test_closed_hands_have_curled_fingers_and_only_a_thumbs_up_has_its_thumb_clear(photos, rng):
    stills = [Clip(pose[None], (Span("point", 0, 1),)) for pose in photos["point"]]
    made = list(fists.closed_hands(stills * 2, photos, rng))
    assert [clip.spans[0].label for clip in made].count("thumbs_up") == 30
    for clip in made:
        (pose,), up = clip.motion, clip.spans[0].label == "thumbs_up"
        assert extension_of(clip.motion).max() < 1.6
        assert (np.linalg.norm(pose[4] - pose[6]) > 0.055) == up
        assert unit(pose[4] - pose[2])[1] > 0.7 or not up


@pytest.mark.parametrize(("label", "changed"), [("swipe_left", True), ("wave", False)])
def test_crumpling_changes_only_fingers_and_only_where_they_do_not_matter(
    label, changed, photos, rng
):
    clip = performed(label)
    made = np.array([own.motion for own in fists.crumpled([clip] * 9, photos, rng)])
    assert (abs(made - clip.motion).max() > 0.03) == changed
    assert (made[:, :, VELOCITY] == clip.motion[:, VELOCITY]).all()
    assert abs(palm_axes(made) - palm_axes(clip.motion)).max() < 1e-4


def test_a_flick_takes_the_fingers_its_way_while_the_wrist_hardly_moves(photos, rng):
    for clip in keyed.flicks(photos, 30, rng):
        stroke = positions_of(clip.motion)[during(clip, clip.spans)]
        wrist, fingertip = (stroke[-1] - stroke[0])[[0, 12]] @ WAYS[clip.spans[0].label]
        assert fingertip > 0.05 and abs(wrist) < fingertip / 2


def test_a_presenting_hand_goes_outwards_and_turns_its_palm_up(photos, rng):
    for clip in keyed.presenting(photos, 30, rng):
        furthest = clip.motion[:, VELOCITY, 0].cumsum().argmax()
        assert not clip.spans and clip.motion[:furthest, VELOCITY, 0].sum() / CLIP_RATE > 0.07
        assert -palm_axes(clip.motion[furthest])[1, 2] > 0.5


def test_a_wrong_sided_palm_faces_as_menu_does_but_is_the_other_hand(photos):
    palm = Clip(photos["open_palm"], (Span("open_palm", 0, 1),))
    wrong, menu = poses.wrong_sided(palm), performed("menu")
    menu = menu.motion[during(menu, menu.spans)]
    assert not wrong.spans
    assert palm_axes(wrong.motion[0])[:, 2] @ palm_axes(menu[20])[:, 2] > 0.5
    assert rightness(wrong.motion[:, :VELOCITY]) < 0 < rightness(menu[:, :VELOCITY])


def test_a_leaning_thumb_stays_up_whichever_way_its_depth_goes(photos, rng):
    up = performed("thumbs_up")
    up = Clip(up.motion[during(up, up.spans)][20:25], up.spans)
    palm = Clip(photos["open_palm"], (Span("open_palm", 0, 1),))
    made = list(poses.thumbs_leaning([up] * 5 + [palm], rng))
    assert all(clip.spans == up.spans for clip in made)
    assert min(unit(clip.motion[0, 4] - clip.motion[0, 2])[1] for clip in made) > 0.5
    assert {np.sign(rightness(clip.motion[:, :VELOCITY])) for clip in made} == {-1, 1}
