"""Walk through a tar, and notice if it is cut off."""

import tarfile
from collections.abc import Callable, Iterator
from typing import IO, Literal, Self


class _StrictHeader(tarfile.TarInfo):
    """tarfile takes a missing or broken header for the end, where a whole archive has a block of zeros."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(f"not a whole tar: {error}") from None


def visible_files(file: IO[bytes], *, may_seek: bool) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    """Yield the name and the size of each file that is not hidden, with a function that reads it.

    That function works only until the next file is asked for. Seeking skips the files that are not read.
    """
    mode: Literal["r:*", "r|*"] = "r:*" if may_seek else "r|*"
    with tarfile.open(fileobj=file, mode=mode, tarinfo=_StrictHeader) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or memory would grow with the archive
            name = member.name.removeprefix("./")
            is_hidden = any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
            if member.isfile() and not is_hidden and (content := archive.extractfile(member)):
                yield name, member.size, content.read
