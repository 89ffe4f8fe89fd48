"""`crosscheck`, and pytest, as separate processes."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

CROSSCHECK = str(Path(sys.executable).with_name("crosscheck"))
RIGHT = "def posterior_mean(y, m, v, sigma2):\n    return {'mu': _right(y, m, v, sigma2)[0]}\n"
WRONG = "def posterior_variance(v):\n    return {'mu': v}\n"
UNSETTLED = RIGHT + "def applies(): return False"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def verify(*arguments):
    done = run(CROSSCHECK, "verify", "--json", *arguments)
    return done.returncode, json.loads(done.stdout, parse_constant=pytest.fail)


def test_every_file_is_reported_and_the_worst_sets_the_exit_code(write):
    files = [write(text, "mean", f"{i}.py") for i, text in enumerate([RIGHT, UNSETTLED, WRONG])]
    verdicts = ["pass", "inconclusive", "fail", "error"]
    for count, code in enumerate([0, 3, 1, 2], 1):
        exit_code, document = verify(*[*files, "missing.py"][:count], "--sampled", 0)
        assert (exit_code, document["verdict"], document["schema_version"]) == (
            code,
            verdicts[count - 1],
            1,
        )
        assert [found["verdict"] for found in document["derivations"]] == verdicts[:count]


def test_json_stays_strict_when_a_claim_prints_and_gives_nan(write):
    source = """
    import os
    print("loading")
    def log_evidence():
        print("hello")
        os.write(1, b"from C")
        return np.nan
    """
    _, document = verify(write(source, "mean"), "--sampled", 0)
    (claim,) = document["derivations"][0]["claims"]
    assert (claim["reason"], claim["counterexample"]["claimed"]) == ("nan", None)


def test_a_seed_fixes_the_output_for_any_number_of_workers(write):
    path = write(RIGHT + WRONG, "mean")
    one, two = (run(CROSSCHECK, "verify", path, "--seed", 5, "--workers", n) for n in (1, 2))
    assert one.stdout == two.stdout
    assert "20 through MCMC and the bridge" in one.stdout
    assert "pinned = [{" in one.stdout
    assert "compiling" in one.stderr
    assert all(line == "Loading" or line.startswith(str(path)) for line in one.stderr.splitlines())


@pytest.mark.parametrize(
    "arguments",
    [["--examples", 10**9], ["--profile", "hard"], ["--claim", "predictive"], ["--workers", 0]],
)
def test_a_bad_option_exits_with_one_message(arguments, write):
    done = run(CROSSCHECK, "verify", write(RIGHT, "mean"), *arguments)
    assert done.returncode == 2
    assert arguments[0].removeprefix("--") in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("workers", "stage", "send", "stop", "code"),
    [
        (1, "MCMC and bridge", os.killpg, signal.SIGINT, 130),
        (2, "MCMC and bridge", os.killpg, signal.SIGINT, 130),
        (2, "exact route", os.killpg, signal.SIGINT, 130),
        (2, "MCMC and bridge", os.kill, signal.SIGTERM, 143),
        (2, "MCMC and bridge", os.kill, signal.SIGKILL, -9),
    ],
)
def test_a_signal_ends_the_run_and_its_workers(workers, stage, send, stop, code, write):
    options = ["--examples", "500", "--sampled", "500", "--workers", str(workers)]
    with subprocess.Popen(
        [CROSSCHECK, "verify", write(RIGHT, "mean"), *options],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs ignore Ctrl-C, and pass that on to their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if stage in line)
        children = psutil.Process(process.pid).children(recursive=True)
        send(process.pid, stop)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == code
    if stop != signal.SIGKILL:
        assert [line for line in said.splitlines() if "mine.py: " not in line] == []
    alive = psutil.wait_procs(children, timeout=5)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_an_interrupt_that_python_drops_is_raised_again(write):
    source = """
    import signal, time
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)
    Finalised()
    for _ in range(3000):
        time.sleep(0.01)
    print("went on")
    """
    done = run(CROSSCHECK, "verify", write(source, "mean"))
    assert (done.returncode, done.stderr) == (143, "Loading\n")


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def full_disk():
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    with open("/dev/full", "w") as stream:
        yield stream


@pytest.mark.parametrize(
    "arguments", [["--help"], ["families"], ["verify", "mine.py", "--sampled", "0", "--json"]]
)
def test_lost_output_never_looks_like_a_wrong_formula(arguments, write, closed_pipe, full_disk):
    write(WRONG, "mean")
    piped, full = (
        subprocess.run([CROSSCHECK, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True)
        for stdout in (closed_pipe, full_disk)
    )
    assert (piped.returncode, full.returncode) == (141, 2)
    assert "Error" not in piped.stderr
    assert full.stderr.endswith("Error: cannot write the output: No space left on device\n")


def test_a_claim_that_prints_to_a_closed_pipe_is_still_right(write, closed_pipe):
    path = write(RIGHT.replace("    return", "    print(y)\n    return"), "mean")
    command = [CROSSCHECK, "verify", path, "--sampled", "0"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=closed_pipe, text=True)
    assert (done.returncode, "Verdict: PASS" in done.stdout) == (0, True)


def test_two_runs_can_fill_one_cache_at_once(write, tmp_path):
    environment = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={tmp_path / 'cache'}"}
    command = [CROSSCHECK, "verify", write(RIGHT, "mean"), "--seed", "0", "--examples", "4"]
    racing = [
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    outputs = {process.communicate()[0] for process in racing}
    assert outputs == {run(*command, env=environment, check=True).stdout}


def test_new_writes_a_file_that_fails_until_it_is_filled_in_and_never_overwrites():
    assert run(CROSSCHECK, "new", "linear_regression").returncode == 0
    path = Path("linear_regression.py")
    claims = verify(path, "--sampled", 0)[1]["derivations"][0]["claims"]
    assert [claim["reason"] for claim in claims] == ["raised"] * 3
    path.write_text("my work")
    assert run(CROSSCHECK, "new", "linear_regression").returncode == 2
    assert path.read_text() == "my work"


def test_new_starts_an_own_model_that_passes_once_it_is_filled_in():
    assert run(CROSSCHECK, "new", "own_model").returncode == 0
    path, options = Path("own_model.py"), ("--sampled", 0, "--examples", 20)
    claims = verify(path, *options)[1]["derivations"][0]["claims"]
    assert [claim["reason"] for claim in claims] == ["raised"] * 3
    mu = "{'mu': stats.norm((m * sigma2 + v * y.sum()) / total, np.sqrt(v * sigma2 / total))}"
    answers = {
        "conditionals": f"total = sigma2 + len(y) * v; return {mu}",
        "posterior": "return conditionals(None, y, m, v, sigma2)",
        "log evidence": "return stats.multivariate_normal(cov=v + sigma2 * np.eye(len(y)))"
        ".logpdf(y - m)",
    }
    blank = r'raise NotImplementedError\("write the ([\w ]+),.*'
    path.write_text(re.sub(blank, lambda match: answers[match[1]], path.read_text()))
    claims = verify(path, *options)[1]["derivations"][0]["claims"]
    assert [claim["verdict"] for claim in claims] == ["pass"] * 3


def test_new_points_to_own_models_when_there_is_no_such_family():
    done = run(CROSSCHECK, "new", "mixture")
    assert done.returncode == 2
    assert "crosscheck new own_model" in " ".join(done.stderr.split())
    assert not Path("mixture.py").exists()


def test_families_lists_argument_names():
    assert (
        "fixed: m, kappa, nu, Lambda; parameters: mu, Sigma" in run(CROSSCHECK, "families").stdout
    )


@pytest.mark.parametrize(
    "code",
    [
        "import validation, validation.cli; assert 'numpy' not in sys.modules",
        "import validation; assert validation.verify(sys.argv[1], sampled=0)",
    ],
)
def test_pymc_is_not_imported_until_it_is_needed(code, write):
    script = f"import sys; {code}; assert 'pymc' not in sys.modules"
    assert run(sys.executable, "-c", script, write(RIGHT, "mean")).stderr == ""


def test_pytest_gets_one_test_for_each_claim_and_only_a_pass_is_green(write):
    write(RIGHT + WRONG, "mean", "a.py")
    write(UNSETTLED, "mean", "b.py")
    line = "import validation\ntest_it = validation.claim_tests('a.py', 'b.py', 'c.py', sampled=0)"
    report = run(
        sys.executable, "-m", "pytest", write(line, name="test_mine.py"), "-n", 2, "-rA"
    ).stdout
    assert "PASSED test_mine.py::test_it[a-posterior_mean]" in report
    for case in ("a-posterior_variance", "b-posterior_mean", "c-file"):
        assert f"FAILED test_mine.py::test_it[{case}]" in report
