"""The search for captions, one token at a time."""
