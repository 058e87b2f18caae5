"""`imagine demo`: serve the demo Space's app on this machine."""

from typing import Annotated

import typer

from .console import one_line_errors, tell
from .options import Device


def demo(
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The port to listen on. Default: 7860, or the next free one."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. With 0.0.0.0, other machines can use the app too.")
    ] = "127.0.0.1",
    model: Annotated[
        str | None, typer.Option(help="The captioner: a preset's name, a folder or a Hub id.")
    ] = None,
    device: Device = None,
    dtype: Annotated[
        str,
        typer.Option(
            help="The captioner's dtype: float32, bfloat16, float16, int8 (x86 CPUs only), or auto for "
            "bfloat16 where the hardware supports it."
        ),
    ] = "auto",
) -> None:
    """Serve a web app for captioning, scoring and auditing. By default, only this machine can reach it."""
    with one_line_errors():
        from imagination_captioning.demo.app import build_app, serve

        app = build_app(model, device, dtype)
        try:
            address = serve(app, server_name=host, server_port=port, prevent_thread_lock=True, quiet=True)
        except OSError as error:
            raise OSError(
                f"Port {port or 7860} is in use, or not allowed on {host}. Choose another --port or --host."
            ) from error
        print(address, flush=True)
        tell("Open that in a browser. Ctrl+C stops it.")
        app.block_thread()
