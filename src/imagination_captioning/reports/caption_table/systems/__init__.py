"""The kinds of system that can be a row of the captioner table."""
