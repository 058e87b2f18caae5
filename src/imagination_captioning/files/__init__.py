"""Readers and writers for caption files."""
