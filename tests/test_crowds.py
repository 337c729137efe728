"""Following one user among a camera's hands."""

import numpy as np
import pytest
from support import CAMERA, started

import handcue
from handcue.hand.synthetic import perform
from handcue.video.identity import Identities

HAND = perform(["open_palm"], CAMERA, variety=0).recording.joints[30]
HAND = HAND - HAND.mean(0)


def person(x, size=1, side=1, there=(0, 99), moves=(0, 0)):
    def at(time):
        sway = 0.06 * size * np.sin(6 * np.clip(time, *moves))
        return [(HAND * size * (side, 1, 1) + (x + sway, 0.5, 0), 0.9 * side)] * (
            there[0] <= time < there[1]
        )

    return at


def followed(*people, seconds=6):
    """Each change of who is named what, as (time, {hand: the person's number})."""
    identities, changes = Identities(), []
    for time in np.arange(0, seconds, 1 / 30).tolist():
        seen = {number: hand for number, at in enumerate(people) for hand in at(time)}
        named = identities.assign(list(seen.values()), time, 720 / 1280)
        now = {side: n for side, joints in named.items() for n in seen if seen[n][0] is joints}
        changes += [(round(time, 1), now)] * (not changes or changes[-1][1] != now)
    return changes


def names(*people, **options):
    return [now for _, now in followed(*people, **options) if now]


@pytest.mark.parametrize(
    "newcomer", [{"size": 1.4}, {"moves": (1, 9)}, {"size": 0.6, "moves": (1, 9)}]
)
@pytest.mark.parametrize("first", [1, 2])
def test_a_nearer_or_moving_hand_takes_over_from_still_ones(first, newcomer):
    still = [person(0.1), person(0.35, side=-1)][:first]
    assert names(*still, person(0.8, there=(1, 9), **newcomer))[-1] == {"right": first}


def test_a_change_of_user_is_a_loss_of_the_hand():
    changes = followed(person(0.1), person(0.8, 1.4, there=(1, 9)))
    assert changes == [(0, {"right": 0}), (1, {}), (1.4, {"right": 1})]


@pytest.mark.parametrize("side", [1, -1])
def test_an_active_user_is_kept_and_gets_no_hand_of_anothers(side):
    others = person(0.1, 1.5, side, (1, 9), (1, 9)), person(0.9, 0.6, side, (1, 9), (1, 9))
    assert names(person(0.5, moves=(0, 9)), *others) == [{"right": 0}]


def test_someone_much_nearer_takes_over_from_an_active_passer_by():
    far, near = person(0.1, 0.4, moves=(0, 9)), person(0.7, 1, there=(1, 9), moves=(1, 9))
    assert names(far, near) == [{"right": 0}, {"right": 1}]


def test_a_user_who_pauses_is_kept_longer_against_a_far_hand():
    user, far = person(0.5, moves=(0, 1)), person(0.1, 0.5, there=(0.5, 99), moves=(0, 99))
    assert 8 < followed(user, far, seconds=12)[-1][0] < 10


def test_a_lone_hand_is_followed_however_small():
    assert names(person(0.5, 0.05)) == [{"right": 0}]
    assert names(person(0.5, there=(0, 2)), person(0.1, 0.2)) == [{"right": 0}, {"right": 1}]


def test_the_users_second_hand_joins_the_first():
    second = person(0.3, 1.1, -1, there=(1, 9))
    assert names(person(0.6), second) == [{"right": 0}, {"right": 0, "left": 1}]


def test_two_filmed_bystanders_hide_no_gesture(data, mediapipe):
    from web import pictures_of

    from handcue.video import HandTracker

    hands = [
        picture[40:330, 260:490] for picture in pictures_of(data / "samples" / "one_hand.mp4", 80)
    ]
    small, found = hands[0][::3, ::3].repeat(2, 0).repeat(2, 1), []
    recognizer = handcue.Recognizer(tracker=handcue.MediaPipe(640, 360))
    with HandTracker() as tracker:
        for frame, hand in enumerate([None] * 15 + hands[40:]):
            picture = np.full((360, 640, 3), 120, np.uint8)
            picture[30:224, 10:164], picture[30:224, 470:624] = small, small[:, ::-1]
            picture[40:330, 205:435] = 120 if hand is None else hand
            for side, joints in tracker.track(picture, frame / 30).hands.items():
                assert frame != 14 or joints is not None  # both bystanders were seen first
                found += recognizer.update(joints, frame / 30, side)
    assert (started(found), found[0].hand) == (["ok"], "right")


def test_a_hand_that_was_mislabelled_at_first_is_renamed():
    def doubted(time):
        return [(HAND + (0.5, 0.5, 0), -0.6 if time < 0.1 else 0.9)]

    assert names(doubted) == [{"left": 0}, {"right": 0}]


def test_a_still_hand_of_the_same_size_does_not_take_over():
    assert names(person(0.1), person(0.8, there=(1, 9))) == [{"right": 0}]


def test_a_hand_far_away_is_not_the_one_that_has_just_left():
    changes = followed(person(0.05, 0.3, there=(0, 1)), person(0.95, 0.3, there=(1, 9)))
    assert [now for _, now in changes] == [{"right": 0}, {}, {"right": 1}]


def test_a_hand_that_lay_there_first_joins_its_owners_once_it_moves():
    resting, user = person(0.3, side=-1, moves=(4, 9)), person(0.6, there=(1, 9), moves=(1, 9))
    assert names(resting, user, person(0.05))[-2:] == [{"right": 1}, {"right": 1, "left": 0}]


@pytest.mark.parametrize("aspect", [9 / 16, 16 / 9])
def test_a_hands_size_does_not_depend_on_which_way_it_lies_in_the_picture(aspect):
    upright = np.zeros((21, 3))
    upright[[5, 17], :2] = (-0.01, -0.1), (0.01, -0.1)
    sideways = upright[:, [1, 0, 2]]
    hands = [(own / (1, aspect, 1) + 0.5, side) for own, side in ((upright, 1), (sideways, -1))]
    assert Identities().assign(hands, 0, aspect).keys() == {"left", "right"}


PALM = np.zeros((21, 3))
PALM[[5, 17], :2] = (1, 0), (0.5, 0.75**0.5)  # so its size is 1


def last_named(*frames):
    """Each frame is a time and its hands, as (x, size, vote). Gives the last one's x by name."""
    identities = Identities()
    for time, *hands in frames:
        named = identities.assign([(PALM * s + (x, 0, 0), vote) for x, s, vote in hands], time)
    return {side: joints[0, 0] for side, joints in named.items()}


def standing(*hands, since=0, until=1):
    return [(time, *hands) for time in np.arange(since, until, 0.1).tolist()]


@pytest.mark.parametrize(("step", "same"), [(5.9, True), (6.1, False)])
def test_a_hand_steps_six_palms_at_most(step, same):
    frames = (0, (0, 2, 0)), (0.1, (2 * step, 2, -0.1))
    assert last_named(*frames) == {"right" if same else "left": 2 * step}


@pytest.mark.parametrize(("gap", "side"), [(0.39, "right"), (0.41, "left")])
def test_a_hand_keeps_its_name_over_a_short_gap(gap, side):
    assert last_named((0, (0, 1, 1)), (gap, (0, 1, -1))) == {side: 0}


@pytest.mark.parametrize(("x", "side"), [(0.41, "right"), (0.39, "left")])
def test_a_sure_label_decides_between_two_hands_that_are_about_as_near(x, side):
    assert last_named((0, (0, 1, -1), (1, 1, 1)), (0.1, (x, 1, 1))) == {side: x}


@pytest.mark.parametrize(("frames", "side"), [(10, "right"), (11, "left")])
def test_a_name_gives_way_to_eleven_sure_labels(frames, side):
    doubts = [(n / 30, (0, 1, -1)) for n in range(1, frames + 1)]
    assert last_named((0, (0, 1, 1)), *doubts) == {side: 0}


@pytest.mark.parametrize(
    ("size", "vote", "expected"),
    [
        (1.29, -1, {"right": 0, "left": 50}),
        (1.31, -1, {"left": 50}),
        (1 / 1.29, -1, {"right": 0, "left": 50}),
        (1 / 1.31, -1, {"right": 0}),
        (1.14, 1, {"right": 0}),
        (1.16, 1, {"right": 50}),
    ],
)
def test_a_newcomers_size_and_label_say_whose_it_is(size, vote, expected):
    assert last_named((0, (0, 1, 1)), *standing((0, 1, 1), (50, size, vote), since=0.1)) == expected


@pytest.mark.parametrize(("step", "followed"), [(0.29, 0), (0.31, 50.31)])
def test_jitter_is_no_movement(step, followed):
    before = (0, (0, 1, 1)), (0.1, (0, 1, 1), (50, 1, 1))
    after = standing((0, 1, 1), (50 + step, 1, 1), since=0.2)
    assert last_named(*before, *after) == {"right": followed}


@pytest.mark.parametrize(
    ("size", "step", "until", "followed"),
    [(1.95, 2, 1, 1), (2.05, 2, 1, 52), (2.05, 0, 2, 1), (2.05, 0, 3, 50)],
)
def test_for_two_seconds_a_user_gives_way_only_to_a_moving_hand_of_twice_the_size(
    size, step, until, followed
):
    before = (0, (0, 1, 1)), (0.1, (1, 1, 1), (50, size, 1))
    after = standing((1, 1, 1), (50 + step, size, 1), since=0.2, until=until)
    assert last_named(*before, *after) == {"right": followed}


def test_the_nearest_of_hands_that_come_together_is_the_users():
    assert last_named((0, (0, 1, 1), (50, 2, 1), (99, 1.5, 1))) == {"right": 50}


def test_a_hands_size_follows_it_as_it_comes_nearer():
    nearer = standing((0, 2, 1), since=0.1, until=4)
    assert last_named((0, (0, 1, 1)), *nearer, (4, (0, 2, 1), (50, 2, -1))) == {
        "right": 0,
        "left": 50,
    }
