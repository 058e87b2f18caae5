"""`imagine convert`: write a captions file in another format, without running a model."""

from pathlib import Path
from typing import Annotated

import typer

from .caption.flags import Format, path_and_format
from .caption_files import refuse_oversized, tell_what_was_read
from .console import one_line_errors, tell

_NEEDS_IMAGES = (Format.TXT, Format.XMP, Format.HTML, Format.IMAGEFOLDER)


def convert(
    captions: Annotated[Path, typer.Argument(help="A caption file of any shape, or a folder with sidecars.")],
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="The file to write, as for imagine caption.")
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(
            help="The output format. Default: inferred from the name of --output.", case_sensitive=False
        ),
    ] = None,
    pictures: Annotated[
        Path | None, typer.Option(help="The folder of the images, if the file's paths do not lead to them.")
    ] = None,
    column: Annotated[str | None, typer.Option("--column", "-c", help="The column of captions.")] = None,
    id_column: Annotated[str | None, typer.Option(help="The column that names the image.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files or texts.")] = False,
) -> None:
    """Convert captions, such as a CSV file that you have edited, to any format of imagine caption."""
    failures: list[str] = []

    def report(problem: str) -> None:
        failures.append(problem)
        tell(f"skipped {problem}", style="yellow")

    with one_line_errors():
        path, format = path_and_format(output, format, [pictures or captions])
        if format is None:
            raise ValueError("Give --output FILE, or --format txt or xmp.")
        if path and path.exists() and (not overwrite or path.samefile(captions)):
            raise FileExistsError(
                f"{path} exists. " + ("It is the input." if overwrite else "Give --overwrite to replace it.")
            )
        refuse_oversized([captions])

        from imagination_captioning.files.caption_reading import Use, read_captions
        from imagination_captioning.reports.contact_sheet import check_page_size
        from imagination_captioning.review.conversion import captions_by_image, locate_images, name_of
        from imagination_captioning.review.outputs import write_file, write_sidecars
        from imagination_captioning.storage.atomic import check_writable

        reading = read_captions(captions, column, use=Use.CONVERSION, id_column=id_column)
        by_image = captions_by_image(reading)
        names = {image: name_of(image) for image in by_image}
        if format in _NEEDS_IMAGES or pictures or captions.is_dir():
            names = locate_images(list(by_image), captions, pictures, report)
        if not names:
            raise FileNotFoundError(
                f"{captions}: none of its pictures was found. Give their folder as --pictures."
            )
        rows: dict[str, list] = {}
        for image, name in names.items():
            rows.setdefault(name, []).extend(by_image[image])
        tell_what_was_read(reading.accounts)

        if path is None:
            sidecars = write_sidecars(format, rows.items, Path(), overwrite, report)
            kept = f" Kept {sidecars.kept:,} as they were. Give --overwrite to replace them." * bool(
                sidecars.kept
            )
            tell(f"Wrote {len(sidecars.paths):,} .{format} files.{kept}")
        elif failures and path.exists():
            raise FileExistsError(f"{path} was kept, since {len(failures):,} pictures are missing.")
        else:
            if format == Format.HTML:
                check_page_size(path, len(rows))
            check_writable(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, format, rows.items)
            tell(f"Wrote {path}")
    if failures:
        raise typer.Exit(1)
