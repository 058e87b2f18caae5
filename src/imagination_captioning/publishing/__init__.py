"""Folders that are ready for the Hub, and their upload. See docs/publish.md."""
