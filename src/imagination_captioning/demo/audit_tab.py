"""The Audit tab: the report of `imagine audit`, for uploaded files."""

import base64
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import gradio as gr

from ..files.caption_reading import caption_columns
from ..presets import ASSETS
from ..reports.audit import audit as run_audit
from ..reports.audit.page import audit_page, flagged_table_url
from ..storage.tables import MissingColumnError
from .answers import Answer, answer_area
from .messages import INPUT_ERRORS, explained
from .serving import PAGE_ONLY
from .uploads import MAX_UPLOAD_MEGABYTES, Upload, uploaded_file, without_folders
from .views import render

MAX_FILES = 12

# Audits have their own queue, so that a long one does not delay captioning and scoring.
_QUEUE: dict[str, Any] = {"concurrency_id": "audit", "concurrency_limit": 1}
_HINT = "Upload a captioner's output to see its stutters, its repeats and how thin its vocabulary is."
_COLUMNS = {
    "Column of captions": "Pick several to compare them.",
    "Column of references": "Pick one or several.",
    "Column of pictures": "The one with their ids or file names.",
}

Uploads = list[Upload] | None
Chosen = str | list[str] | None  # the API separates several columns with ";"


def audit_tab() -> None:
    gr.Markdown(
        "Give a file for each captioner: a table (CSV, Excel, Parquet), JSON, a tar of pictures with text "
        "files, or a caption on each line. "
        "References are people's captions of the same pictures. "
        f"Up to {MAX_FILES} files and {MAX_UPLOAD_MEGABYTES} MB in all."
    )
    with gr.Row():
        captions = _files("Captions", "audit-captions")
        references = _files("References (optional)", "audit-references")
    with gr.Accordion("Name the columns", open=False) as naming, gr.Row():
        columns = [
            gr.Dropdown([], label=label, info=info, multiselect=True, allow_custom_value=True, min_width=220)
            for label, info in _COLUMNS.items()
        ]
    with gr.Row():
        auditing = gr.Button("Audit", variant="primary", min_width=220)
        sampling = gr.Button("Try the sample captions", min_width=220)
    answer = Answer([captions, references], answer_area("audit-result", _HINT))

    for files in (captions, references):
        answer.clear_on(files.change)
        files.change(
            _offer_columns,
            [captions, references],
            [naming, *columns],
            preprocess=False,
            show_progress="hidden",
            **_QUEUE,
            **PAGE_ONLY,
        )
    answer.compute_on(
        auditing.click, lambda *given: _report(audit(*given)), columns, busy="Auditing…", **_QUEUE
    )
    answer.compute_on(sampling.click, lambda *_: _sample_report(), busy="Auditing…", **_QUEUE)
    names = [gr.Textbox("", visible=False) for _ in _COLUMNS]
    gr.Button(visible=False).click(
        explained()(audit),
        [captions, references, *names],
        gr.JSON(visible=False),
        preprocess=False,
        api_name="audit",
        **_QUEUE,
    )


def _offer_columns(captions: Uploads, references: Uploads) -> list[Any]:
    """Fill the lists of columns, and unfold them if a file has several that could be captions."""
    systems, humans = _columns_of(captions), _columns_of(references)
    lists = (
        [name for likely, _ in systems for name in likely],
        [name for likely, _ in humans for name in likely],
        [name for _, names in systems + humans for name in names],
    )
    has_a_choice = any(len(likely) > 1 for likely, _ in systems + humans)
    return [
        gr.update(open=has_a_choice),
        *(gr.update(choices=list(dict.fromkeys(names)), value=[]) for names in lists),
    ]


def _columns_of(uploads: Uploads) -> list[tuple[list[str], list[str]]]:
    found = []
    for upload in (uploads or [])[:MAX_FILES]:
        with suppress(*INPUT_ERRORS):  # the audit itself says what is wrong
            found.append(caption_columns(uploaded_file(upload)))
    return found


def audit(
    captions: Uploads,
    references: Uploads = None,
    column: Chosen = "",
    reference_column: Chosen = "",
    id_column: Chosen = "",
) -> dict[str, Any]:
    """Audit each caption file as one system. Returns the JSON that `imagine audit --json` prints."""
    systems, humans = ([uploaded_file(upload) for upload in each or []] for each in (captions, references))
    if not systems:
        raise ValueError("Upload a file of captions first.")
    files = systems + humans
    if len(files) > MAX_FILES or sum(file.stat().st_size for file in files) > MAX_UPLOAD_MEGABYTES * 2**20:
        raise ValueError(
            f"This page takes {MAX_FILES} files and {MAX_UPLOAD_MEGABYTES} MB in all. "
            "For more, run imagine audit."
        )
    try:
        result = run_audit(
            systems,
            humans,
            columns=_named(column),
            reference_columns=_named(reference_column),
            id_column=next(iter(_named(id_column)), None),
            names=_numbered(systems) if len(_named(column)) <= 1 else (),
        )
    except MissingColumnError as error:
        raise ValueError(f'{error}. Choose one under "Name the columns".') from None
    return _without_paths(result)


def _without_paths(result: dict[str, Any]) -> dict[str, Any]:
    """Leave only the names of the files, so as not to reveal where the server stores them."""
    for entry in chain(result["systems"], *result["read"].values()):
        entry["file"] = Path(entry["file"]).name
    if result["references"]:
        result["references"]["files"] = [Path(file).name for file in result["references"]["files"]]
    result["cautions"] = [without_folders(caution) for caution in result["cautions"]]
    return result


def _files(label: str, name: str) -> gr.File:
    return gr.File(label=label, file_count="multiple", height=170, min_width=280, elem_id=name)


def _named(column: Chosen) -> list[str]:
    names = column.split(";") if isinstance(column, str) else column or []
    return [name.strip() for name in names if name.strip()]


def _numbered(files: list[Path]) -> list[str]:
    """Return numbered names if file names repeat, since upload folders cannot tell the systems apart."""
    stems = [file.stem for file in files]
    return [] if len(set(stems)) == len(stems) else [f"{n}: {stem}" for n, stem in enumerate(stems, 1)]


def _sample_report() -> str:
    result = run_audit(ASSETS / "samples" / "captions.csv", names=["model-labelled samples"])
    return _report(_without_paths(result))


def _report(result: dict[str, Any]) -> str:
    page = audit_page(result).encode(errors="replace")
    # Without this <base>, a link within the report would load the whole app inside the iframe.
    framed = page.decode().replace("<head>", '<head><base href="about:srcdoc">', 1)
    return render("report", framed, base64.b64encode(page).decode(), flagged_table_url(result))
