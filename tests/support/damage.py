"""Damage files as a failing disk, a broken copy or a slip in an editor does."""

import json


def overwrite_bytes(file, filler=b"\0"):
    """Replace some bytes near the end, and keep the file's length."""
    content = file.read_bytes()
    file.write_bytes(content[:-72] + filler * 64 + content[-8:])


def cut_off(file):
    file.write_bytes(file.read_bytes()[:-100])


def edit_config(folder, **fields):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | fields))
