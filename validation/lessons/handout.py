"""A lesson as one page that needs no network and runs no script."""

import re
from html import unescape
from runpy import run_path

from markupsafe import Markup

from validation.errors import InputError, describe
from validation.lessons import Lesson
from validation.report.html.mathematics import mathml
from validation.report.html.templating import render

# How marimo leaves a formula for its scripts to typeset: ||(inline||) or ||[displayed||].
_FORMULA = re.compile(r"<marimo-tex[^>]*>\|\|([(\[])(.*?)\|\|[)\]]</marimo-tex>", re.DOTALL)


def as_handout(lesson: Lesson) -> str:
    try:
        outputs, _ = run_path(str(lesson.path))["app"].run()
    except Exception as error:
        raise InputError(f"could not export {lesson.name}: {describe(error, None)}") from None
    cells = [Markup(_FORMULA.sub(_typeset, each.text)) for each in outputs if each is not None]
    return render("handout.html", lesson=lesson, cells=cells)


def _typeset(formula: re.Match[str]) -> str:
    return mathml(unescape(formula[2]), displayed=formula[1] == "[")
