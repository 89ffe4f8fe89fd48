"""No chain outlives the call that started it: one that did would crash Python's teardown."""

import signal
import time

import numpy as np
import pymc as pm
import pytest
from nutpie.compile_pymc import CompiledPyMCModel

from validation.model.backend import nuts
from validation.model.backend.graphs import Graphs
from validation.model.density import Density


class Starts:
    """Counts the chains' calls back into Python. They are slow, so that most chains must queue."""

    def __init__(self, value):
        self.value, self.calls = value, 0

    def __len__(self):
        return 8

    def __getitem__(self, chain):
        time.sleep(1e-4)
        self.calls += 1
        return np.array([self.value])


@pytest.fixture(scope="module")
def density():
    with pm.Model() as model:
        pm.Normal("a")
    return Density(Graphs(model), {})


def assert_all_stop(density, starts, error):
    with pytest.raises(error):
        nuts.sample(density, starts, 0, draws=100, tune=100, target_accept=0.8, timeout=60)
    calls = starts.calls
    time.sleep(0.2)
    assert starts.calls == calls


def test_when_one_chain_fails(density):
    assert_all_stop(density, Starts(np.nan), nuts.SamplingError)


def test_when_an_interrupt_comes_as_they_start(density, monkeypatch):
    start = CompiledPyMCModel._make_sampler

    def interrupted(*arguments):
        sampler = start(*arguments)
        signal.raise_signal(signal.SIGTERM)
        return sampler

    monkeypatch.setattr(CompiledPyMCModel, "_make_sampler", interrupted)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        assert_all_stop(density, Starts(1.0), KeyboardInterrupt)
    finally:
        signal.signal(signal.SIGTERM, usual)
