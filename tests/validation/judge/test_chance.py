import numpy as np
import pytest

from validation.errors import SeveralModes, Unavailable
from validation.judge.chance import by_chance


@pytest.fixture
def judge(examined):
    """The finding when each stage has this z-score, or raises this."""

    def run(first, *reruns):
        stages = iter(reruns)

        def stage(z):
            if isinstance(z, Exception):
                raise z
            return [examined(0.01 * z, error=0.01, route="bridge")]

        return by_chance(stage(first), lambda _: stage(next(stages)), examples=100, efforts=(4, 8))

    return run


def test_the_resolution_is_the_gap_that_would_make_a_suspect(judge):
    (found,) = judge(4).resolutions
    assert (found.route, found.size) == ("bridge", pytest.approx(0.045, abs=0.001))
    assert judge(4.6, 4.6, 4.6).failure.row.bridge == (1, 0.01)


@pytest.mark.parametrize("stages", [(9, 1), (9, 9, 1), (9, -9), (-9, -9, 9)])
def test_a_suspect_must_stand_out_the_same_way_at_every_stage(stages, judge):
    found = judge(*stages)
    assert (found.failure, found.settled) == (None, {"p"})


@pytest.mark.parametrize(
    ("z", "doubt", "disputed"),
    [
        (20, Unavailable("why"), True),
        (6, Unavailable("why"), False),
        (20, SeveralModes("why"), False),
    ],
)
def test_a_rerun_that_cannot_be_trusted_settles_nothing(z, doubt, disputed, judge):
    found = judge(z, doubt)
    assert (found.failure, found.open, found.doubt, found.disputed) == (None, True, doubt, disputed)


def test_a_rerun_with_no_estimate_does_not_clear_a_suspect(examined):
    first, blank = examined(1, error=0.01), examined(0, np.nan)
    assert by_chance([first], lambda _: [blank], 100, (4, 8)).disputed


def test_a_part_with_an_unmeasured_quantity_has_no_resolution(examined):
    assert by_chance([examined([[0, 0]], [[1, np.nan]], 0.01)], None, 100, ()).open


def test_a_larger_run_raises_the_limit(examined):
    first = [examined(np.zeros(1000), error=0.01)]
    small, large = (by_chance(first, None, n, ()).resolutions[0].size for n in (1, 100_000))
    assert large > 1.1 * small
