"""The settings that all training runs share, and how they are read from a config file and flags."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Self, get_args, get_origin

import yaml

from ..features.feature_cache import DTYPES
from ..settings import check_choice, check_number
from ..storage.tables import column_key
from ..storage.text_files import read_lines


@dataclass(frozen=True)
class TrainingSettings:
    """The shared settings, which docs/train.md describes. Each kind of model adds its own in a subclass."""

    # These may change when a run is resumed, since its result does not depend on them.
    INCIDENTAL: ClassVar[tuple[str, ...]] = ("data", "output", "cache", "cpu", "report_to", "save_every")
    # Older runs' records lack these, so they are recorded only if they differ from the default. That lets
    # those runs still resume.
    OPTIONAL: ClassVar[tuple[str, ...]] = ("dtype",)

    data: tuple[str, ...] = ("sample",)
    output: str | None = None
    cache: str | None = None
    cpu: bool = False
    report_to: tuple[str, ...] = ()
    save_every: int = 100

    seed: int = 0
    epochs: int = 3
    max_steps: int | None = None
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    schedule: str = "cosine"
    validate_every: int | None = None
    dtype: str = field(default="float32", kw_only=True)  # of the frozen backbones

    @classmethod
    def resolve(cls, file: Path | None = None, **flags: Any) -> Self:
        """Build the settings. Flags that are not None override the config file, which overrides defaults."""
        given = cls._typed(_read_config(file), f"{file}: ") if file else {}
        given |= cls._typed({name: value for name, value in flags.items() if value is not None}, "")
        return cls(**cls._defaults_for(given) | given)

    def __post_init__(self) -> None:
        for name in ("save_every", "epochs", "max_steps", "batch_size", "validate_every"):
            if getattr(self, name) is not None:
                self._check_range(name, 1, 10**9)
        self._check_range("seed", 0, 2**32 - 1)
        self._check_range("learning_rate", 0, 1)
        self._check_range("weight_decay", 0, 100)
        check_choice("schedule", self.schedule, ("cosine", "constant"))
        check_choice("dtype", self.dtype, DTYPES)
        if not self.data:
            raise ValueError("data is empty: name at least one CONFIG[:DIR].")

    def essentials(self) -> dict[str, Any]:
        """The settings that the result depends on."""
        names = (each.name for each in fields(self) if each.name not in self.INCIDENTAL)
        return {
            name: getattr(self, name)
            for name in names
            if not (name in self.OPTIONAL and self._is_default(name))
        }

    def as_in_version_1(self) -> Self:
        """Return what these settings meant to a run of format version 1, when `default` named `artemis`."""
        renamed: dict[str, Any] = {
            name: "artemis" for name in ("start_from", "scorer") if getattr(self, name, None) == "default"
        }
        return replace(self, **renamed)

    def output_folder(self) -> Path:
        if self.output is None:
            raise ValueError("There is no output: give --output DIR, or `output` in the config file.")
        return Path(self.output).expanduser()

    def cache_folder(self) -> Path | None:
        return Path(self.cache).expanduser() if self.cache else None

    def _is_default(self, name: str) -> bool:
        return getattr(self, name) == getattr(type(self), name)

    def _check_range(self, name: str, lowest: float, highest: float = math.inf) -> None:
        check_number(name, getattr(self, name), lowest, highest)

    @classmethod
    def _defaults_for(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the defaults that depend on another setting."""
        return {}

    @classmethod
    def _typed(cls, values: Mapping[str, Any], origin: str) -> dict[str, Any]:
        types = {each.name: each.type for each in fields(cls)}
        typed = {}
        for name, value in values.items():
            if name not in types:
                nearest = "".join(f" Did you mean {match}?" for match in get_close_matches(name, types, 1))
                raise ValueError(f"{origin}there is no setting named {name}.{nearest}")
            try:
                typed[name] = _as_type(value, types[name])
            except ValueError as error:
                raise ValueError(f"{origin}{name} should be {error}, not {value!r:.60}.") from None
        return typed


def stated_recipe(file: Path | None, flag: str | None) -> object:
    """Return the recipe that the flag or the config file names, which decides what the other settings are."""
    return flag or (_read_config(file).get("recipe") if file else None)


def _as_type(value: Any, kind: Any) -> Any:
    """Convert `value` to the type `kind`, or raise a ValueError whose message is the expected type."""
    if isinstance(kind, UnionType):
        return (
            None if value is None else _as_type(value, next(t for t in get_args(kind) if t is not NoneType))
        )
    if get_origin(kind) is tuple:
        return tuple(_as_type(item, str) for item in (value if isinstance(value, list | tuple) else [value]))
    expected = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}[kind]
    if kind in (int, float) and type(value) in (str, int):  # YAML reads 1e-3 as text
        try:
            return kind(value)
        except ValueError:
            raise ValueError(expected) from None
    if not isinstance(value, Path | str if kind is str else kind) or (kind is int and type(value) is bool):
        raise ValueError(expected)
    return kind(value)


def _read_config(file: Path) -> dict[str, Any]:
    """Read a TOML or YAML file. JSON is read as YAML, of which it is a subset."""
    text = "".join(read_lines(file))
    try:
        # JSON may be indented with tabs, which YAML does not allow.
        values = tomllib.loads(text) if file.suffix.lower() == ".toml" else yaml.safe_load(text.expandtabs())
    except (tomllib.TOMLDecodeError, yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{file}: not a valid config file: {' '.join(str(error).split()):.300}") from None
    if not isinstance(values, dict):
        raise ValueError(f"{file}: expected settings by name, such as `epochs: 3`.")
    return {column_key(str(name)): value for name, value in values.items()}
