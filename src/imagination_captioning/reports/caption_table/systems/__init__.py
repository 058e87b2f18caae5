"""Each kind of captioner that can be a row of the table."""
