"""Training: the cache of frozen features, one loop on accelerate, and the scorer as a task for it."""
