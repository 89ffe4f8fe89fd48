"""What the notebooks share: sliders, figures with alt text, and exercises that `verify` marks.

Outside marimo, in a handout or in Jupyter, a control would be dead. It is shown as text there.
"""

import gc
import tomllib
from collections.abc import Sequence
from html import escape
from pathlib import Path
from textwrap import dedent
from typing import Any

import marimo as mo
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from validation.lessons.feedback import Feedback
from validation.lessons.marking import Examiners
from validation.plots import style
from validation.plots.svg import data_uri
from validation.report.numbers import like as like
from validation.report.numbers import with_error as with_error

# By exercise, the lines that replace those with the same left-hand side.
ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
SAMPLES_AGAIN = " (samples again)"

_EDITOR_SCRIPT = Path(__file__).with_name("editor.js").read_text(encoding="utf-8")
_EXAMINERS = Examiners()


class _Slider(mo.ui.slider):
    caption: str


class _Choice(mo.ui.radio):
    caption: str


class Exercise(mo.ui.form):
    starter: str


def slider(
    label: str, steps: Sequence[float], value: float, *, samples: bool = False
) -> mo.ui.slider:
    """A slider that ``samples`` says so, and waits until it is let go."""
    shown = label + SAMPLES_AGAIN * samples
    control = _Slider(steps=steps, value=value, label=shown, show_value=True, debounce=samples)
    control.caption = f"{label}: **{value:,}**"
    return control


def choice(label: str, options: Sequence[str]) -> mo.ui.radio:
    control = _Choice(options, options[0], label=label, inline=True)
    control.caption = f"{label}: **{options[0]}**"
    return control


def controls(*elements: Any) -> mo.Html:
    if mo.running_in_notebook() or not all(isinstance(e, _Slider | _Choice) for e in elements):
        return mo.hstack(elements, justify="start", wrap=True, gap=1.5)
    return mo.md("; ".join(each.caption for each in elements))


def panels(count: int) -> list[Axes]:
    """Each is a figure of its own, so that a narrow screen can put one below another."""
    return [style.panel() for _ in range(count)]


def show(drawn: Figure | Sequence[Axes], alt: str, text: str = "") -> mo.Html:
    """A figure or some `panels`, with Markdown below."""
    figures: list[Any] = [drawn] if isinstance(drawn, Figure) else [ax.figure for ax in drawn]
    look = "flex: 1 1 20rem; min-width: 0; max-height: 24rem; margin: 0"
    descriptions = [alt, *["The next panel of that figure."] * (len(figures) - 1)]
    images = "".join(
        f'<img src="{data_uri(figure)}" alt="{escape(description)}" style="{look}">'
        for figure, description in zip(figures, descriptions, strict=True)
    )
    row = mo.Html(f'<div style="display: flex; flex-wrap: wrap; gap: 0.5rem">{images}</div>')
    return mo.vstack([row, mo.md(text)]) if text else row


def exercise(code: str) -> Exercise:
    """A text box and its button, for `editor` to show and `mark` to read.

    marimo's code editor will not do: on a busy machine it overwrites typing with its older state.
    """
    if mo.running_in_notebook():
        _EXAMINERS.prepare()
        # By now a lesson has loaded PyMC, whose many objects would make each full garbage
        # collection stall a slider. So they are set aside from it.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
    code = dedent(code).strip()
    box = mo.ui.text_area(code, rows=code.count("\n") + 2, debounce=False, full_width=True)
    form = Exercise(box, submit_button_label="Mark it", bordered=False)
    form.starter = code
    return form


def editor(form: Exercise) -> mo.Html:
    if not mo.running_in_notebook():
        return mo.Html(f"<pre>{escape(form.starter)}</pre>")
    script = mo.iframe(f"<script>{_EDITOR_SCRIPT}</script>")
    look = "position: absolute; left: 2rem; bottom: 1.7rem; text-decoration: underline"
    return mo.Html(
        f'<div data-exercise="{escape(form.starter)}" style="position: relative; margin: 0 -1rem">'
        f"{form.text}"
        f'<button data-start-again style="{look}">Start again</button>'
        f"<div hidden>{script.text}</div></div>"
    )


def mark(form: Exercise, name: str) -> mo.Html:
    """The verdict on what was submitted, and the answer folded below it."""
    answer = mo.md("```python\n" + "\n".join(ANSWERS[name]) + "\n```")
    folded = f"<details><summary>Show the answer</summary>{answer.text}</details>"
    if not mo.running_in_notebook():
        return _MarkedInJupyter(folded, form.starter)
    if form.value is None:
        return mo.Html(folded)
    code = str(form.value)
    with mo.status.spinner("Marking"):
        verdict = _boxed(_EXAMINERS.mark(code))
    _EXAMINERS.prepare()
    about = f'data-verdict-of="{escape(form.starter)}" data-code="{escape(code)}"'
    return mo.Html(f"<div {about}>{verdict}</div>{folded}")


class _MarkedInJupyter(mo.Html):
    """Jupyter has no button, so it marks when it shows this. A handout takes only the text."""

    def __init__(self, text: str, code: str) -> None:
        super().__init__(text)
        self._code = code

    def _repr_html_(self) -> str:
        return _boxed(_EXAMINERS.mark(self._code)) + self.text


def _boxed(feedback: Feedback) -> str:
    colour = style.GREEN if feedback.is_right else style.ORANGE
    look = f"border-left: 4px solid {colour}; background: {colour}22; overflow-wrap: anywhere"
    spacing = "padding: 0.7rem 1rem; margin-bottom: 1rem"
    return f'<div role="status" style="{look}; {spacing}">{feedback.html}</div>'
