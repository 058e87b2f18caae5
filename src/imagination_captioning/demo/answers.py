"""The part of a page that shows the answer for the user's image or files, and never that for earlier ones."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr

from .messages import INPUT_ERRORS, in_plain_words, warnings_shown
from .serving import PAGE_ONLY
from .views import render, script

# The browser makes the comparison, since the input may change again while any request is on its way.
_IF_STILL_CURRENT = """(answer, ...values) => {
    const sources = values.slice(0, SOURCES), areas = values.slice(SOURCES);
    const current = sources.flat().map((file) => file?.path ?? "").join();
    const shown = answer?.about === current ? answer.areas : areas;
    return shown.length > 1 ? shown : shown[0];
}"""
IN_BROWSER: dict[str, Any] = {"fn": None, "show_progress": "hidden", **PAGE_ONLY}


def answer_area(name: str, hint: str = "") -> gr.HTML:
    return gr.HTML(render("hint", hint) if hint else "", elem_id=name, js_on_load=script("answer"))


class Answer:
    """Fills `areas` with answers about `sources`, whose values are uploads. An error takes the first area."""

    def __init__(self, sources: Sequence[gr.components.Component], *areas: gr.HTML) -> None:
        self._sources, self._areas = list(sources), list(areas)

    def clear_on(self, trigger: Callable[..., Any]) -> Any:
        """Go back to the first hint."""
        return self._show_on(trigger, str(self._areas[0].value))

    def compute_on(
        self,
        trigger: Callable[..., Any],
        compute: Callable[..., str | Sequence[str] | None],
        inputs: Sequence[Any] = (),
        *,
        busy: str | None,
        **options: Any,
    ) -> None:
        """Show `busy`, and then the HTML that `compute` returns for the sources and the other `inputs`.

        If it returns None, the page stays as it is.
        """

        def answer(*values: Any) -> dict[str, Any] | None:
            try:
                with warnings_shown():
                    areas = compute(*values)
            except INPUT_ERRORS as error:
                areas = render("error", in_plain_words(error))
            about = _paths(values[: len(self._sources)])
            return {"about": about, "areas": self._padded(areas)} if areas else None

        latest = gr.JSON(visible=False)
        start = self._show_on(trigger, render("busy", busy)).then if busy else trigger
        options = {"trigger_mode": "multiple", "show_progress": "hidden", **PAGE_ONLY} | options
        start(answer, [*self._sources, *inputs], latest, preprocess=False, **options).success(
            js=_IF_STILL_CURRENT.replace("SOURCES", str(len(self._sources))),
            inputs=[latest, *self._sources, *self._areas],
            outputs=self._areas,
            **IN_BROWSER,
        )

    def _show_on(self, trigger: Callable[..., Any], html: str) -> Any:
        shown = self._padded(html) if len(self._areas) > 1 else html
        return trigger(js=f"() => {json.dumps(shown)}", outputs=self._areas, **IN_BROWSER)

    def _padded(self, areas: str | Sequence[str]) -> list[str]:
        return [areas, *[""] * (len(self._areas) - 1)] if isinstance(areas, str) else list(areas)


def _paths(sources: Sequence[Any]) -> str:
    files = (file for source in sources for file in (source if isinstance(source, list) else [source]))
    return ",".join(file["path"] if file else "" for file in files)
