"""Readers and writers for tables and caption files."""
