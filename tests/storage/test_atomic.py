import os
import re
import stat
import subprocess
import sys

import pytest

from imagination_captioning.storage import atomic
from imagination_captioning.storage.atomic import atomic_path, check_writable

# Loads the module by its path, since the package would import torch.
WRITER = """
import pathlib, runpy, sys
with runpy.run_path(sys.argv[1])["atomic_path"](pathlib.Path(sys.argv[2])) as scratch:
    scratch.write_text("theirs")
    print(flush=True)
    sys.stdin.read()
"""


def write(target, text="new"):
    with atomic_path(target) as scratch:
        scratch.write_text(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def writer_in_mid_write(target):
    command = [sys.executable, "-c", WRITER, atomic.__file__, target]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


def test_a_failed_write_changes_nothing(tmp_path):
    write(tmp_path / "out", "old")
    with pytest.raises(KeyError), atomic_path(tmp_path / "out") as scratch:
        scratch.write_text("half")
        raise KeyError
    assert (names(tmp_path), (tmp_path / "out").read_text()) == (["out"], "old")


def test_a_symlink_is_written_through(lay_out):
    folder = lay_out({"elsewhere/real": "old"})
    (folder / "link").symlink_to("elsewhere/real")
    write(folder / "link")
    assert (folder / "link").is_symlink()
    assert (folder / "elsewhere/real").read_text() == "new"


@pytest.mark.parametrize("kept", [0o600, 0o664, 0o444])
def test_a_mode_is_kept_and_nobody_else_can_read_along(tmp_path, kept):
    write(tmp_path / "out", "old")
    (tmp_path / "out").chmod(kept)
    with atomic_path(tmp_path / "out") as scratch:
        scratch.write_text("new")
        assert mode(scratch) == 0o600
    assert mode(tmp_path / "out") == kept


def test_a_new_file_follows_the_umask(tmp_path):
    write(tmp_path / "out")
    (tmp_path / "plain").touch()
    assert mode(tmp_path / "out") == mode(tmp_path / "plain")


def test_a_folder_that_has_gone_is_not_made_again(tmp_path):
    with pytest.raises(FileNotFoundError, match="out: cannot be written"):
        write(tmp_path / "gone/out")
    assert names(tmp_path) == []


@pytest.mark.slow
def test_a_killed_writers_files_are_removed_and_a_live_ones_are_not(tmp_path):
    (tmp_path / ".mine.tmp").touch()
    with writer_in_mid_write(tmp_path / "live") as live:
        with writer_in_mid_write(tmp_path / "killed") as killed:
            killed.kill()
        assert len([*tmp_path.glob("*.tmp")]) == 3
        write(tmp_path / "out")
        assert len([*tmp_path.glob("*.tmp")]) == 2
    assert live.returncode == 0
    assert names(tmp_path) == [".mine.tmp", "live", "out"]


def test_a_folder_is_listed_once_however_many_files_are_written(tmp_path, monkeypatch):
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    for number in range(5):
        write(tmp_path / str(number))
    assert listed == [tmp_path]


def test_checking_leaves_nothing_behind(tmp_path):
    check_writable(tmp_path / "new/folders/out")
    assert names(tmp_path) == []


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("locked/out", "Read-only file system"),
        ("locked/new/out", "Read-only file system"),
        ("into-locked", "Read-only file system"),
        ("into-nothing", "No such file"),
        ("into-nothing/out", "No such file"),
        ("loop", "Too many levels"),
        ("locked/file/out", "Not a directory"),
        ("locked", "not a regular file"),
        ("pipe", "not a regular file"),
        ("x" * 300, "too long"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_written_is_named_with_the_cause(lay_out, read_only, target, cause):
    folder = lay_out({"locked/file": ""})
    read_only(folder / "locked")
    for link, destination in {
        "into-locked": "locked/out",
        "into-nothing": "gone/out",
        "loop": "loop",
    }.items():
        (folder / link).symlink_to(destination)
    os.mkfifo(folder / "pipe")
    with pytest.raises(OSError, match=f"^{re.escape(str(folder / target))}: cannot be written .*{cause}"):
        check_writable(folder / target)
