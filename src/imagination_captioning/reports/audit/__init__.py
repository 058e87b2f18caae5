"""The study behind `imagine audit`, which compares a captioner's output with people's captions."""

from .study import audit

__all__ = ["audit"]
