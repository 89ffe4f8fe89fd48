"""No cache can stop a run or change its result."""

import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

from validation.derivation.loader import load
from validation.search.memory import Memory

RIGHT = "def posterior_mean(y, m, v, sigma2):\n    return {'mu': _right(y, m, v, sigma2)[0]}\n"
EXAMPLE = {"y": [1.5, 2.5], "m": 0.0, "v": 1.0, "sigma2": 2.0}


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "one bit flipped": flip_a_bit,
    "replaced": lambda data: b"[1]",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=list(DAMAGE))
def test_a_damaged_counterexample_is_forgotten_and_can_be_kept_again(write, damage):
    memory = Memory(load(write(RIGHT, "mean")))
    memory.keep([EXAMPLE], forget_others=True)
    (path,) = Path(".hypothesis", "crosscheck").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert memory.recall() == []
    for _ in range(2):
        memory.keep([EXAMPLE], forget_others=False)
    assert memory.recall() == [EXAMPLE]


def test_a_failure_is_reported_when_it_cannot_be_remembered(check):
    Path(".hypothesis").touch()
    wrong = "def posterior_variance(v):\n    return {'mu': v}\n"
    assert check(wrong, "mean", seed=None, sampled=0).verdict == "fail"


def verify(path, cache, prelude="", **variables):
    script = f"{prelude}\nfrom validation.cli import main; main()"
    environment = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={cache}"} | variables
    command = [sys.executable, "-c", script, "verify", path, "--seed", "0", "--examples", "4"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


NAMES_A_LOST_MODULE = """
from numba.core.caching import CompileResultCacheImpl
class Lost:
    def __reduce__(self):
        return __import__, ("a_module_of_another_version",)
CompileResultCacheImpl.reduce = lambda *_: Lost()
"""


def test_unusable_compiled_code_is_rebuilt(write, tmp_path):
    path, cache = write(RIGHT, "mean"), tmp_path / "cache"
    expected = verify(path, cache, NAMES_A_LOST_MODULE).stdout
    assert verify(path, cache).stdout == expected
    entries = [*sorted(cache.rglob("*.nbc")), *sorted(cache.rglob("*.nbi"))[::5]]
    assert entries
    for entry, damage in zip(entries, cycle(DAMAGE.values())):
        entry.write_bytes(damage(entry.read_bytes()))
    assert verify(path, cache).stdout == expected
    log = verify(path, cache, NUMBA_DEBUG_CACHE="1").stderr
    assert "data loaded" in log
    assert "data saved" not in log


def test_a_home_that_cannot_be_written(write, tmp_path):
    """A folder inside a file is beyond even root."""
    (tmp_path / "file").touch()
    home = tmp_path / "file" / "home"
    assert (
        "Verdict: PASS" in verify(write(RIGHT, "mean"), home / ".pytensor", HOME=str(home)).stdout
    )
