"""The building blocks, as a run draws them and shrinks them."""

import re

import numpy as np
import pytest
from hypothesis import strategies as st

from validation.derivation.definition import Derivation
from validation.errors import InputError
from validation.search.examples import generate, shrink
from validation.strategies import (
    counts,
    datasets,
    labels,
    probabilities,
    reals,
    sizes,
    transition_matrices,
    vectors,
)

ROW = {"y": reals()}


def drawn(inputs, seed=0):
    """The examples of a default run."""
    return [each.inputs for each in generate(Derivation("", {}, inputs), inputs, seed, 100)[0]]


def values(block):
    return np.array([each["it"] for each in drawn(datasets(ROW, it=block))])


def shrunk(inputs, fails):
    derivation = Derivation("", {}, inputs)
    failing = [each for each in generate(derivation, inputs, 0, 100)[0] if fails(each.inputs)]
    return shrink(derivation, failing[-1], fails, spent=lambda: False)


@pytest.mark.parametrize("k", [1, 3, np.int64(6)])
def test_labels_take_every_value_from_zero(k):
    found = values(labels(k))
    assert found.dtype.kind == "i"
    assert set(found) == set(range(k))


def test_a_column_of_labels_leaves_each_group_empty_at_times_and_is_seldom_even():
    examples = drawn(datasets(ROW | {"group": labels(3)}, rows=(3, 12)))
    members = np.array([np.bincount(each["group"], minlength=3) for each in examples])
    assert (members == 0).any(axis=0).all()
    assert (members > 0).all(axis=1).mean() > 0.3
    assert (np.ptp(members, axis=1) > 0).mean() > 0.8


def test_labels_shrink_to_the_fewest_rows_and_the_first_groups():
    inputs = datasets(ROW | {"group": labels(4)})
    assert sorted(shrunk(inputs, lambda e: len(set(e["group"])) > 1)["group"]) == [0, 1]


@pytest.mark.parametrize(("size", "least"), [(2, 0.01), (3, 0), (3, 0.3), (12, 0.01)])
def test_probabilities_sum_to_one_and_reach_their_least(size, least):
    found = values(probabilities(size, least))
    assert found.shape == (100, size)
    np.testing.assert_allclose(found.sum(axis=1), 1, rtol=0, atol=1e-15)
    assert found.min() == least
    assert (np.ptp(found, axis=1) > 0).mean() > 0.8


def test_a_single_probability_is_one():
    assert (values(probabilities(1)) == 1).all()


def test_probabilities_shrink_to_equal_ones_or_to_simple_fractions():
    inputs = datasets(ROW, p=probabilities(3))
    assert shrunk(inputs, lambda _: True)["p"].tolist() == [1 / 3] * 3
    unequal = shrunk(inputs, lambda e: e["p"][2] > e["p"][0] > 0.1)["p"]
    assert unequal.tolist() == [0.25, 0.25, 0.5]


def test_a_transition_matrix_sums_to_one_along_its_rows_only():
    found = values(transition_matrices(3, least=0))
    assert found.shape == (100, 3, 3)
    np.testing.assert_allclose(found.sum(axis=2), 1, rtol=0, atol=1e-15)
    assert found.min() == 0
    assert (np.ptp(found.sum(axis=1), axis=1) > 0.01).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [(1, 40), (2, 7), [2, 3], (30, 60), (1, 200), 5], ids=str)
def test_data_sets_reach_both_ends_of_their_rows(rows, seed):
    examples = drawn(datasets(ROW | {"X": vectors(2)}, rows=rows), seed)
    lengths = [len(each["y"]) for each in examples]
    assert (min(lengths), max(lengths)) == (np.min(rows), np.max(rows))
    assert all(each["X"].shape == (len(each["y"]), 2) for each in examples)
    assert set(examples[0]) == {"y", "X", "X_new"}


def test_data_sets_shrink_to_their_fewest_rows():
    assert shrunk(datasets(ROW, rows=(3, 9)), lambda _: True)["y"].tolist() == [0, 0, 0]


def test_a_fixed_value_may_be_named_rows():
    examples = drawn(datasets(ROW, rows=counts(3), row=st.just(7)))
    assert {each["rows"] for each in examples} == {0, 1, 2, 3}
    assert {each["row"] for each in examples} == {7}
    assert max(len(each["y"]) for each in examples) == 40


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: labels(0), "labels needs `k` to be a whole number from 1, got 0"),
        (lambda: labels(2.5), "got 2.5"),
        (lambda: labels(sizes()), "use `sizes().flatmap`"),
        (lambda: probabilities([0.5, 0.5]), "probabilities needs `size`"),
        (lambda: probabilities(4, least=0.25), "below 1/4, got 0.25"),
        (lambda: probabilities(4, least=-0.1), "0 or more"),
        (lambda: probabilities(4, least=np.nan), "got nan"),
        (lambda: probabilities(4, reals()), "need `least`"),
        (lambda: transition_matrices(-1), "transition_matrices needs `size`"),
        (lambda: datasets(ROW, rows=(7, 2)), "such as (2, 7), got (7, 2)"),
        (lambda: datasets(ROW, rows=0), "a whole number from 1"),
        (lambda: datasets(ROW, rows=(1.5, 3)), "got (1.5, 3)"),
        (lambda: datasets(ROW, rows=range(2, 4)), "got range(2, 4)"),
        (lambda: datasets(ROW, rows=(1, 10_000)), "--profile stress"),
        (lambda: datasets(ROW, n_rows=(2, 7)), "a strategy for n_rows"),
        (lambda: datasets({"y": reals}), "a strategy for y"),
        (lambda: datasets(reals()), "first needs a dict"),
    ],
)
def test_a_bad_argument_is_named(make, message):
    with pytest.raises(InputError, match=re.escape(message)):
        make()
