import subprocess
import sys


def test_arviz_is_loaded_only_when_nutpie_first_uses_it():
    program = """
import sys
import validation.model.backend.sampler
assert "arviz" not in sys.modules and "matplotlib.pyplot" not in sys.modules
function = sys.modules["nutpie.sample"].arviz.from_dict
import arviz
assert function is arviz.from_dict and arviz.__file__
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
