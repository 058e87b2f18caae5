"""Say in one line why stored weights do not fit the model that their config describes."""

from collections.abc import Iterable, Sequence


def check_weights_fit(
    source: object,
    missing: Iterable[str],
    unexpected: Iterable[str],
    mismatched: Iterable[tuple[str, Sequence[int], Sequence[int]]],
) -> None:
    """Raise at the first difference. `mismatched` has each name with its stored and its expected shape."""
    differences = [
        *(f"{name} is {list(stored)}, not {list(wanted)}" for name, stored, wanted in sorted(mismatched)),
        *(f"{name} is missing" for name in sorted(missing)),
        *(f"{name} is left over" for name in sorted(unexpected)),
    ]
    if differences:
        raise ValueError(
            f"{source}: its weights do not fit its config.json ({differences[0]}). "
            "Restore the config.json and the weights that were saved together."
        )
