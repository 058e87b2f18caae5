"""Check the fields of a config.json, which people edit by hand and which a later release may have written."""

from dataclasses import fields
from typing import Any

from huggingface_hub.dataclasses import type_validator
from transformers import PreTrainedConfig

_STOCK_FIELDS = {field.name for field in fields(PreTrainedConfig)}
_IN_WORDS = {int: "a whole number from 0 up", float: "a number", bool: "true or false", str: "a string"}


def check_fields(config: Any, newest_format: int) -> None:
    """Raise unless this release can read the config's format, and each field of ours has the right type."""
    if config.format_version not in range(newest_format + 1):
        raise ValueError(
            f"This checkpoint (format {config.format_version!r}) needs a newer imagination-captioning. "
            f"Upgrade it, since this one reads formats up to {newest_format}."
        )
    for field in fields(config):
        value = getattr(config, field.name)
        if field.name not in _STOCK_FIELDS and not _is_valid(value, field.type):
            expected = _IN_WORDS.get(field.type, field.type)  # type: ignore[arg-type]
            raise ValueError(
                f"{field.name} must be {expected}, not {value!r:.60}. Correct it in config.json."
            )


def _is_valid(value: Any, declared: Any) -> bool:
    try:
        type_validator("", value, declared)
    except TypeError:
        return type(value) is int and _is_valid(0.0, declared)  # JSON has one kind of number
    return declared is not int or value >= 0
