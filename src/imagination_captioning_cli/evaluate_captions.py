"""`imagine evaluate captions`: compare captioners."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .console import stdout, tell, track
from .evaluate_reports import check_free, free_folder, named_files, print_tables
from .options import Data, Device, data_sources

_LEGEND = (
    "B is BLEU, M is METEOR and R is ROUGE-L. Similes and broken are percentages of the captions, and "
    "words is their vocabulary. Forced means literal on LC-TS, and a simile on IdC-I-TS."
)


def captions(
    data: Data = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A preset, nn, or the folder or Hub id of a captioner or any image-text-to-text model. "
            "Left out: default. May be repeated."
        ),
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option("--captions", metavar="[NAME=]FILE", help="Any captioner's captions. May be repeated."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            help="A model to show beside them, or none. Default: zero-shot, unless there are only files."
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            help="The model or file to take differences from. Default: the baseline. May be repeated."
        ),
    ] = None,
    split: Annotated[str, typer.Option(help="test, validation or train.")] = "test",
    limit: Annotated[int, typer.Option(help="The most pictures of each --data, drawn by lot.")] = 200,
    training_data: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONFIG[:DIR]",
            help="Whose train split nn draws on, and a caption may be copied from. "
            "Default: each --data, and for copies vivid too.",
        ),
    ] = None,
    min_references: Annotated[
        int, typer.Option(help="How many captions of its style a picture needs, to be in LC-TS or IdC-I-TS.")
    ] = 4,
    meteor: Annotated[bool | None, typer.Option(help="It needs Java. Default: if it is installed.")] = None,
    scorer: Annotated[str | None, typer.Option(help="For the CScorer column. Default: cscorer.")] = None,
    nn_limit: Annotated[
        int | None, typer.Option(help="The most training pictures for nn, drawn by lot.")
    ] = None,
    prompt: Annotated[str | None, typer.Option(help="What an image-text-to-text model is asked.")] = None,
    beams: Annotated[int, typer.Option(help="Of its search.")] = 2,
    threshold: Annotated[float | None, typer.Option(help="For each --model, as in the pipeline.")] = None,
    num_candidates: Annotated[int | None, typer.Option(help="Likewise.")] = None,
    guidance: Annotated[float | None, typer.Option(help="Likewise.")] = None,
    seed: Annotated[int, typer.Option(help="For their sampling, nn's choice and the bootstrap.")] = 0,
    cache: Annotated[Path | None, typer.Option(help="The feature cache. Default: one under HF_HOME.")] = None,
    device: Device = None,
    dtype: Annotated[str, typer.Option(help="auto, float32, bfloat16, float16, or on a CPU int8.")] = "auto",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The report's folder. By default caption-report, then -2."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the report.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print it all as one line of JSON.")] = False,
) -> None:
    """The paper's Table 4 for any captioners, and for ours, whether their similes say anything.

    Captions are saved as they come: a stopped run goes on, and a second run writes none.
    """
    with data_sources(data):
        from imagination_captioning.reports.caption_table import Comparison, caption_table
        from imagination_captioning.reports.caption_table.report import (
            CAPTIONS_FOLDER,
            FILES,
            text_tables,
            write_report,
        )

        baseline = baseline or ("none" if files and not model else "zero-shot")
        comparison = Comparison(
            data=data or Comparison.data,
            models=model or (() if files else Comparison.models),
            baseline=None if baseline.lower() == "none" else baseline,
            split=split,
            limit=limit,
            training_data=training_data or (),
            parameters={
                "threshold": threshold,
                "num_candidates": num_candidates,
                "guidance": guidance,
                "seed": seed,
            },
            seed=seed,
            captions=named_files(files or [], "--captions"),
            against=against or (),
            min_references=min_references,
            meteor=meteor,
            scorer=scorer,
            nn_limit=nn_limit,
            prompt=prompt,
            beams=beams,
        )
        folder = output or free_folder("caption-report", overwrite)
        check_free(
            [*(folder / name for name in FILES), *folder.glob(f"{CAPTIONS_FOLDER}/*.jsonl")], overwrite
        )
        result = caption_table(comparison, cache=cache, device=device, dtype=dtype, track=track)
        write_report(result, folder)
        if as_json:
            print(json.dumps(result))
        else:
            print_tables(text_tables(result))
            stdout.print(_LEGEND, style="dim")
        for table in result["tables"]:
            if empty := [subset["subset"] for subset in table["subsets"] if not subset["rows"]]:
                tell(
                    f"{table['data']}: no {' and no '.join(empty)}, for want of pictures with "
                    f"{min_references} captions of that style. See --min-references."
                )
        tell(f"Report: {folder} ({', '.join(FILES)})")
