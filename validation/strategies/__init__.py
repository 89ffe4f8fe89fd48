"""Building blocks for a derivation's ``inputs``.

Each breaks the symmetries behind which mistakes hide, and shrinks to small round numbers.
"""

from validation.strategies.blocks import (
    counts,
    datasets,
    degrees_of_freedom,
    designs,
    labels,
    matrices,
    positive_definite,
    positives,
    probabilities,
    reals,
    sizes,
    transition_matrices,
    vectors,
)

__all__ = [
    "counts",
    "datasets",
    "degrees_of_freedom",
    "designs",
    "labels",
    "matrices",
    "positive_definite",
    "positives",
    "probabilities",
    "reals",
    "sizes",
    "transition_matrices",
    "vectors",
]
