"""Studies of captions, and the pages that show them."""
