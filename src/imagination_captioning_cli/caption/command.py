"""The arguments and entry point of `imagine caption`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..console import one_line_errors
from .flags import SHARDS_ADVICE, Engine, Format, Loading


def _output(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Output", **options)


def _writing(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Captions (the model has a default for each)")


def _model(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Model")


def _shards(text: str, **options: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Shards (with -o FOLDER/ --format parquet)", **options)


def caption(
    paths: Annotated[
        list[str],  # not Path, which would turn s3://bucket into s3:/bucket
        typer.Argument(
            help="Images, or folders to search recursively for images. Or tar and Parquet shards, as files, "
            "folders, globs, brace ranges or URLs."
        ),
    ],
    output: Annotated[
        str | None,
        _output(
            "The file to write: a .jsonl, .csv, .json (COCO results), .parquet or .html file, or "
            "metadata.jsonl (an imagefolder dataset). For shards, a folder or its URL.",
            "--output",
            "-o",
        ),
    ] = None,
    format: Annotated[
        Format | None,
        _output(
            "The output format. Default: inferred from the name of --output. txt writes a text file "
            "next to each image, and xmp a sidecar with its alt text.",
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
        str | None, _model("The captioner: a preset (default, artemis or zero-shot), a folder or a Hub id.")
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
    image_column: Annotated[
        str | None, _shards("The column of images in Parquet shards. Default: the one of encoded images.")
    ] = None,
    key_column: Annotated[
        str | None,
        _shards("The column of keys in Parquet shards. Default: key or id, or else the row's number."),
    ] = None,
    engine: Annotated[
        Engine, _shards("Caption in this process, or on Ray Data.", case_sensitive=False)
    ] = Engine.LOCAL,
    address: Annotated[
        str | None, _shards("The Ray cluster, such as auto or HOST:6379. Default: start one on this machine.")
    ] = None,
    actors: Annotated[
        int | None,
        _shards("The most Ray actors to run. Default: one for each GPU, or as many as fit.", min=1),
    ] = None,
) -> None:
    """Write a literal caption and a simile for each image, and choose between them.

    To resume an interrupted run, or to retry only the images that failed, repeat the command.
    """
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
    with one_line_errors():
        if engine != Engine.RAY and (address or actors):
            raise ValueError("--address and --actors go with --engine ray.")
        loading = Loading(model, device, dtype, cuda_graph)
        if output and format == Format.PARQUET and _names_a_folder(output):
            from .shards import Cluster, caption_shards, shard_job

            job = shard_job(loading, parameters, batch_size, output, (image_column, key_column), overwrite)
            is_done = caption_shards(
                paths, job, Cluster(address, actors) if engine == Engine.RAY else None, json
            )
        elif engine == Engine.RAY or image_column or key_column:
            raise ValueError(f"--engine ray, --image-column and --key-column are for shards. {SHARDS_ADVICE}")
        else:
            from .output import Output
            from .run import caption_images

            choose = partial(Output.choose, output, format, overwrite, [*map(Path, paths)])
            is_done = caption_images(loading, parameters, batch_size, choose, json)
    if not is_done:
        raise typer.Exit(1)


def _names_a_folder(output: str) -> bool:
    return not output.lower().endswith(".parquet") or Path(output).is_dir()
