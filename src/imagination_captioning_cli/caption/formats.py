"""The formats that `imagine caption` writes."""

from enum import StrEnum


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    COCO = "coco"
    IMAGEFOLDER = "imagefolder"
    TXT = "txt"
    HTML = "html"
