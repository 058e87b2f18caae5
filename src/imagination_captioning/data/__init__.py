"""Datasets, and caption files in and out."""
