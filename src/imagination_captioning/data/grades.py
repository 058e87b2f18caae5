"""A table of graded similes, from which the aptness judge learns. docs/likenesses.md gives the rubric."""

from pathlib import Path
from typing import NamedTuple

from ..presets import ASSETS
from ..storage.tables import IMAGE_COLUMN, Row, read_table

OPEN_GRADES = ASSETS / "open" / "grades.tsv"
MAX_GRADES_BYTES = 50 * 2**20  # about 500,000 grades
NO, PASSABLE, GOOD = range(3)

_COLUMNS = {
    "image": IMAGE_COLUMN,
    "simile": ("simile", "caption", "imaginative", "text"),
    "grade": ("grade", "rating", "label"),
}
_GRADES = {"no": NO, "passable": PASSABLE, "good": GOOD} | {
    written: grade for grade in (NO, PASSABLE, GOOD) for written in (f"{grade}", f"{grade}.0")
}


class Graded(NamedTuple):
    image: str  # its id or file name
    simile: str
    grade: int


def read_grades(path: Path) -> list[Graded]:
    if path.stat().st_size > MAX_GRADES_BYTES:
        raise ValueError(f"{path}: a table of grades may have at most {MAX_GRADES_BYTES >> 20} MB.")
    grades = [_graded(row) for row in read_table(path, _COLUMNS)]
    if not grades:
        raise ValueError(f"{path}: the table has no grades below its header.")
    return grades


def _graded(row: Row) -> Graded:
    for column in ("image", "simile"):
        if not row.text(column):
            raise row.error(f"the {column} is empty")
    written = str(row.cells["grade"]).strip().lower()
    if written not in _GRADES:
        raise row.error(f"a grade is 0 (no), 1 (passable) or 2 (good), not {written!r:.40}")
    return Graded(row.text("image"), row.text("simile"), _GRADES[written])
