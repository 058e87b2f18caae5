"""`imagine caption`: its arguments."""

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
        typer.Argument(help="Pictures, and folders to search with their subfolders.", readable=False),
    ],
    output: Annotated[
        Path | None,
        _output("A .jsonl, .csv, .json (COCO results), .html or metadata.jsonl to write.", "--output", "-o"),
    ] = None,
    format: Annotated[
        Format | None,
        _output(
            "If the output's name doesn't say. txt writes a file beside each picture.", case_sensitive=False
        ),
    ] = None,
    overwrite: Annotated[bool, _output("Replace files that exist.", "--overwrite")] = False,
    json: Annotated[bool, _output("Print JSON Lines in place of a table.", "--json")] = False,
    style: Annotated[str | None, _writing("auto, literal or imaginative.")] = None,
    threshold: Annotated[float | None, _writing("Choose the simile when its score is above this.")] = None,
    subject: Annotated[str | None, _writing("Start the simile from these words.")] = None,
    num_candidates: Annotated[
        int | None, _writing("Sample this many similes, and keep the best scored.")
    ] = None,
    num_return_sequences: Annotated[int | None, _writing("Give this many captions a picture.")] = None,
    seed: Annotated[int | None, _writing("For the sampling.")] = None,
    guidance: Annotated[float | None, _writing("How much to favour words particular to the picture.")] = None,
    max_new_tokens: Annotated[
        int | None, _writing("Cut a caption back to a whole phrase at this length.")
    ] = None,
    model: Annotated[str | None, _model("A preset's name, a folder or a Hub id.")] = None,
    batch_size: Annotated[int, _model("Pictures decoded together on each rank, and then saved.")] = 8,
    device: Annotated[
        str | None, _model("cpu, cuda, cuda:1, mps... Left out: a GPU if there is one.")
    ] = None,
    dtype: Annotated[str, _model("auto, float32, bfloat16, float16, or on a CPU int8.")] = "auto",
    cuda_graph: Annotated[
        bool, _model("Replay each step of decoding as one CUDA graph.", "--cuda-graph")
    ] = False,
) -> None:
    """Give images a literal caption and a simile, and choose between them.

    If it is stopped, the same command goes on where it was.
    """
    from imagination_captioning.loading import load_captioner

    from ..ranks import Ranks
    from .output import Output
    from .run import CaptionRun, caption_share

    parameters = {
        "style": style,
        "threshold": threshold,
        "subject": subject,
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
        run = CaptionRun(paths, destination, parameters, batch_size, ranks)
        if run.files:
            run.caption_all(load(), as_json=json)
        ranks.dismiss()
    if run.failures:
        raise typer.Exit(1)
