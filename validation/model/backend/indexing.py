"""Index an array by a parameter, as ``mu[z]`` does, for a whole batch of points at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pytensor.graph import Apply
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor, unflatten_index_variables


def gather(node: Apply) -> Callable[..., Any] | None:
    """A kernel for the node, if it picks entries by whole numbers that vary with the point."""
    op = node.op
    if not isinstance(op, Blockwise) or not isinstance(op.core_op, Subtensor | AdvancedSubtensor):
        return None
    entries, indices = op.core_op.idx_list, node.inputs[1:]
    whole_axes = all(entry == slice(None) for entry in entries if isinstance(entry, slice))
    axes = [axis for axis, entry in enumerate(entries) if not isinstance(entry, slice)]
    if op.batch_ndim(node) != 1 or not whole_axes or any(i.dtype == "bool" for i in indices):
        return None
    if not axes or axes[-1] - axes[0] >= len(axes):  # NumPy moves axes that are picked apart.
        return None

    def picked(array: np.ndarray, *given: np.ndarray) -> np.ndarray:
        """An index that is out of range belongs to a point outside the support, and gives NaN."""
        chosen = [i for i in unflatten_index_variables(given, entries) if not isinstance(i, slice)]
        rank = max(index.ndim for index in chosen)
        chosen = [i.reshape(len(i), *[1] * (rank - i.ndim), *i.shape[1:]) for i in chosen]
        array = np.moveaxis(array, [axis + 1 for axis in axes], range(1, len(axes) + 1))
        outside = np.zeros((1,) * rank, dtype=bool)
        for place, (index, length) in enumerate(zip(chosen, array.shape[1:], strict=False)):
            if index.size and not -length <= index.min() <= index.max() < length:
                chosen[place] = index.clip(-length, length - 1)
                outside = outside | (chosen[place] != index)
        found = array[np.arange(len(array)).reshape(-1, *[1] * (rank - 1)), *chosen]
        if outside.any() and found.dtype.kind == "f":
            found = np.where(
                outside.reshape(*outside.shape, *[1] * (found.ndim - rank)), np.nan, found
            )
        before = range(rank, rank + axes[0])  # The whole axes that came before the picked ones.
        return np.asfortranarray(np.moveaxis(found, before, range(1, 1 + axes[0])))

    return picked
