"""Parse the captions that a user types, one per line."""

MAX_LINE_CHARACTERS = 2000


def typed_lines(text: str | None, most: int) -> list[str]:
    """Return the lines, including blank ones, since they may be paired by position with another box's."""
    lines = [line.strip() for line in (text or "").rstrip().splitlines()]
    if len(lines) > most:
        raise ValueError(f"That is {len(lines):,} lines, and this page takes {most:,}.")
    if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
        raise ValueError(f"A line may have {MAX_LINE_CHARACTERS:,} characters.")
    return lines


def typed_captions(text: str | None, most: int) -> list[str]:
    if captions := [line for line in typed_lines(text, most) if line]:
        return captions
    raise ValueError("Type a caption first.")
