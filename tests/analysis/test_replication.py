import math

import numpy as np
import pytest

import pyclobe as pc


def test_replication_of_real_study(real_people):
    again = pc.replication(real_people)
    assert (again.alpha, again.beta, again.gdistance) == pytest.approx(
        (0.847, 0.02, 0.109), abs=0.003
    )
    error = math.sqrt(54 * (1 - 54 / 354) + 2 * 14) / 354
    assert np.ptp(again.alpha_interval) == pytest.approx(2 * 1.96 * error, rel=0.06)
