import numpy as np
import pytensor.tensor as pt
import pytest

from validation.model.backend.interpreter import Program

PICKS = {
    "rows": lambda a, z: a[z],
    "one row": lambda a, z: a[z[0]],
    "pairs": lambda a, z: a[z[:-1], z[1:]],
    "middle axis": lambda a, z: a[:, z],
    "last axes": lambda a, z: a[:, z[0], z],
    "outer": lambda a, z: a[z[:, None], z],
    "apart": lambda a, z: a[z, :, z],
    "with fixed rows": lambda a, z: a[np.array([2, 0, 1, 1]), z],
}


@pytest.mark.parametrize("pick", PICKS.values(), ids=PICKS)
def test_indexing_by_a_parameter_matches_numpy(pick):
    rng, array, labels = np.random.default_rng(0), pt.dtensor3(), pt.lvector()
    a, z = rng.normal(size=(5, 3, 4, 3)), rng.integers(3, size=(5, 4))
    (found,) = Program([pick(array, labels)], [array, labels]).bind({})(a, z)
    np.testing.assert_array_equal(found, [pick(*each) for each in zip(a, z, strict=True)])


def test_an_index_out_of_range_spoils_only_its_own_entry():
    labels = pt.lvector()
    (found,) = Program([pt.as_tensor([1.0, 2.0])[labels]], [labels]).bind({})(np.array([[1, 2]]))
    np.testing.assert_array_equal(found, [[2, np.nan]])
