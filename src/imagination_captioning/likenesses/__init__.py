"""The bank of likenesses: what things look like, as a table and the vectors by which it is searched."""
