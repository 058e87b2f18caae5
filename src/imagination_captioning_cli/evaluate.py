"""`imagine evaluate`: compare metrics, or captioners."""

import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Column, Table
from rich.text import Text

from .console import printable, stdout, tell, track
from .options import Data, Device, data_sources

if TYPE_CHECKING:
    from imagination_captioning.reports._text_tables import TextTable

app = typer.Typer(no_args_is_help=True, help="Compare metrics, or captioners.")

_LEGEND = (
    "B is BLEU, M is METEOR and R is ROUGE-L. Similes and broken are percentages of the captions, and "
    "words is their vocabulary. Forced means literal on LC-TS, and a simile on IdC-I-TS."
)


@app.command()
def metrics(
    data: Data = None,
    split: Annotated[str, typer.Option(help="test, validation or train.")] = "test",
    fakes: Annotated[
        list[str] | None, typer.Option(help="paper (the default) or hard. May be repeated.")
    ] = None,
    references: Annotated[
        str, typer.Option(help="Which of a picture's other captions are its references: all or imaginative.")
    ] = "all",
    expert: Annotated[
        Path | None, typer.Option(help="Flickr8k's folder, for agreement with its ExpertAnnotations.txt.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A scorer: cscorer (the default), a preset, a folder or a Hub id. May be repeated."
        ),
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(help="Only this of cscorer, clipscore, bertscore and coco_caption. May be repeated."),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Only write the pairs, as .jsonl or .csv, for an outside metric.")
    ] = None,
    scores: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE", help="An outside metric's id and score columns. May be repeated."
        ),
    ] = None,
    clipscore_model: Annotated[str | None, typer.Option(help="Default: the first scorer's backbone.")] = None,
    bertscore_model: Annotated[str | None, typer.Option(help="Default: FacebookAI/roberta-base.")] = None,
    bertscore_layer: Annotated[int, typer.Option(help="The layer whose states BERTScore compares.")] = 10,
    seed: Annotated[int, typer.Option(min=0, help="For the bootstrap and the controls.")] = 0,
    cache: Annotated[Path | None, typer.Option(help="The feature cache. Default: one under HF_HOME.")] = None,
    device: Device = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="The report's folder. By default metric-report, then -2 and so on."
        ),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the report or the export.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as one line of JSON.")] = False,
) -> None:
    """How often each metric puts a person's simile above its fakes, and how well it agrees with people."""
    with data_sources(data):
        from imagination_captioning.presets import SHIPPED_SCORER
        from imagination_captioning.reports.metric_report import FILES, write_report
        from imagination_captioning.reports.metric_table import METRICS, Contestants, Trials, metric_table

        contestants = Contestants(
            metrics=[name.lower() for name in metric or METRICS],
            models=model or [SHIPPED_SCORER],
            outside=_named_files(scores or [], "--scores"),
            clipscore_model=clipscore_model,
            bertscore_model=bertscore_model,
            bertscore_layer=bertscore_layer,
        )
        folder = output or _free_folder("metric-report", overwrite)
        _check_free([export] if export else [folder / name for name in FILES], overwrite)
        data = data or ([] if expert else ["sample"])
        trials = Trials(data, split=split, fakes=fakes or ["paper"], references=references, expert=expert)
        if export:
            export.parent.mkdir(parents=True, exist_ok=True)
            tell(f"{export}: {trials.export(export):,} pairs. Give their id and score back with --scores.")
            return
        result = metric_table(trials, contestants, seed=seed, cache=cache, device=device, track=track)
        write_report(result, folder)
        if as_json:
            print(json.dumps(result))
        else:
            _print(result)
        tell(f"Report: {folder} ({', '.join(FILES)})")


@app.command()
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
    dtype: Annotated[str, typer.Option(help="auto, float32, bfloat16 or float16.")] = "auto",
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
        from imagination_captioning.reports.caption_report import (
            CAPTIONS_FOLDER,
            FILES,
            text_tables,
            write_report,
        )
        from imagination_captioning.reports.caption_table import Comparison, caption_table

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
            captions=_named_files(files or [], "--captions"),
            against=against or (),
            min_references=min_references,
            meteor=meteor,
            scorer=scorer,
            nn_limit=nn_limit,
            prompt=prompt,
            beams=beams,
        )
        folder = output or _free_folder("caption-report", overwrite)
        _check_free(
            [*(folder / name for name in FILES), *folder.glob(f"{CAPTIONS_FOLDER}/*.jsonl")], overwrite
        )
        result = caption_table(comparison, cache=cache, device=device, dtype=dtype, track=track)
        write_report(result, folder)
        if as_json:
            print(json.dumps(result))
        else:
            _print_tables(text_tables(result))
            stdout.print(_LEGEND, style="dim")
        for table in result["tables"]:
            if empty := [subset["subset"] for subset in table["subsets"] if not subset["rows"]]:
                tell(
                    f"{table['data']}: no {' and no '.join(empty)}, for want of pictures with "
                    f"{min_references} captions of that style. See --min-references."
                )
        tell(f"Report: {folder} ({', '.join(FILES)})")


def _named_files(arguments: list[str], flag: str) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file or Path(argument).exists():
            name, file = Path(argument).stem, argument
        if name in files:
            raise ValueError(f"Two files of {flag[2:]} are called {name}. Name each, as in {flag} NAME=FILE.")
        files[name] = Path(file).expanduser()
    return files


def _free_folder(name: str, overwrite: bool) -> Path:
    folders = (Path(f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(folder for folder in folders if overwrite or not _holds_a_report(folder))


def _holds_a_report(folder: Path) -> bool:
    """Or anything else but the hidden files from which a stopped run goes on."""
    return folder.is_file() or any(folder.glob("[!.]*"))


def _check_free(files: list[Path], overwrite: bool) -> None:
    for file in files:
        if file.is_dir() or any(parent.is_file() for parent in file.parents):
            raise OSError(f"{file}: a folder stands where a file must go, or a file where a folder must.")
        if file.exists() and not overwrite:
            raise FileExistsError(f"{file} exists. Pass --overwrite to replace it.")


def _print(result: dict[str, Any]) -> None:
    from imagination_captioning.reports.metric_report import signatures, text_tables

    _print_tables(text_tables(result))
    stdout.print("Under each figure, its 95% bootstrap interval. A tie counts as wrong.", style="dim")
    for signature in signatures(result):
        stdout.print(printable(signature), style="dim", soft_wrap=True)


def _print_tables(tables: Iterable["TextTable"]) -> None:
    if not stdout.is_terminal:
        stdout.width = 200  # in a file or a pipe, nothing need fold
    for figures in tables:
        columns = (
            Column(Text(printable(name)), justify="right", overflow="fold") for name in figures.columns
        )
        table = Table(Column(overflow="fold"), *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for name, cells in figures.rows:
            texts = (Text.assemble(value, (interval and f"\n{interval}", "dim")) for value, interval in cells)
            table.add_row(Text(printable(name)), *texts)
        stdout.print(Text(printable(figures.title), "bold"), table, "", sep="\n")
