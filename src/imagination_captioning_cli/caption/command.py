"""The arguments and entry point of `imagine caption`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..console import one_line_errors
from .formats import Format


def _output(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Output", **options)


def _writing(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Captions (the model has a default for each)")


def _model(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Model")


def caption(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Images, or folders to search recursively for images.", readable=False),
    ],
    output: Annotated[
        Path | None,
        _output(
            "The file to write: a .jsonl, .csv, .json (COCO results) or .html file, or metadata.jsonl "
            "(an imagefolder dataset).",
            "--output",
            "-o",
        ),
    ] = None,
    format: Annotated[
        Format | None,
        _output(
            "The output format. Default: inferred from the name of --output. txt writes a text file "
            "next to each image.",
            case_sensitive=False,
        ),
    ] = None,
    overwrite: Annotated[bool, _output("Replace existing output files.", "--overwrite")] = False,
    json: Annotated[bool, _output("Print JSON Lines instead of a table.", "--json")] = False,
    style: Annotated[
        str | None,
        _writing(
            "Which caption to write: literal, imaginative (a simile), or auto, which writes both and "
            "chooses one."
        ),
    ] = None,
    threshold: Annotated[
        float | None, _writing("Choose the simile when its score, from 0 to 1, is above this threshold.")
    ] = None,
    subject: Annotated[
        str | None, _writing('Start the simile with these words, such as "The clouds".')
    ] = None,
    topic: Annotated[
        str | None, _writing('Prefer comparisons that have to do with these words, such as "food".')
    ] = None,
    likenesses: Annotated[
        Path | None, _writing("A table of your own likenesses, with the columns subject and comparison.")
    ] = None,
    num_candidates: Annotated[
        int | None, _writing("The number of captions to sample and rank by score. 1 is greedy decoding.")
    ] = None,
    num_return_sequences: Annotated[
        int | None, _writing("The number of captions to return for each image.")
    ] = None,
    seed: Annotated[int | None, _writing("The random seed for sampling.")] = None,
    guidance: Annotated[
        float | None, _writing("How strongly to favour words that are specific to the image, from 0 to 10.")
    ] = None,
    max_new_tokens: Annotated[int | None, _writing("The length limit of a caption, in tokens.")] = None,
    model: Annotated[
        str | None, _model("The captioner: a preset (default or zero-shot), a folder or a Hub id.")
    ] = None,
    batch_size: Annotated[
        int,
        _model(
            "The number of images that each process decodes together. Progress is saved after each batch."
        ),
    ] = 8,
    device: Annotated[
        str | None,
        _model("The device to run on, such as cpu, cuda, cuda:1 or mps. Default: a GPU if there is one."),
    ] = None,
    dtype: Annotated[
        str,
        _model(
            "The model's dtype: float32, bfloat16, float16, int8 (x86 CPUs only), or auto for bfloat16 "
            "where the hardware supports it."
        ),
    ] = "auto",
    cuda_graph: Annotated[bool, _model("Decode with CUDA graphs on an NVIDIA GPU.", "--cuda-graph")] = False,
) -> None:
    """Write a literal caption and a simile for each image, and choose between them.

    To resume an interrupted run, or to retry only the images that failed, repeat the command.
    """
    from imagination_captioning.loading import load_captioner

    from ..ranks import Ranks
    from .output import Output
    from .run import CaptionRun, caption_share

    parameters = {
        "style": style,
        "threshold": threshold,
        "subject": subject,
        "topic": topic,
        "likenesses": likenesses,
        "num_candidates": num_candidates,
        "num_return_sequences": num_return_sequences,
        "seed": seed,
        "guidance": guidance,
        "max_new_tokens": max_new_tokens,
    }
    with one_line_errors(), Ranks() as ranks:
        load = partial(load_captioner, model, ranks.device(device), dtype, cuda_graph)
        if not ranks.is_first:
            ranks.serve(partial(caption_share, load(), parameters))
            return
        destination = Output.choose(output, format, overwrite, paths)
        run = CaptionRun(destination, parameters, batch_size, ranks)
        if run.files:
            run.caption_all(load(), as_json=json)
        ranks.dismiss()
    if run.gaps.failures:
        raise typer.Exit(1)
