"""What a caption may say. Each set of rules is a module."""
