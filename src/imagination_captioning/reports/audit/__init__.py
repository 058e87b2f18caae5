"""`imagine audit`: how unlike people a captioner writes."""

from .study import audit

__all__ = ["audit"]
