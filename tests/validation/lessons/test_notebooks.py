import ast
import re
from functools import cache
from runpy import run_path
from types import SimpleNamespace

import pytest

from validation import InputError
from validation.lessons import feedback, find, lessons
from validation.lessons.examiner import check

mo = pytest.importorskip("marimo")
kit = pytest.importorskip("validation.lessons.kit")

every_lesson = pytest.mark.parametrize("name", [lesson.name for lesson in lessons()])


@cache
def opened(name):
    """The notebook's named cells, the text of their outputs, and what they define."""
    names = run_path(str(find(name).path))
    outputs, defined = names["app"].run()
    cells = {key: cell for key, cell in names.items() if isinstance(cell, mo.Cell)}
    return cells, [output.text for output in outputs if output is not None], dict(defined)


def starter(exercise):
    if exercise.startswith("misprint-"):
        return opened("misprints")[2][exercise.removeprefix("misprint-")].starter
    return opened(exercise)[2]["answer"].starter


@every_lesson
def test_a_lesson_runs_and_ends_with_an_exercise(name):
    cells, outputs, _ = opened(name)
    assert any('<img src="data:image/svg' in text for text in outputs)
    assert "validation" in cells["sampled"].refs
    assert "Show the answer" in outputs[-1]
    assert not re.search("<marimo-(?!tex)", "".join(outputs)), "outside marimo, a control is dead"


@every_lesson
def test_each_end_of_a_slider_redraws_and_only_marked_ones_sample(name):
    cells, _, defined = opened(name)
    sliders = {key: each for key, each in defined.items() if isinstance(each, mo.ui.slider)}
    assert sliders
    for key, slider in sliders.items():
        (cell,) = (cell for cell in cells.values() if key in cell.refs)
        assert not cell.defs, "no other cell may wait on this one"
        assert ("validation" in cell.refs) == (kit.SAMPLES_AGAIN in slider.text)
        given = {ref: defined[ref] for ref in cell.refs if ref in defined}
        low, high = (
            cell.run(**given | {key: SimpleNamespace(value=value, steps=slider.steps)})[0].text
            for value in (slider.steps[0], slider.steps[-1])
        )
        assert low != high
        assert not re.search(r"\b(nan|inf)\b", re.sub(r'src="[^"]*"', "", low + high))


@pytest.mark.parametrize("exercise", kit.ANSWERS)
def test_the_answer_passes_and_each_line_of_it_matters(exercise):
    def solved(lines):
        code = starter(exercise)
        for line in lines:
            code, count = re.subn(rf"(?m)(?<=    ){line.split()[0]} = .*$", line, code)
            assert count == 1
        return code

    answer = kit.ANSWERS[exercise]
    assert check(solved(answer)).verdict == "pass"
    for index, line in enumerate(answer):
        spoilt = [*answer[:index], f"{line} * 1.01", *answer[index + 1 :]]
        assert check(solved(spoilt)).verdict == "fail"


@pytest.mark.parametrize("exercise", [name for name in kit.ANSWERS if "misprint" in name])
def test_a_misprint_is_wrong_as_it_stands(exercise):
    given = feedback.on_result(check(starter(exercise)))
    assert not given.is_right
    assert "gives a wrong answer" in given.html
    assert not re.search("pinned|seed|nats|claimed|reference", given.html)


@pytest.mark.parametrize(
    ("code", "message"),
    [("def f(:", "not valid Python"), ("x = 1\n1 / 0", "ZeroDivisionError on line 2")],
)
def test_a_slip_in_an_answer_is_a_message(code, message):
    with pytest.raises(InputError, match=message):
        check(code)


@pytest.mark.parametrize("exercise", [name for name in kit.ANSWERS if "misprint" not in name])
def test_an_exercise_starts_with_blanks(exercise):
    with pytest.raises(InputError, match="Replace each"):
        check(starter(exercise))


def moved(name, cell, **values):
    """The output of a cell, with some sliders set."""
    cells, _, defined = opened(name)
    given = {ref: defined[ref] for ref in cells[cell].refs if ref in defined}
    sliders = {key: SimpleNamespace(value=value) for key, value in values.items()}
    return cells[cell].run(**given | sliders)[0].text


def test_the_entropy_does_not_fall_without_a_correlation():
    assert "stays at <strong>1.82</strong>" in moved("gaussians", "ellipses", rho=0, sd=1.5)


def test_the_winner_is_marked_and_is_never_its_own_rival():
    text = moved("occam", "scores", count=120, noise=0.1, width=1)
    assert "order 7 (winner)" in text
    assert re.findall(r"with order (\d)", text) == ["7", "3"]


@every_lesson
def test_a_lesson_uses_only_the_public_interface(name):
    public = {"closedform", "validation", "validation.plots", "validation.lessons"}
    for node in ast.walk(ast.parse(find(name).path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.module in {*public, "scipy", "time"}
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
