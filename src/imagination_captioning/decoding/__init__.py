"""Token-by-token decoding of captions, constrained by text rules."""
