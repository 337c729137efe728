"""What taught gestures share counts for less."""

import numpy as np
import pytest

from handcue.gestures.taught.whitening import scatter_of, whitened, whitening_of

SHARED, *OWN = np.eye(8, dtype="f")


def cosine(first, second, whitening):
    first, second = (whitened(v, whitening) / np.linalg.norm(v) for v in (first, second))
    return first @ second


def whitening_for(*directions):
    return whitening_of(sum(scatter_of(np.tile(own, (4, 1))) for own in directions))


def test_a_direction_that_one_gesture_fills_keeps_two_fifths_of_its_weight():
    whitening = whitening_for(7 * SHARED)
    np.testing.assert_allclose(whitening @ whitening.T, np.diag([0.4, *[1] * 7]), atol=1e-6)


def test_the_more_gestures_share_something_the_less_an_untaught_one_gains_by_it():
    *taught, untaught = (2 * SHARED + own for own in OWN)
    cosines = [cosine(taught[0], untaught, whitening_for(*taught[:count])) for count in range(1, 7)]
    assert cosines == sorted(cosines, reverse=True)
    assert cosines[-1] < 0.4 < 0.6 < cosines[0] < cosine(taught[0], untaught, np.eye(8))


def test_gestures_that_share_nothing_leave_each_other_alone():
    performed = OWN[0] + 0.5 * SHARED
    alone, among = (cosine(OWN[0], performed, whitening_for(*OWN[:count])) for count in (1, 7))
    assert alone == pytest.approx(among)


def test_whitening_keeps_each_length_and_so_each_zero():
    vectors = np.array([3 * SHARED + 4 * OWN[0], 0 * SHARED])
    assert np.linalg.norm(whitened(vectors, whitening_for(SHARED)), axis=1) == pytest.approx([5, 0])
