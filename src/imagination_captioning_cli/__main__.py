"""The entry point for launchers that take a module: `torchrun -m imagination_captioning_cli train ...`."""

from .main import app

app(prog_name="imagine")
