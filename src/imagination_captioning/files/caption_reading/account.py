"""An account of what was read from a file, which every summary and report repeats."""

from typing import TypedDict

_MOST_LISTED = 8


class Account(TypedDict):
    file: str
    format: str
    columns: list[str]
    image_columns: list[str]
    captions: int
    blank_captions: int
    dropped: dict[str, int]
    other_columns: list[str]


def describe_reading(account: Account) -> str:
    """Return the account as a few sentences."""
    count = f"{account['captions']:,} caption{'s' * (account['captions'] != 1)}"
    if account["blank_captions"]:
        count += f", {account['blank_captions']:,} of them blank,"
    images = (
        f"pictures: {_listed(account['image_columns'])}" if account["image_columns"] else "no picture names"
    )
    text = f"Read {count} from {account['file']}: {account['format']}"
    text += f" (captions: {_listed(account['columns'])}; {images})."
    if account["dropped"]:
        text += f" Dropped: {'; '.join(f'{what}: {count:,}' for what, count in account['dropped'].items())}."
    if account["other_columns"]:
        text += f" Not read, but could be captions: {_listed(account['other_columns'])}."
    return text


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(f"{name:.60}" for name in names[:_MOST_LISTED]) + more
