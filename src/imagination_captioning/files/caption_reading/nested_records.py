"""Flatten JSON records whose captions or image names lie deeper, or in another list."""

from typing import Any

from .columns import Wanted
from .table import Record, Table

_VIZWIZ_CANNED = "Quality issues are too severe to recognize visual content"


def flatten(table: Table, wanted: Wanted) -> None:
    """Give each record the keys of the objects in it, so that {"data": {"image": ...}} has an image."""
    if any(_forms(cells, "annotations") or _forms(cells, "predictions") for _, cells in table.records):
        _take_answers(table)
    # Lists of objects are opened only where needed, since each of Karpathy's sentences has ids of its own.
    has_captions = any(wanted.names_captions(name) for _, cells in table.records[:50] for name in cells)
    nested = dict if has_captions else dict | list
    for _, cells in table.records:
        for cell in [cell for cell in cells.values() if isinstance(cell, nested)]:
            _lift(cell, cells)


def join_images(table: Table, images: list[Any]) -> None:
    """Give each of COCO's annotations the file name and the split of the entry that its `image_id` names."""
    by_id = {str(image.get("id")): image for image in images if isinstance(image, dict)}
    for _, cells in table.records:
        image = by_id.get(str(cells.get("image_id")), {})
        for key in ("file_name", "split"):
            if key in image:
                cells.setdefault(key, image[key])


def drop_rejected(table: Table) -> None:
    """Leave out VizWiz's spam and stock captions, as its own evaluation does."""
    kept = [
        record
        for record in table.records
        if not isinstance(record.cells.get("caption"), str) or describes_the_photo(record.cells)
    ]
    table.dropped["rejected or stock captions"] += len(table.records) - len(kept)
    table.records = kept


def describes_the_photo(annotation: dict[str, Any]) -> bool:
    # VizWiz 1.0 has no `is_precanned` field, so its stock caption is recognised by its text.
    canned = annotation.get("is_precanned") or annotation["caption"].startswith(_VIZWIZ_CANNED)
    return not canned and not annotation.get("is_rejected")


def _lift(cell: Any, cells: dict[str, Any]) -> None:
    if isinstance(cell, list):
        objects = [each for each in cell if isinstance(each, dict)]
        cell = {key: [each.get(key) for each in objects] for key in (objects[0] if objects else ())}
    for key, inner in cell.items():
        cells.setdefault(str(key), inner)


def _forms(cells: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """Return the forms that were filled in for a task of Label Studio, each with a list of results."""
    forms = cells.get(key)
    if not isinstance(forms, list):
        return []
    return [form for form in forms if isinstance(form, dict) and isinstance(form.get("result"), list)]


def _take_answers(table: Table) -> None:
    """Make a column of each text field in the forms that people filled in or, failing those, a model did."""
    is_filled = any(_forms(record.cells, "annotations") for record in table.records)
    answers = [
        _answers(record, "annotations" if is_filled else "predictions", table) for record in table.records
    ]
    fields = dict.fromkeys(name for each in answers for name in each)
    for record, own in zip(table.records, answers, strict=True):
        for key in ("annotations", "predictions", "drafts"):
            record.cells.pop(key, None)
        record.cells.update({name: own.get(name) for name in fields})
    if len(fields) == 1:
        (table.caption_column,) = fields
    table.format = "Label Studio's tasks"


def _answers(record: Record, key: str, table: Table) -> dict[str, list[Any]]:
    answers: dict[str, list[Any]] = {}
    for form in _forms(record.cells, key):
        if form.get("was_cancelled"):
            table.dropped["cancelled annotations"] += 1
            continue
        for result in form["result"]:
            value = result.get("value") if isinstance(result, dict) else None
            if isinstance(value, dict) and "text" in value:
                answers.setdefault(str(result.get("from_name", "caption")), []).append(value["text"])
    return answers
