"""Tables and caption files, read and written."""
