"""`imagine demo` and `imagine review`: serve a web app on this machine."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .console import one_line_errors, tell
from .options import Device

_LOOPBACK = "127.0.0.1"

Port = Annotated[
    int | None,
    typer.Option(min=1, max=65535, help="The port to listen on. Default: 7860, or the next free one."),
]
Model = Annotated[str | None, typer.Option(help="The captioner: a preset's name, a folder or a Hub id.")]
Dtype = Annotated[
    str,
    typer.Option(
        help="The captioner's dtype: float32, bfloat16, float16, int8 (x86 CPUs only), or auto for "
        "bfloat16 where the hardware supports it."
    ),
]


def demo(
    port: Port = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. With 0.0.0.0, other machines can use the app too.")
    ] = _LOOPBACK,
    model: Model = None,
    device: Device = None,
    dtype: Dtype = "auto",
) -> None:
    """Serve a web app for captioning, reviewing, scoring and auditing. By default, it is for this machine."""
    with one_line_errors():
        from imagination_captioning.demo.app import build_app

        _serve_until_stopped(build_app(model, device, dtype), host, port)


def review(
    folder: Annotated[Path, typer.Argument(help="The folder of images, which is searched recursively.")],
    save: Annotated[
        Path | None,
        typer.Option(help="The file that keeps your choices. Default: a hidden one in the folder."),
    ] = None,
    port: Port = None,
    model: Model = None,
    device: Device = None,
    dtype: Dtype = "auto",
) -> None:
    """Choose, fix and export alt text and a simile for each image in a folder, in your browser.

    Each choice is saved at once, and the same command goes on where you were.
    """
    with one_line_errors():
        from imagination_captioning.demo.app import build_review_app

        _serve_until_stopped(
            build_review_app(folder.expanduser(), save, model, device, dtype), _LOOPBACK, port
        )


def _serve_until_stopped(app: Any, host: str, port: int | None) -> None:
    from imagination_captioning.demo.app import serve

    try:
        address = serve(app, server_name=host, server_port=port, prevent_thread_lock=True, quiet=True)
    except OSError as error:
        raise OSError(
            f"Port {port or 7860} is in use, or not allowed on {host}. Choose another --port."
        ) from error
    print(address, flush=True)
    tell("Open that in a browser. Ctrl+C stops it.")
    app.block_thread()
