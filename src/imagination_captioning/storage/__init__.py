"""Read tables and text files as people save them, and write files atomically."""
