"""Read a column from a batch, and add columns to it, in the form in which each framework passes batches."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

# A dict of lists or arrays, the lazy batch of `datasets`, a pandas DataFrame, or an Arrow table or batch.
Batch = Any


class TypedList(list[Any]):
    """A list that tells Arrow its type, which Arrow could not infer from a batch of nothing but None."""

    def __init__(self, array: pa.Array) -> None:
        super().__init__(array.to_pylist())
        self._type = array.type

    def __arrow_array__(self, type: pa.DataType | None = None) -> pa.Array:
        return pa.array(list(self), type or self._type)


def column_names(batch: Batch) -> list[str]:
    return list(batch.schema.names if isinstance(batch, pa.Table | pa.RecordBatch) else batch.keys())


def cells_of(batch: Batch, name: str, parameter: str) -> list[Any]:
    """Return a column's cells. `parameter` is the argument that named it, for the error message."""
    if name not in (names := column_names(batch)):
        raise ValueError(
            f"The batch has no column {name!r}. Set {parameter} to one of: {', '.join(map(str, names))}."
        )
    # `datasets` decodes an image when its column is read, and would raise on a bad one.
    column = batch.pa_table[name] if name in getattr(batch, "keys_to_format", ()) else batch[name]
    if isinstance(column, str | bytes | Mapping) or not hasattr(column, "__iter__"):
        raise TypeError(f"{name!r} is one value, not a column. With datasets.map, pass batched=True.")
    if isinstance(column, pa.Array | pa.ChunkedArray) and not isinstance(column.type, pa.BaseExtensionType):
        return column.to_pylist()
    if isinstance(column, pa.ChunkedArray) and hasattr(column.type, "shape"):  # a column of tensors
        return [array for chunk in column.chunks for array in _tensors(chunk)]
    return list(column)


def with_columns(batch: Batch, new: pa.Table) -> Batch:
    """Return a batch of the same kind with the `new` columns. The caller's batch is not changed."""
    columns = {name: new[name].combine_chunks() for name in new.column_names}
    if isinstance(batch, pa.Table | pa.RecordBatch):
        batch = batch.drop_columns([name for name in columns if name in batch.schema.names])
        for name, array in columns.items():
            batch = batch.append_column(name, array)
        return batch
    if hasattr(batch, "assign"):  # pandas, which is then already imported
        from pandas.arrays import ArrowExtensionArray

        return batch.assign(**{name: ArrowExtensionArray(array) for name, array in columns.items()})
    extended = batch.copy() if hasattr(batch, "keys_to_format") else dict(batch)
    for name, array in columns.items():
        extended[name] = TypedList(array)
    return extended


def for_spark(batch: Batch, new: pa.Schema) -> Batch:
    """Make a frame's new struct columns plain dicts and None, since Spark fails on pandas' NA in them."""
    if not hasattr(batch, "assign"):
        return batch
    structs = [field.name for field in new if pa.types.is_struct(field.type)]
    return batch.assign(**{name: pa.array(batch[name]).to_pylist() for name in structs})


def _tensors(array: pa.ExtensionArray) -> Any:
    return (
        array.to_numpy_ndarray()
        if hasattr(array, "to_numpy_ndarray")
        else array.to_numpy(zero_copy_only=False)
    )
