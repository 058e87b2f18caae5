"""`imagine export`: write folders that are ready for the Hub, and upload them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from .console import one_line_errors, printable, stdout, tell
from .dataset_options import Captions, Dataset, Fakes, MissingImages, Seed, load_configs
from .options import Data, data_sources

app = typer.Typer(
    no_args_is_help=True,
    help="Write a folder that is ready for the Hugging Face Hub, and optionally upload it.",
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.", show_default=False)]
Push = Annotated[
    str | None, typer.Option(metavar="OWNER/NAME", help="Upload the export to this Hub repository.")
]
Public = Annotated[
    bool,
    typer.Option(
        "--public/--private",
        help="Create a public or a private repository. Pushing to one that is already public also needs "
        "--public.",
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an earlier export, in DIR and in the repository.")
]


class _Target(NamedTuple):
    """Where an export goes."""

    folder: Path
    push: str | None
    public: bool
    overwrite: bool

    def checked(self) -> "_Target":
        """Validate the target before the slow work, so that a mistake fails fast."""
        from imagination_captioning.publishing.upload import check_repository_id

        if self.push is not None:
            check_repository_id(self.push)
        elif self.public:
            raise ValueError("--public goes with --push.")
        return self

    def publish(self, kind: str, write: Callable[[Path], None]) -> None:
        from imagination_captioning.publishing.folders import write_export
        from imagination_captioning.publishing.upload import Repository, push

        export = write_export(self.folder, write, overwrite=self.overwrite)
        stdout.print(printable(f"{self.folder}: {len(export.files)} files"), soft_wrap=True)
        if self.push:
            tell(f"Pushing to {self.push}, {'in public' if self.public else 'in private'}.")
            address = push(export, Repository(self.push, kind, self.public), overwrite=self.overwrite)
            stdout.print(printable(address), soft_wrap=True)


@app.command()
def model(
    folder: Folder,
    model: Annotated[
        str | None,
        typer.Option(
            help="The captioner or scorer to export: a preset, a folder or a Hub id. Default: the default "
            "captioner."
        ),
    ] = None,
    push: Push = None,
    public: Public = False,
    overwrite: Overwrite = False,
) -> None:
    """Export a captioner or a scorer with its card. A captioner includes the code to run it on its own."""
    with one_line_errors():
        from imagination_captioning.publishing.model import write_model

        target = _Target(folder, push, public, overwrite).checked()
        target.publish("model", partial(write_model, model=model))


@app.command()
def dataset(
    folder: Folder,
    data: Data = None,
    dataset: Dataset = "idc-ii",
    fakes: Fakes = None,
    captions: Captions = None,
    missing_images: MissingImages = "drop",
    seed: Seed = 2021,
    push: Push = None,
    public: Public = False,
    have_rights: Annotated[
        bool,
        typer.Option(
            "--have-rights",
            help="Confirm that you may redistribute the dataset's ArtEmis or Flickr data. --push needs this "
            "if it contains any.",
        ),
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Export IdC-II or IdC-I as Parquet files with the full dataset card, for load_dataset(DIR)."""
    with data_sources(data) as specs:
        from imagination_captioning.publishing.dataset import restricted_sources, write_dataset

        target = _Target(folder, push, public, overwrite).checked()
        configs, settings = load_configs(specs, dataset, fakes, captions, missing_images, seed)
        if push and not have_rights and (sources := restricted_sources(configs)):
            raise PermissionError(
                f"The data of {' and '.join(sources)} may not be passed on freely, even in private. "
                "If its makers have given you the right, add --have-rights."
            )
        target.publish("dataset", partial(write_dataset, configs=configs, settings=settings))


@app.command()
def metric(
    folder: Folder,
    push: Annotated[
        str | None,
        typer.Option(
            metavar="OWNER[/METRIC]",
            help="Upload one metric's Space to OWNER/METRIC, or all of them with OWNER alone.",
        ),
    ] = None,
    public: Public = False,
    overwrite: Overwrite = False,
) -> None:
    """Export a Space for each metric to DIR/METRIC, with an evaluate.load script and an app."""
    with one_line_errors():
        from imagination_captioning.hub import METRICS
        from imagination_captioning.publishing.spaces import write_metric

        owner, _, chosen = (push or "").partition("/")
        if chosen and chosen not in METRICS:
            raise ValueError(
                f"{push}: evaluate.load finds a metric only in a Space of its name. "
                f"Push to {owner}/ and one of {', '.join(METRICS)}, or to {owner} for all of them."
            )
        targets = {
            name: _Target(folder / name, f"{owner}/{name}", public, overwrite).checked()
            if push is not None and chosen in ("", name)
            else _Target(folder / name, None, public and not push, overwrite).checked()
            for name in METRICS
        }
        for name, target in targets.items():
            target.publish("space", partial(write_metric, name=name))


@app.command()
def space(
    folder: Folder,
    model: Annotated[
        str | None,
        typer.Option(
            help="The demo's captioner: a preset, a folder or a Hub id. Default: the default captioner."
        ),
    ] = None,
    push: Push = None,
    public: Public = False,
    overwrite: Overwrite = False,
) -> None:
    """Export the Gradio demo as a Space, with a captioner and this package's wheel."""
    with one_line_errors():
        from imagination_captioning.publishing.spaces import write_space

        target = _Target(folder, push, public, overwrite).checked()
        target.publish("space", partial(write_space, model=model))
